import functools
import gzip
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import soxr

from tacotron_tf import Voice
from tacotron_tf.recording import fine_tuning
from tacotron_tf.recording.app import create_app
from tacotron_tf.recording.prompts import ENGLISH_PROMPTS, read_prompts
from tacotron_tf.recording.takes import Takes
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.site import http_server
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tests.servers import client_of

# A real speaker, from Debian's asterisk-core-sounds-en and asterisk-core-sounds-en-g722.
PROMPTS = Path("/usr/share/asterisk/sounds/en_US_f_Allison")
TRANSCRIPTS = Path("/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz")

# In place of `train`: reports progress until it is told to stop, and then saves.
STAND_IN_TRAINER = """
import pathlib, signal, sys, time
voice = pathlib.Path(sys.argv[sys.argv.index("--run_dir") + 1], "voice")
signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
try:
    for _ in range(1200):
        print("0:00:30 left", flush=True)
        time.sleep(0.1)
finally:
    print("Saving", flush=True)
    voice.mkdir(parents=True, exist_ok=True)
    (voice / "voice.json").touch()
"""


def in_a_quiet_room(audio):
    audio = np.pad(audio, 22050 // 2)
    return audio + np.random.default_rng(0).normal(0, 1e-4, len(audio)).astype(np.float32)


@pytest.fixture(scope="session")
def english():
    return FrontEnd(TextSettings())


@pytest.fixture(scope="session")
def say():
    """A sentence by a ready voice at 22,050 Hz, in a quiet room, with a pause at each end."""
    voice = Voice.load("en-fast")
    return functools.cache(lambda text: in_a_quiet_room(voice.synthesize(text).audio))


@pytest.fixture(scope="session")
def prompts(english):
    return read_prompts([ENGLISH_PROMPTS], english)[:5]


@pytest.fixture
def takes(prompts, tmp_path):
    return Takes(tmp_path / "me", prompts)


@pytest.fixture
def all_recorded(takes, prompts, say):
    for prompt in prompts:
        takes.add(prompt.name, say(prompt.text), 22050)


@pytest.fixture
def client(takes):
    app = create_app(takes, fine_tuning.FineTuning(takes, ["--no_such_flag"]), default_minutes=1)
    with client_of(http_server(app, Limits())) as client:
        client.headers["Origin"] = str(client.base_url).rstrip("/")
        yield client


@pytest.fixture
def stand_in_trainer(monkeypatch):
    program = sys.executable, "-c", STAND_IN_TRAINER
    monkeypatch.setattr(fine_tuning, "_PROGRAM", program)
    return program


@pytest.fixture(scope="session")
def real_recordings():
    """Twelve sentences by their text, in the same form as `say` gives."""
    av = pytest.importorskip("av")
    if not (TRANSCRIPTS.exists() and any(PROMPTS.glob("*.g722"))):
        pytest.skip("Debian's Asterisk prompts are not installed.")
    rows = gzip.decompress(TRANSCRIPTS.read_bytes()).decode()
    names = {text: name for name, text in re.findall(r"(?m)^(\S+): ([A-Z][a-z ]{40,70}\.)$", rows)}
    recordings = {}
    for text, name in list(names.items())[:12]:
        with av.open(PROMPTS / f"{name}.g722") as file:
            samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
        audio = soxr.resample(samples.astype(np.float32) / 2**16, 16000, 22050)
        recordings[text] = in_a_quiet_room(audio)
    return recordings
