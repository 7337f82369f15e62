"""SIGTERM and a full disk leave nothing half-written, and say what happened."""

import contextlib
import errno
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from tacotron_tf.cli.main import main
from tacotron_tf.corpus.store import Streams
from tacotron_tf.io.atomic import write_bytes
from tests.damage import contents
from tests.voices import folder_of

resource = pytest.importorskip("resource")

# A command that is told twice to end, while it writes a folder and while it removes it.
TERMINATED = """
import signal, sys
from pathlib import Path
from tacotron_tf.cli import main, text
from tacotron_tf.io.atomic import atomic_file, atomic_folder

def run(_):
    with atomic_folder(Path("1")), atomic_file(Path("a.wav")) as file:
        file.write_text("half")
        try:
            signal.raise_signal(int(sys.argv[1]))
        finally:
            signal.raise_signal(int(sys.argv[1]))

text.run = run
main.main(["text"])
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_command_removes_what_it_began_and_dies_of_the_signal(tmp_path, number):
    result = subprocess.run(
        [sys.executable, "-c", TERMINATED, str(number.value)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # The tests may run under nohup.
        capture_output=True,
    )
    assert (result.returncode, result.stderr) == (-number, b"")
    assert not list(tmp_path.iterdir())


@contextlib.contextmanager
def room_for(size):
    """A limit on each file's size fails a write as a full disk does."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_failed_write_gives_the_cause_and_the_file_and_keeps_the_old_one(tmp_path):
    streams = Streams(tmp_path)
    streams.write("mel", "abc", np.ones(3))
    before = contents(tmp_path)
    with pytest.raises(OSError) as caught, room_for(10_000):
        streams.write("mel", "abc", np.ones(50_000))
    assert caught.value.errno == errno.EFBIG
    assert caught.value.filename == str(streams.path("mel", "abc"))
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_a_saved_model_that_does_not_fit_is_reported_in_one_line(tmp_path):
    voice = folder_of("hifigan")
    with pytest.raises(SystemExit) as caught, room_for(5_000):
        main(["export", f"--voice={voice}", f"--output={tmp_path}", "--format=savedmodel"])
    assert str(caught.value) == f"Error: {os.strerror(errno.EFBIG)}: {tmp_path / '1'}"
    assert not list(tmp_path.iterdir())


def test_the_longest_name_can_be_written(tmp_path):
    write_bytes(path := tmp_path / f"{'a' * 251}.wav", b"sound")
    assert path.read_bytes() == b"sound"
