"""Wyoming, through the client that Home Assistant uses."""

import asyncio
import socket

import numpy as np
import pytest
from wyoming.client import AsyncTcpClient
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeVoice,
)

from tacotron_tf.audio.io.encoding import pcm16
from tacotron_tf.serving.limits import Limits
from tacotron_tf.serving.server import make_server
from tests.servers import client_of
from tests.voices import tiny_voice

TEXT = "The door is locked. Dr. Lee left at 5.\n\nGood night."


@pytest.fixture(scope="module")
def address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = make_server({"tiny": tiny_voice()}, Limits(max_characters=99), wyoming=listener)
        with client_of(server):
            yield listener.getsockname()


def converse(address, *turns):
    """Each turn is messages to send, and then the type of event to read up to."""

    async def talk():
        events = []
        async with asyncio.timeout(120), AsyncTcpClient(*address) as client:
            for *messages, last in turns:
                for message in messages:
                    await client.write_event(message if type(message) is Event else message.event())
                events.append(await client.read_event())
                while events[-1].type != last:
                    events.append(await client.read_event())
        return events

    return asyncio.run(talk())


def kinds(events):
    return [event.type for event in events if event.type != "audio-chunk"]


def assert_says(events, text, **options):
    samples = np.frombuffer(b"".join(event.payload or b"" for event in events), "<i2")
    expected = pcm16(tiny_voice().synthesize(text, **options).audio)
    np.testing.assert_allclose(samples, expected, atol=1)


def test_voices_are_described(address):
    (program,) = Info.from_event(*converse(address, [Describe(), "info"])).tts
    (voice,) = program.voices
    assert program.supports_synthesize_streaming
    assert (voice.name, voice.languages, voice.installed) == ("tiny", ["en"], True)
    assert [speaker.name for speaker in voice.speakers] == ["ann", "bob"]


@pytest.mark.parametrize("choice", [{"name": "tiny"}, {"language": "en_US"}])
def test_a_whole_text_gives_the_librarys_audio(address, choice):
    request = Synthesize(TEXT, SynthesizeVoice(speaker="bob", **choice))
    events = converse(address, [request, "audio-stop"])
    assert kinds(events) == ["audio-start", "audio-stop"]
    assert [events[0].data[key] for key in ("rate", "width", "channels")] == [22050, 2, 1]
    assert_says(events, TEXT, speaker="bob")


def test_audio_comes_before_the_text_ends_and_nothing_is_said_twice(address):
    chunks = [SynthesizeChunk(TEXT[start : start + 4]) for start in range(0, len(TEXT), 4)]
    events = converse(
        address,
        [SynthesizeStart(), *chunks[:5], "audio-chunk"],
        [*chunks[5:], Synthesize(TEXT), SynthesizeStop(), "synthesize-stopped"],
    )
    assert kinds(events) == ["audio-start", "audio-stop", "synthesize-stopped"]
    assert_says(events, TEXT)


def test_nothing_to_say_is_a_short_silence(address):
    events = converse(address, [Synthesize("😀"), "audio-stop"])
    assert set(b"".join(event.payload or b"" for event in events)) == {0}


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ([Synthesize("Hi.", SynthesizeVoice("other")), "error"], "tiny"),
        ([Synthesize("Hi.", SynthesizeVoice(speaker="zed")), "error"], "ann, bob"),
        ([Synthesize("Hi.", SynthesizeVoice(language="fi")), "error"], "speaks 'fi'"),
        ([Event("synthesize", {"text": 7}), "error"], "text"),
        (
            [
                *(SynthesizeStart(), *[SynthesizeChunk("and " * 10)] * 5, Synthesize("Hi.")),
                *(SynthesizeStop(), "synthesize-stopped"),
            ],
            "limit is 99",
        ),
    ],
)
def test_a_mistake_is_named_and_the_connection_goes_on(address, turn, message):
    error, *rest = converse(address, turn, [Synthesize("Hello."), "audio-stop"])
    assert message in error.data["text"]
    assert_says(rest, "Hello.")


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        (b"GET / HTTP/1.1", b""),
        (b"[]", b""),
        (b'{"type": "synthesize", "data": 7}', b""),
        (b'{"type": "synthesize", "data_length": 1000000000}', b'{"type": "error"'),
    ],
)
def test_what_is_no_event_ends_the_connection(address, line, reply):
    with socket.create_connection(address, timeout=30) as connection:
        connection.sendall(line + b"\n")
        assert connection.makefile("rb").read()[:16] == reply
