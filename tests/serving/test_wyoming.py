"""Wyoming, through the client that Home Assistant uses."""

import asyncio
import contextlib
import logging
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

from tacotron_tf import Voice
from tacotron_tf.audio.io.encoding import pcm16
from tacotron_tf.serving.limits import Access, Limits
from tacotron_tf.serving.server import make_server
from tests.servers import client_of
from tests.voices import tiny_voice

TEXT = "The door is locked. Dr. Lee left at 5.\n\nGood night."


@contextlib.contextmanager
def serving(voices, access=None, **limits):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = make_server(voices, Limits(**limits), access, wyoming=listener)
        with client_of(server) as client:
            yield listener.getsockname(), client


@pytest.fixture(scope="module")
def address():
    with serving({"tiny": tiny_voice()}, max_characters=99) as (address, _):
        yield address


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


def assert_says(events, text, voice=None, **options):
    samples = np.frombuffer(b"".join(event.payload or b"" for event in events), "<i2")
    expected = pcm16((voice or tiny_voice()).synthesize(text, **options).audio)
    np.testing.assert_allclose(samples, expected, atol=1)


def test_voices_are_described(address):
    (program,) = Info.from_event(*converse(address, [Describe(), "info"])).tts
    voice, *each_speaker = program.voices
    assert program.supports_synthesize_streaming
    assert (voice.name, voice.languages, voice.installed) == ("tiny", ["en"], True)
    assert [speaker.name for speaker in voice.speakers] == ["ann", "bob"]
    in_home_assistant = sorted(each_speaker, key=lambda each: each.description)
    assert [each.name for each in in_home_assistant] == ["tiny/ann", "tiny/bob"]
    assert " Hz" in each_speaker[0].description
    events = converse(address, [Synthesize(TEXT, SynthesizeVoice("tiny/bob")), "audio-stop"])
    assert_says(events, TEXT, speaker="bob")


@pytest.mark.parametrize(
    ("key", "allowed", "answer"),
    [
        ("sesame", [], "error"),
        ("sesame", ["127.0.0.0/8"], "info"),
        (None, ["192.0.2.7"], "error"),
    ],
)
def test_a_key_closes_the_port_to_all_but_the_listed_addresses(key, allowed, answer):
    with serving({"tiny": tiny_voice()}, Access(key, wyoming_clients=allowed)) as (address, _):
        (event,) = converse(address, [Describe(), answer])
    assert answer == "info" or "--wyoming_allow 127.0.0.1" in event.data["text"]


def test_an_idle_stream_holds_no_place():
    with (
        serving({"tiny": tiny_voice()}, max_requests=1) as (address, client),
        socket.create_connection(address, timeout=30) as idle,
    ):
        idle.sendall(b'{"type": "synthesize-start"}\n{"type": "ping"}\n')
        assert b"pong" in idle.recv(99)
        assert client.get("/synthesize?text=Hi").status_code == 200


def test_the_log_gives_the_cause_of_a_refusal_but_not_the_text(address, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("tacotron_tf"), "propagate", True)
    mistakes = ("secret " * 20, None), ("<speak><secret></speak>", None), ("Secret.", "zed")
    converse(
        address, *([Synthesize(text, SynthesizeVoice(name)), "error"] for text, name in mistakes)
    )
    assert all(cause in caplog.text for cause in ("--max_characters", "markup", "no voice 'zed'"))
    assert "secret" not in caplog.text.lower()


def test_a_stream_of_german_goes_to_the_german_voice():
    text, german = "Die Tür ist nicht zu. Gute Nacht.", Voice.load("de-kerstin")
    chunks = [SynthesizeChunk(f"{word} ") for word in text.split()]
    with serving({"tiny": tiny_voice(), "german": german}) as (address, _):
        events = converse(address, [SynthesizeStart(), *chunks, SynthesizeStop(), "audio-stop"])
    assert_says(events, text, german)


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
