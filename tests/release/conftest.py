import contextlib
import json
import tarfile
from pathlib import Path

import pytest

FROZEN = Path(__file__).with_name("a4e641b")
THEN_BUNDLED = FROZEN.with_name("a4e641b_bundled")  # The one voice that learned from real speech.
THEN_PRESETS = json.loads(FROZEN.with_name("a4e641b_presets.json").read_text())  # Name -> YAML


@pytest.fixture(scope="session")
def release():
    """What release a4e641b offered, and the commands and options that made its files."""
    return json.loads(FROZEN.with_suffix(".json").read_text())


@pytest.fixture(scope="module")
def among_its_files(tmp_path_factory):
    """Works in a copy of the files, whose paths are all relative."""
    folder = tmp_path_factory.mktemp("a4e641b")
    with tarfile.open(FROZEN.with_suffix(".tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    with contextlib.chdir(folder):
        yield
