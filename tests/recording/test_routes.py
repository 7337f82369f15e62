"""What the recording page's server saves, says of a take, and refuses."""

import shlex
import time

import numpy as np
import pytest
import soundfile

from tacotron_tf.recording.app import create_app
from tacotron_tf.recording.fine_tuning import FineTuning
from tacotron_tf.recording.prompts import ENGLISH_PROMPTS, read_prompts
from tacotron_tf.recording.takes import Takes
from tacotron_tf.serving.connections import http_server
from tacotron_tf.serving.limits import Limits
from tests.servers import client_of

RATE = 22050


@pytest.fixture(scope="module")
def prompts(english):
    return read_prompts([ENGLISH_PROMPTS], english)[:5]


@pytest.fixture
def client(prompts, tmp_path):
    takes = Takes(tmp_path / "me", prompts)
    app = create_app(takes, FineTuning(takes, ["--no_such_flag"]), default_minutes=10)
    with client_of(http_server(app, Limits())) as client:
        client.headers["Origin"] = str(client.base_url).rstrip("/")
        yield client


@pytest.fixture
def speech(say, prompts):
    return say(prompts[0].text)


def put(client, name, audio, **options):
    content = audio.astype("<f4").tobytes()
    return client.put(f"/takes/{name}", params={"rate": RATE}, content=content, **options)


def hiss(level, samples):
    return np.random.default_rng(1).normal(0, level, samples)


def test_a_take_is_saved_without_loss_and_silence_does_not_replace_it(
    client, prompts, speech, tmp_path
):
    assert put(client, prompts[0].name, speech).json()["take"]["faults"] == {}
    for nothing in (0 * speech, hiss(0.01, RATE), speech[:0]):
        assert put(client, prompts[0].name, nothing).status_code == 400
    (path,) = tmp_path.rglob("*.wav")
    np.testing.assert_allclose(soundfile.read(path)[0], speech, atol=2**-23)
    assert path.with_suffix(".txt").read_text().strip() == prompts[0].text
    totals = client.get("/session").json()["totals"]
    assert 60 * totals["minutes"] == pytest.approx(len(speech) / RATE - 1, abs=0.4)


@pytest.mark.parametrize(
    ("kind", "words", "spoil"),
    [
        ("clipped", "clipped", lambda x: (4 * x / np.abs(x).max()).clip(-1, 1)),
        ("quiet", "too quiet", lambda x: x / 25),
        ("noisy", "noisy", lambda x: x + hiss(x.std() / 3, len(x))),
        ("cut_off", "start is cut off", lambda x: x[np.abs(x[: len(x) // 2]).argmax() - 999 :]),
        (
            "cut_off",
            "end is cut off",
            lambda x: x[: len(x) // 2 + np.abs(x[len(x) // 2 :]).argmax() + 999],
        ),
        ("cut_off", "too short", lambda x: np.concatenate([x[: len(x) // 3], x[: RATE // 2]])),
    ],
)
def test_a_fault_is_named_at_once(client, prompts, speech, kind, words, spoil):
    faults = put(client, prompts[0].name, spoil(speech)).json()["take"]["faults"]
    assert list(faults) == [kind]
    assert words in faults[kind]


@pytest.mark.parametrize(("level", "words"), [(0, "muted"), (3e-4, "quiet"), (0.03, "noisy")])
def test_the_room_is_measured(client, level, words):
    content = hiss(level, 2 * RATE).astype("<f4").tobytes()
    assert words in client.post("/room", params={"rate": RATE}, content=content).json()["message"]


def test_only_the_page_can_write_and_only_a_take(client, prompts, speech, tmp_path):
    name = prompts[0].name
    rebound = {"Host": "example.com", "Origin": "http://example.com"}
    for headers in (rebound, *({"Origin": each} for each in ("http://127.0.0.1:1", "null", ""))):
        assert put(client, name, speech, headers=headers).status_code == 403
        assert client.post("/training?minutes=1", headers=headers).status_code == 403
    for other in ("..%2Fout", "%2E%2E", "take-0000000000"):
        assert put(client, other, speech).status_code == 404
    assert put(client, name, np.resize(speech, 31 * RATE)).status_code == 413
    assert put(client, name, speech * np.nan).status_code == 400
    assert client.put(f"/takes/{name}?rate=0", content=b"").status_code == 400
    del client.headers["Origin"]
    assert put(client, name, speech).status_code == 403
    assert client.get("/session", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_training_runs_the_command_shown_and_reports_its_error(client, prompts, speech):
    assert "at least 5" in client.post("/training?minutes=1").json()["error"]["message"]
    for prompt in prompts:
        put(client, prompt.name, speech)
    shown = client.get("/training?minutes=1").json()["command"]
    status = client.post("/training?minutes=1").json()
    assert status["command"] == shown
    while status["state"] == "running":
        time.sleep(0.1)
        status = client.get("/training?minutes=1").json()
    assert status["state"] == "failed"
    assert shlex.split(shown)[-1].lstrip("-") in status["log"][-1]

    put(client, prompts[0].name, speech / 2)  # A run cannot resume on other takes.
    assert client.get("/training?minutes=1").json()["command"] != shown
