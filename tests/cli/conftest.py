from unittest import mock

import pytest

from tacotron_tf import Voice
from tacotron_tf.cli.main import main


@pytest.fixture(scope="session")
def voice():
    return Voice.load("en-fast")


@pytest.fixture
def synthesize(voice, tmp_path, monkeypatch):
    """The command, in an empty folder and with a voice that is already loaded."""
    monkeypatch.chdir(tmp_path)
    with mock.patch.object(Voice, "load", return_value=voice):
        yield lambda *flags: main(["synthesize", *flags])
