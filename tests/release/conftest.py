import contextlib
import json
import tarfile
from pathlib import Path

import pytest

FROZEN = Path(__file__).with_name("a4e641b")
THEN_BUNDLED = FROZEN.with_name("a4e641b_bundled")  # The one voice that learned from real speech.
THEN_PRESETS = json.loads(FROZEN.with_name("a4e641b_presets.json").read_text())  # Name -> YAML


def described(release):
    """What a release offered, and the commands and options that made its files."""
    return json.loads(FROZEN.with_name(f"{release}.json").read_text())


@contextlib.contextmanager
def among_files_of(release, folder):
    """Works in a copy of the files, whose paths are all relative."""
    with tarfile.open(FROZEN.with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    with contextlib.chdir(folder):
        yield


@pytest.fixture(scope="session")
def release():
    return described("a4e641b")


@pytest.fixture(scope="module")
def among_its_files(tmp_path_factory):
    with among_files_of("a4e641b", tmp_path_factory.mktemp("a4e641b")):
        yield
