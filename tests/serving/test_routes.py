import base64
import io
import json
import logging
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.io.encoding import pcm16
from tests.books import epub
from tests.voices import tiny_voice, voice_of

TEXT = "Tom & Ann met at a café. It was late."
JSON = {"Content-Type": "application/json"}


def expected(text=TEXT, **options):
    return pcm16(tiny_voice().synthesize(text, **options).audio)


def samples(content):
    return soundfile.read(io.BytesIO(content), dtype="int16")[0]


@pytest.mark.parametrize(
    ("method", "request_parts"),
    [
        ("GET", {"params": {"text": TEXT}}),
        ("POST", {"params": {"text": TEXT}}),
        ("POST", {"json": {"text": TEXT}}),
        ("POST", {"data": {"text": TEXT}}),
        ("POST", {"content": TEXT, "headers": {"Content-Type": "text/plain; charset=utf-8"}}),
        (
            "POST",
            {
                "content": f"<speak>{TEXT.replace('&', '&amp;')}</speak>",
                "headers": {"Content-Type": "application/ssml+xml"},
            },
        ),
    ],
)
def test_each_way_to_ask_gives_the_librarys_audio(client, method, request_parts):
    reply = client.request(method, "/synthesize", **request_parts)
    assert reply.headers["content-type"] == "audio/wav"
    np.testing.assert_array_equal(samples(reply.content), expected())


def test_controls_reach_the_voice(client):
    options = {"speaker": "bob", "pace": 1.5, "pitch_shift": -2, "pitch_invert": True, "seed": 4}
    reply = client.get("/synthesize", params={"text": TEXT, **options})
    np.testing.assert_array_equal(samples(reply.content), expected(**options))


def test_a_stream_equals_the_whole(client):
    reply = client.get("/synthesize", params={"text": TEXT, "stream": True})
    assert reply.headers["transfer-encoding"] == "chunked"
    np.testing.assert_allclose(samples(reply.content), expected(), atol=1)


def test_json_holds_audio_words_and_spectrogram(client):
    fields = {"text": TEXT, "format": "json", "spectrogram": True}
    reply, speech = client.post("/synthesize", json=fields).json(), tiny_voice().synthesize(TEXT)
    np.testing.assert_array_equal(samples(base64.b64decode(reply["audio"])), expected())
    assert [(w["text"], w["end"]) for w in reply["words"]] == [
        (w.text, w.end) for w in speech.words
    ]
    levels = np.frombuffer(base64.b64decode(reply["spectrogram"]["levels"]), np.uint8)
    assert np.corrcoef(levels, speech.mel.ravel())[0, 1] > 0.95


def test_a_json_stream_starts_inside_the_first_sentence_with_its_words(client):
    reply = client.post("/synthesize", json={"text": TEXT, "format": "json", "stream": True})
    pieces = list(map(json.loads, reply.iter_lines()))
    assert pieces[0]["duration"] < 0.25
    assert [word["text"] for word in pieces[0]["words"]] == [
        "Tom",
        "&",
        "Ann",
        "met",
        "at",
        "a",
        "café",
    ]
    audio = b"".join(base64.b64decode(piece["audio"]) for piece in pieces)
    np.testing.assert_allclose(np.frombuffer(audio, "<i2"), expected(), atol=1)


def test_subtitles(client):
    assert "It was late." in client.get("/synthesize", params={"text": TEXT, "format": "vtt"}).text


@pytest.mark.parametrize("stream", [False, True])
def test_what_was_left_out_anywhere_is_reported(client, stream):
    reply = client.get("/synthesize", params={"text": "Fine. Good 😀 day. 🎉", "stream": stream})
    assert unquote(reply.headers["x-dropped-characters"]) == "😀 🎉"


@pytest.mark.parametrize(
    "fields",
    [{"text_format": "markdown"}, {"format": "srt"}, {"ssml": True}, {"speaker": "\ud800"}],
)
def test_half_an_emoji_is_left_out(client, fields):
    body = json.dumps({"text": "Good \ud83d day."} | fields)
    reply = client.post("/synthesize", content=body, headers=JSON)
    assert reply.status_code == (400 if "speaker" in fields else 200)


def test_no_text_reaches_the_log(start, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("tacotron_tf"), "propagate", True)
    client = start({"tiny": tiny_voice()})
    for text in ("<speak>Hi. <secret>There.</secret></speak>", "Hi. Секрет there."):
        for stream in (False, True):
            reply = client.post("/synthesize", json={"text": text, "stream": stream})
            assert reply.status_code == 200
    assert not [record for record in caplog.records if record.name.startswith("tacotron_tf")]


