import base64
import io
import json

import numpy as np
import pytest
import soundfile

from tests.serving.held_voice import HeldVoice
from tests.voices import semitones, tiny_voice

openai = pytest.importorskip("openai")

TEXT = "The lamp was left burning."


@pytest.fixture(scope="module")
def api(client):
    with openai.OpenAI(
        base_url=str(client.base_url.join("/v1")),
        api_key="unused",
        max_retries=0,
        http_client=openai.DefaultHttpxClient(trust_env=False),
    ) as api:
        yield api


@pytest.fixture
def speech(api):
    return api.audio.speech


def create(speech, **fields):
    return speech.create(**{"model": "tts-1", "voice": "alloy", "input": TEXT} | fields).content


@pytest.mark.parametrize(
    ("kind", "container"), [(None, "MP3"), ("opus", "OGG"), ("flac", "FLAC"), ("wav", "WAV")]
)
def test_each_format_comes_at_24_khz(speech, kind, container):
    info = soundfile.info(io.BytesIO(create(speech, **({"response_format": kind} if kind else {}))))
    assert (info.format, info.samplerate, info.channels) == (container, 24_000, 1)
    assert info.duration == pytest.approx(tiny_voice().synthesize(TEXT).duration, abs=0.1)


def test_aac(speech):
    av = pytest.importorskip("av")
    with av.open(io.BytesIO(create(speech, response_format="aac"))) as container:
        assert (container.format.name, container.streams.audio[0].rate) == ("aac", 24_000)


def test_pcm_streams_the_samples_of_the_wav(speech):
    fields = {"model": "tts-1", "voice": "nova", "input": TEXT, "response_format": "pcm"}
    with speech.with_streaming_response.create(**fields) as reply:
        assert reply.headers["transfer-encoding"] == "chunked"
        pcm = np.frombuffer(b"".join(reply.iter_bytes()), "<i2")
    wav, _ = soundfile.read(io.BytesIO(create(speech, response_format="wav")), dtype="int16")
    np.testing.assert_allclose(pcm, wav, atol=1)


def test_mp3_begins_before_the_rest_is_made(start):
    voice = HeldVoice(pieces=3, permits=2)
    with start({"held": voice}).stream("POST", "/v1/audio/speech", json={"input": TEXT}) as reply:
        parts = reply.iter_bytes()
        first = next(parts)
        voice.permits.release()
        audio, rate = soundfile.read(io.BytesIO(first + b"".join(parts)))
    assert len(audio) / rate == pytest.approx(3, abs=0.1)


def test_events_carry_the_same_audio(speech):
    lines = create(speech, response_format="pcm", stream_format="sse").decode().split("\n\n")
    *deltas, done = (json.loads(line.removeprefix("data: ")) for line in lines if line)
    assert done["type"] == "speech.audio.done"
    audio = b"".join(base64.b64decode(delta["audio"]) for delta in deltas)
    assert audio == create(speech, response_format="pcm")
    spoken = tiny_voice().synthesize(TEXT)
    read, made = len(spoken.symbols), len(spoken.mel)
    usage = {"input_tokens": read, "output_tokens": made, "total_tokens": read + made}
    assert done["usage"] == usage


@pytest.mark.parametrize("name", ["", "default", "tiny", "tiny/ann"])
def test_names_for_the_default_speaker(speech, name):
    named, stock = (create(speech, voice=each, response_format="wav") for each in (name, "alloy"))
    assert named == stock


@pytest.mark.parametrize("kind", ["mp3", "pcm"])
@pytest.mark.parametrize("text", ["---", "😀"])
def test_nothing_to_say_is_a_short_silence(speech, text, kind):
    content = create(speech, input=text, response_format=kind)
    audio = (
        np.frombuffer(content, "<i2") if kind == "pcm" else soundfile.read(io.BytesIO(content))[0]
    )
    assert 0.1 < len(audio) / 24_000 < 0.5
    assert not audio.any()


def test_models_are_listed(api):
    assert [model.id for model in api.models.list()] == [api.models.retrieve("tiny").id] == ["tiny"]
    with pytest.raises(openai.NotFoundError, match="no model 'other'"):
        api.models.retrieve("other")


def test_open_webui_can_list_every_speaker_and_ask_for_any_under_any_model(start):
    client = start({"one": tiny_voice(), "two": tiny_voice()})
    assert [model["id"] for model in client.get("/v1/audio/models").json()["models"]] == [
        "one",
        "two",
    ]
    voices = client.get("/v1/audio/voices").json()["voices"]
    assert [voice["id"] for voice in voices] == ["one/ann", "one/bob", "two/ann", "two/bob"]
    fields = {"model": "one", "input": TEXT, "response_format": "wav"}
    replies = [client.post("/v1/audio/speech", json=fields | {"voice": v["id"]}) for v in voices]
    assert replies[0].content == replies[2].content != replies[3].content == replies[1].content


def test_speed_and_speaker(speech):
    plain, fast, bob = (
        np.frombuffer(create(speech, response_format="pcm", **fields), "<i2").astype(np.float32)
        for fields in ({}, {"speed": 2}, {"voice": "bob"})
    )
    assert len(fast) == pytest.approx(len(plain) / 2, rel=0.05)
    assert semitones(bob) < semitones(plain) - 6


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"voice": "zed"}, "ann, bob"), ({"speed": 9}, "speed"), ({"input": " "}, "nothing to say")],
)
def test_mistakes_raise_the_clients_own_error(speech, fields, message):
    with pytest.raises(openai.BadRequestError, match=message):
        create(speech, **fields)
