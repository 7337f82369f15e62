import functools
import gzip
import re
from pathlib import Path

import numpy as np
import pytest
import soxr

from tacotron_tf import Voice
from tacotron_tf.text.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings

# A real speaker, from Debian's asterisk-core-sounds-en and asterisk-core-sounds-en-g722.
PROMPTS = Path("/usr/share/asterisk/sounds/en_US_f_Allison")
TRANSCRIPTS = Path("/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz")


def in_a_quiet_room(audio):
    audio = np.pad(audio, 22050 // 2)
    return audio + np.random.default_rng(0).normal(0, 1e-4, len(audio)).astype(np.float32)


@pytest.fixture(scope="session")
def english():
    return FrontEnd(TextSettings())


@pytest.fixture(scope="session")
def say():
    """A sentence by the bundled voice at 22,050 Hz, in a quiet room, with a pause at each end."""
    voice = Voice.load()
    return functools.cache(lambda text: in_a_quiet_room(voice.synthesize(text).audio))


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
