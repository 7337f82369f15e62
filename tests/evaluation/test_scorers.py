import numpy as np
import pytest

from tacotron_tf import SettingsError, Voice
from tacotron_tf.evaluation import scoring
from tacotron_tf.evaluation.scoring import RATE, Scorers, check_words
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tests.corpora import sentence, speak


def test_what_is_not_installed_is_left_out_with_its_remedy(monkeypatch):
    monkeypatch.setattr(scoring, "_installed", lambda *packages: False)
    deaf, audio = Scorers.load(None, "en"), np.ones(RATE, np.float32)
    assert (deaf.whisper, deaf.transcribe(audio, RATE), deaf.predict_mos(audio, RATE)) == (
        None,
        None,
        None,
    )
    assert ".[whisper]" in deaf.notes[0] and ".[opinion]" in deaf.notes[1]
    with pytest.raises(SettingsError, match=r"pip install '\.\[whisper\]'"):
        Scorers.load("openai/whisper-tiny", "en")


def test_speech_that_whisper_would_cut_short_is_not_marked():
    models = Scorers(recogniser=lambda audio: " some  words ")
    assert models.transcribe(np.ones(29 * 8000, np.float32), 8000) == "some words"
    assert models.transcribe(np.ones(31 * 8000, np.float32), 8000) is None


def test_the_opinion_score_is_that_of_speechmos_and_falls_with_noise():
    dnsmos = pytest.importorskip("speechmos.dnsmos")
    rater = Scorers.load("none", "en")
    audio = speak(" ".join(map(sentence, range(8))), rate=RATE).audio[: 9 * RATE]
    score = rater.predict_mos(audio, RATE)
    assert score == pytest.approx(dnsmos.run(np.pad(audio, (0, 160)), RATE)["p808_mos"], abs=1e-3)
    assert rater.predict_mos(audio / 50, RATE) == pytest.approx(score, abs=1e-3)
    noise = np.random.default_rng(0).normal(0, 0.05, len(audio)).astype(np.float32)
    assert rater.predict_mos(audio + noise, RATE) < score - 0.2


@pytest.mark.slow
def test_whisper_understands_the_bundled_voice_but_not_backwards():
    pytest.importorskip("transformers")
    models, text = Scorers.load("openai/whisper-tiny", "en"), "We have twelve apples on the table."
    speech, english = Voice.load().synthesize(text), FrontEnd(TextSettings())
    forwards, backwards = (
        models.transcribe(speech.audio[::way], speech.sample_rate) for way in (1, -1)
    )
    assert check_words(text, forwards, english).errors <= 1
    assert check_words(text, backwards, english).errors >= 5
