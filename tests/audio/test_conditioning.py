import numpy as np
import pytest

from tacotron_tf.audio import conditioning
from tests.corpora import RATE, speak


@pytest.mark.parametrize("gain", [0.02, 1.0])
def test_speech_is_found_past_a_click_and_with_its_weak_consonants(gain):
    audio = speak("Six fish.", silence=1.5).audio * gain
    audio[RATE // 2 : RATE // 2 + 100] = 0.3 * gain
    start, stop = conditioning.speech_bounds(audio, RATE)
    assert (start / RATE, (len(audio) - stop) / RATE) == pytest.approx((1.5, 1.5), abs=0.03)


def test_pauses_do_not_change_the_level():
    short, long = (speak("One old king.", silence=seconds).audio for seconds in (0.1, 3))
    gains = [conditioning.set_level(a, RATE, -30).std() / a.std() for a in (short, long)]
    assert gains[0] == pytest.approx(gains[1], rel=0.03)


def test_levelling_never_clips():
    assert np.abs(conditioning.set_level(speak("Loud.").audio, RATE, -6)).max() < 1


def test_clipping_is_seen_even_when_turned_down_afterwards():
    audio = speak("One old king.").audio
    assert conditioning.clipped_share(audio / np.abs(audio).max()) == 0
    assert conditioning.clipped_share(0.3 * np.clip(20 * audio, -1, 1)) > 0.05
