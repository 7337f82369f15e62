"""A server that was named no voice: its speakers, its languages and OpenAI's names."""

import io

import numpy as np
import pytest
import soundfile

from tacotron_tf import Voice
from tacotron_tf.audio.io.encoding import pcm16
from tacotron_tf.serving.openai_speech import STOCK_VOICES, stock_speakers

GERMAN, ENGLISH = "Die Tür ist nicht zu.", "The die is cast."


def test_every_ready_voice_is_listed_as_it_is_when_loaded(ready):
    listed = {voice["name"]: voice for voice in ready.get("/voices").json()["voices"]}
    assert next(iter(listed)) == "bundled"
    german = Voice.load("de-kerstin")
    assert tuple(listed["de-kerstin"]["controls"]) == german.controls
    assert listed["de-kerstin"]["credit"] == german.credit
    assert next(iter(listed["bundled"]["speaker_details"].values()))["sex"] == "female"
    heart = ready.get("/v1/audio/voices").json()["voices"][0]
    assert (heart["id"], "female" in heart["name"]) == ("heart", True)


@pytest.mark.parametrize(
    ("fields", "voice"),
    [
        ({"text": GERMAN}, "de-kerstin"),
        ({"text": f"# {GERMAN}", "text_format": "markdown"}, "de-kerstin"),
        ({"text": ENGLISH}, "bundled"),
        ({"text": "Hallo.", "language": "de-AT"}, "de-kerstin"),
        ({"text": GERMAN, "language": "en"}, "bundled"),
        ({"text": GERMAN, "voice": "bundled"}, "bundled"),
        ({"text": GERMAN, "speaker": "reed"}, "bundled"),
    ],
)
def test_the_request_chooses_the_voice_or_else_the_text_does(ready, fields, voice):
    assert ready.post("/synthesize", json=fields).headers["x-voice"] == voice


@pytest.mark.parametrize("fields", [{"language": "fi"}, {"language": "de", "voice": "bundled"}])
def test_a_language_that_cannot_be_had_is_refused(ready, fields):
    reply = ready.post("/synthesize", json={"text": "Hi."} | fields)
    assert (reply.status_code, "bundled speaks en" in reply.text) == (400, True)


def test_openais_names_get_fitting_speakers_of_their_own(ready):
    voice = Voice.load()
    chosen = {
        name: stock_speakers(voice)[name] for name in STOCK_VOICES if name not in ("", "default")
    }
    assert len(set(chosen.values())) == len(chosen) == 13
    onyx, fable, nova = (voice.speaker_details[chosen[name]] for name in ("onyx", "fable", "nova"))
    assert (chosen["alloy"], onyx.sex, nova.sex) == ("heart", "male", "female")
    assert onyx.pitch_hz < fable.pitch_hz

    def speak(name, text="Hi."):
        fields = {"input": text, "voice": name, "response_format": "wav"}
        return ready.post("/v1/audio/speech", json=fields).raise_for_status()

    assert speak("onyx").content == speak(f"bundled/{chosen['onyx']}").content
    assert speak("onyx", GERMAN).headers["x-voice"] == "de-kerstin"
    assert speak("heart+kathleen").content not in (
        speak("heart").content,
        speak("kathleen").content,
    )


def test_a_blend_passes_through_a_query(ready):
    reply = ready.get("/synthesize?text=Hi.&speaker=heart+kathleen")
    expected = pcm16(Voice.load().synthesize("Hi.", speaker="heart+kathleen").audio)
    np.testing.assert_array_equal(
        soundfile.read(io.BytesIO(reply.content), dtype="int16")[0], expected
    )