def test_scripts_keep_their_type_whatever_the_system_calls_them():
    program = """
import mimetypes
mimetypes.add_type("text/plain", ".js")
import tacotron_tf.serving.site, starlette.responses
print(starlette.responses.FileResponse("main.js").media_type)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"text/javascript"


def test_voices_and_limits_are_listed(client):
    (voice,) = client.get("/voices").json()["voices"]
    assert (voice["name"], voice["speakers"], voice["sample_rate"]) == (
        "tiny",
        ["ann", "bob"],
        22050,
    )
    health = client.get("/health").json()
    assert (health["status"], health["limits"]["pace"]) == ("ok", [0.25, 4])


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"text": ""}, 400, "nothing to say"),
        ({"text": "...", "stream": True}, 400, "nothing to say"),
        ({"text": "a " * 2501}, 413, "limit is 5000"),
        ({"text": "a" * 100_000}, 413, "too large"),
        ({"text": 7}, 400, "text"),
        ({"text": "<speak>Hi", "ssml": True}, 400, "SSML"),
        *(({"pace": pace}, 400, "pace") for pace in (0, -1, "nan", 1e-6, "fast")),
        ({"seed": 2**40}, 400, "seed"),
        ({"pase": 2}, 400, "Did you mean 'pace'"),
        ({"speaker": "zed"}, 400, "ann, bob"),
        ({"text_format": "markdwn"}, 400, "Did you mean 'markdown'"),
        ({"text_format": "epub", "text": "a"}, 400, "base64"),
        ({"voice": "other"}, 400, "tiny"),
        ({"format": "flac", "stream": True}, 400, "cannot stream"),
    ],
)
def test_a_bad_field_is_refused_by_name(client, fields, status, message):
    reply = client.post("/synthesize", json={"text": "Hi."} | fields)
    assert reply.status_code == status
    assert message in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff\xfe", b"[" * 9000, rb'{"text": "\ud800"}', rb'{"\ud800": 1}']
)
def test_a_bad_body_is_refused(client, body):
    assert client.post("/synthesize", content=body, headers=JSON).status_code == 400


def test_sixteen_clients_each_get_their_serial_twin(client):
    def ask(n):
        fields = {"text": f"Number {n} here.", "seed": n, "pace": 1 + n / 50, "stream": n % 2}
        return client.post("/synthesize", json=fields).raise_for_status().content

    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(ask, range(48))) == list(map(ask, range(48)))


def test_a_tacotron_lists_its_controls_refuses_others_and_reports_a_cut(start):
    voice = voice_of("linear_with_style")
    client = start({"styled": voice})
    (listed,) = client.get("/voices").json()["voices"]
    assert listed["controls"] == ["volume", "reference", "style_weights"]
    reply = client.get("/synthesize", params={"text": "Hi.", "style_weights": "0,1,0,0"})
    audio = voice.synthesize("Hi.", style_weights=[0, 1, 0, 0]).audio
    assert reply.content.endswith(pcm16(audio).tobytes())
    assert reply.headers["X-Stopped"] == "false"
    for field, message in {"pace": "cannot change its pace", "reference": "Unknown field"}.items():
        reply = client.get("/synthesize", params={"text": "Hi.", field: "2"})
        assert (reply.status_code, message in reply.text) == (400, True)


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("GET", "/nowhere", 404), ("GET", "/page/none.js", 404), ("PUT", "/synthesize", 405)],
)
def test_a_wrong_path_or_method_gets_the_usual_error(client, method, path, status):
    reply = client.request(method, path)
    assert (reply.status_code, "allow" in reply.headers) == (status, status == 405)
    assert path in reply.json()["error"]["message"]


def test_each_client_gets_the_warnings_of_its_own_text(client):
    def warning(tag):
        reply = client.post("/synthesize", json={"text": f"<speak>A. <{tag}>B.</{tag}></speak>"})
        return unquote(reply.headers["x-warnings"])

    tags = [f"tag{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as clients:
        warnings = list(clients.map(warning, tags))
    assert [re.findall(r"tag\d", each) for each in warnings] == [[tag] for tag in tags]


def test_a_long_reply_arrives_whole(client):
    text = "<speak>One.<break time='60s'/>Two.<break time='60s'/>Three.</speak>"
    reply = client.post("/synthesize", json={"text": text, "format": "json"})
    assert int(reply.headers["content-length"]) == len(reply.content)
    np.testing.assert_array_equal(samples(base64.b64decode(reply.json()["audio"])), expected(text))


def test_a_request_or_the_server_names_the_text_format(client, start):
    text, plain = "See [the map](http://example.com).", "See the map."
    by_default = start({"tiny": tiny_voice()}, text_format="markdown")
    replies = [
        client.post("/synthesize", json={"text": text, "text_format": "markdown"}),
        client.post("/synthesize", content=text, headers={"Content-Type": "text/markdown"}),
        client.post("/synthesize", json={"text": "See <a>the</a> map.", "text_format": "html"}),
        by_default.post("/synthesize", json={"text": text}),
        by_default.post("/synthesize", json={"text": f"<speak>{plain}</speak>"}),
    ]
    for reply in replies:
        np.testing.assert_array_equal(samples(reply.content), expected(plain))
    assert by_default.get("/synthesize", params={"text": text, "format": "vtt"}).text.endswith(
        f"{plain}\n"
    )
    as_written = by_default.post("/synthesize", json={"text": text, "text_format": "plain"})
    np.testing.assert_array_equal(samples(as_written.content), expected(text))


def test_an_epub_is_limited_by_its_text(client, start):
    book = {"content": epub(), "headers": {"Content-Type": "application/epub+zip"}}
    reply = client.post("/synthesize", **book)
    np.testing.assert_array_equal(samples(reply.content), expected(epub(), text_format="epub"))
    assert (
        start({"tiny": tiny_voice()}, max_characters=9).post("/synthesize", **book).status_code
        == 413
    )
