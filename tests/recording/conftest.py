import functools

import numpy as np
import pytest

from tacotron_tf import Voice
from tacotron_tf.text.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings


@pytest.fixture(scope="session")
def english():
    return FrontEnd(TextSettings())


@pytest.fixture(scope="session")
def say():
    """A sentence by the bundled voice at 22,050 Hz, in a quiet room, with a pause at each end."""
    voice = Voice.load()

    @functools.cache
    def say(text):
        audio = np.pad(voice.synthesize(text).audio, voice.sample_rate // 2)
        return audio + np.random.default_rng(0).normal(0, 1e-4, len(audio)).astype(np.float32)

    return say
