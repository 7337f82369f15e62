"""The queue and its limits, with a voice that the test holds back and lets go."""

import base64
import socket
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import httpx
import pytest

from tacotron_tf.cli.main import main
from tacotron_tf.errors import SettingsError
from tacotron_tf.serving.site import bind
from tacotron_tf.text.documents import formats
from tests.books import epub
from tests.serving.held_voice import HeldVoice

HI = {"text": "Hi."}


def wait_for_requests(client, count):
    deadline = time.monotonic() + 30
    while client.get("/health").json()["requests"] != count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def connect(client, request):
    connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=30)
    connection.sendall(request.encode())
    return connection


def test_a_full_queue_answers_503_and_then_recovers(start):
    voice = HeldVoice(pieces=1)
    client = start({"held": voice}, max_requests=2, workers=1)
    with ThreadPoolExecutor(2) as threads:
        admitted = [threads.submit(client.post, "/synthesize", json=HI) for _ in range(2)]
        wait_for_requests(client, 2)
        refused = client.post("/synthesize", json=HI)
        voice.permits.release(3)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert [reply.result().status_code for reply in admitted] == [200, 200]
    wait_for_requests(client, 0)
    assert client.post("/synthesize", json=HI).status_code == 200


@pytest.mark.parametrize("stream", ["true", "false"])
def test_a_client_that_leaves_stops_its_work(start, stream):
    voice = HeldVoice(pieces=100, permits=2)
    client = start({"held": voice, "next": HeldVoice(pieces=20, permits=20)}, workers=1)
    with connect(client, f"GET /synthesize?text=a&stream={stream} HTTP/1.1\r\nHost: a\r\n\r\n"):
        wait_for_requests(client, 1)
    wait_for_requests(client, 0)
    voice.permits.release(100)
    client.post("/synthesize", json=HI | {"voice": "next"})  # Any work left would take turns.
    assert voice.made <= 3


@pytest.mark.parametrize("leaves", [False, True])
def test_a_file_is_read_no_further_than_the_limit_or_than_its_client_stays(
    start, monkeypatch, leaves
):
    counts, started, gone, parse = [], threading.Event(), threading.Event(), formats.parse

    def held_parse(text, text_format, quiet, watch):
        def counting(characters):
            started.set()
            assert gone.wait(30)
            counts.append(characters)
            watch(characters)

        return parse(text, text_format, quiet, watch and counting)

    monkeypatch.setattr(formats, "parse", held_parse)
    client = start({"held": HeldVoice(1, permits=1)}, workers=1)
    book = base64.b64encode(epub(["<p>word</p>" * 100_000], contents={})).decode()
    fields = {"text": book, "text_format": "epub"}
    if leaves:
        with connect(client, f"GET /synthesize?{urlencode(fields)} HTTP/1.1\r\nHost: a\r\n\r\n"):
            assert started.wait(30)
        wait_for_requests(client, 0)
    gone.set()
    reply = client.post("/synthesize", json=HI if leaves else fields)
    assert reply.status_code == (200 if leaves else 413)
    assert len(counts) == 1 if leaves else counts[-2] <= 5000 < counts[-1] < 50_000


def test_a_short_request_does_not_wait_for_a_long_one(start):
    long, short = HeldVoice(pieces=100), HeldVoice(pieces=1, permits=1)
    client = start({"long": long, "short": short}, workers=1)
    with ThreadPoolExecutor(2) as threads:
        threads.submit(client.post, "/synthesize", json=HI)
        wait_for_requests(client, 1)
        reply = threads.submit(client.post, "/synthesize", json=HI | {"voice": "short"})
        wait_for_requests(client, 2)
        long.permits.release(10)
        assert reply.result().status_code == 200
        long.permits.release(90)


def test_a_client_that_stops_reading_loses_its_place(start):
    voice = HeldVoice(pieces=10_000)
    client = start({"held": voice}, idle_seconds=0.2, max_seconds=10_000)
    with connect(client, "GET /synthesize?text=a&stream=true HTTP/1.1\r\nHost: a\r\n\r\n"):
        wait_for_requests(client, 1)
        voice.permits.release(10_000)
        wait_for_requests(client, 0)
    assert voice.made < 10_000


def test_a_body_that_never_comes_gets_408(start):
    client = start({"held": HeldVoice(1)}, idle_seconds=0.1)
    request = "POST /synthesize HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n"
    with connect(client, request) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"


@pytest.mark.parametrize(
    "sent", ["", "GET / HTTP/1.1\r\nHo", "GET /health HTTP/1.1\r\nHost: a\r\n\r\nGET / HT"]
)
def test_a_connection_without_a_whole_header_is_closed(start, sent):
    client = start({"held": HeldVoice(1)}, idle_seconds=0.5)
    with connect(client, sent) as connection:
        assert connection.makefile("rb").read().count(b"200 OK") == sent.count("/health")


def test_a_long_reply_is_never_all_in_memory(start):
    client = start({"held": HeldVoice(pieces=540, permits=540)})
    fields = HI | {"format": "json", "sample_rate": 48_000}
    tracemalloc.start()
    with client.stream("POST", "/synthesize", json=fields) as reply:
        size = sum(map(len, reply.iter_raw()))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size > 69e6
    assert peak < size / 2


def test_too_much_audio_is_refused_and_a_stream_ends_in_an_error(start):
    client = start({"held": HeldVoice(pieces=9, permits=18)}, max_seconds=3)
    assert client.post("/synthesize", json=HI).status_code == 413
    with pytest.raises(httpx.RemoteProtocolError):
        client.post("/synthesize", json=HI | {"stream": True})


def test_a_port_is_taken_while_the_voices_load_and_its_connections_are_not_delayed():
    with bind("127.0.0.1", 0) as listener:
        with pytest.raises(SettingsError, match=r"in use\. Choose another --port"):
            bind(*listener.getsockname())
        with socket.create_connection(listener.getsockname()), listener.accept()[0] as accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_port_in_use_is_named(client):
    with pytest.raises(SystemExit, match=rf"Cannot listen on 127\.0\.0\.1:{client.base_url.port}"):
        main(["serve", f"--port={client.base_url.port}"])
