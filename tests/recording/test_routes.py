"""What the recording page's server saves, says of a take, and refuses."""

import shlex
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile

from tacotron_tf.cli.main import main
from tacotron_tf.recording.checks import Review, least_contrast
from tacotron_tf.recording.fine_tuning import FineTuning
from tacotron_tf.recording.prompts import read_prompts
from tacotron_tf.recording.takes import Takes

RATE = 22050


@pytest.fixture
def speech(say, prompts):
    return say(prompts[0].text)


def put(client, name, audio, **options):
    content = audio.astype("<f4").tobytes()
    return client.put(f"/takes/{name}", params={"rate": RATE}, content=content, **options)


def faults_of(reply):
    (take,) = (each for each in reply.json()["takes"] if each["id"] == reply.json()["id"])
    return take["faults"]


def knocks(seed=0):
    random, times = np.random.default_rng(seed), np.arange(6000) / RATE
    hz, seconds = random.uniform((100, 0.02), (900, 0.1))
    audio = hiss(1e-4, 4 * RATE)
    for start in range(RATE // 2, 3 * RATE, 15_000):
        ring = np.sin(2 * np.pi * hz * times) + random.normal(0, random.uniform(0.05, 1), 6000)
        audio[start : start + 6000] += 0.2 * ring * np.exp(-times / seconds)
    return audio


def clipped(audio):
    return (4 * audio / np.abs(audio).max()).clip(-1, 1)


def assert_trains_on(takes, audio):
    (path,) = takes.folder.glob("wavs/*.wav")
    np.testing.assert_allclose(soundfile.read(path)[0], audio, atol=2**-23)


def hiss(level, samples):
    return np.random.default_rng(1).normal(0, level, samples)


def test_a_take_is_saved_without_loss_and_silence_does_not_replace_it(
    client, prompts, speech, tmp_path
):
    assert faults_of(put(client, prompts[0].name, speech)) == {}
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
        ("clipped", "clipped", clipped),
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
    faults = faults_of(put(client, prompts[0].name, spoil(speech)))
    assert set(faults) - ({"mismatched"} if kind == "cut_off" else set()) == {kind}
    assert words in faults[kind]


def test_a_faulty_take_never_displaces_a_sound_one(client, takes, prompts, speech, say):
    name = prompts[0].name
    put(client, name, speech)
    for faulty in (clipped(speech), say(prompts[1].text), speech[: len(speech) // 2], knocks()):
        assert faults_of(put(client, name, faulty))
        assert_trains_on(takes, speech)
    put(client, name, speech / 2)
    assert_trains_on(takes, speech / 2)
    assert len(client.get("/session").json()["takes"]) == 6


def test_an_earlier_take_can_be_heard_used_and_deleted(client, takes, prompts, speech):
    name, versions = prompts[0].name, (speech, clipped(speech), speech / 2)
    first, loud, last = (f"/takes/{name}/{put(client, name, x).json()['id']}" for x in versions)
    client.post(loud)
    assert_trains_on(takes, clipped(speech))
    assert client.get(first).status_code == 200
    client.delete(last)
    client.delete(loud)
    assert_trains_on(takes, speech)
    assert client.get(loud).status_code == 404
    assert client.delete(first).json()["totals"]["takes"] == 0
    assert not [path for path in takes.folder.rglob("*") if path.is_file()]


def test_other_words_are_not_trained_on_unless_the_speaker_insists(client, takes, prompts, say):
    for audio in (*map(knocks, range(20)), say(prompts[1].text)):
        reply = put(client, prompts[0].name, audio)
        assert "mismatched" in faults_of(reply)
        assert not list(takes.folder.glob("wavs/*"))
    client.post(f"/takes/{prompts[0].name}/{reply.json()['id']}")
    assert_trains_on(takes, audio)


def test_a_real_speakers_takes_match_their_own_sentences_only(real_recordings, english, tmp_path):
    (tmp_path / "list.txt").write_text("\n".join(real_recordings))
    prompts = read_prompts([tmp_path / "list.txt"], english)
    takes = Takes(tmp_path / "me", prompts)
    right = {takes.add(p.name, real_recordings[p.text], RATE) for p in prompts}
    for prompt in prompts:
        takes.add(prompt.name, real_recordings[prompt.text][::-1], RATE)
    assert {take.id for take in takes.in_use().values()} == right


def test_less_is_asked_of_a_speaker_whom_the_aligner_fits_badly():
    usual, accented = ([Review(3, {}, contrast)] * 3 for contrast in (2.1, 1.3))
    assert least_contrast(usual) == least_contrast([]) > 1.25 > least_contrast(accented) > 1.05


def test_a_folder_of_the_last_release_opens_and_keeps_its_take(prompts, speech, tmp_path):
    path = tmp_path / "me" / "wavs" / f"{prompts[0].name}.wav"
    path.parent.mkdir(parents=True)
    soundfile.write(path, speech, RATE, "PCM_24")
    path.with_suffix(".txt").write_text(f"{prompts[0].text}\n")
    takes = Takes(tmp_path / "me", prompts)
    (old,) = takes.in_use().values()
    assert (old.name, old.review.faults) == (prompts[0].name, {})
    takes.add(old.name, speech / 2, RATE)
    takes.use(takes.of(old.name)[old.id])
    assert_trains_on(takes, speech)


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
        assert put(client, other, speech).status_code in (404, 405)
    assert put(client, name, np.resize(speech, 31 * RATE)).status_code == 413
    assert put(client, name, speech * np.nan).status_code == 400
    assert client.put(f"/takes/{name}?rate=0", content=b"").status_code == 400
    del client.headers["Origin"]
    assert put(client, name, speech).status_code == 403
    assert client.get("/session", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_training_runs_the_command_shown_and_reports_its_error(client, prompts, speech, say):
    assert "at least 5" in client.post("/training?minutes=1").json()["error"]["message"]
    for prompt in prompts:
        put(client, prompt.name, say(prompt.text))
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


def test_training_saves_and_ends_when_the_recorder_is_killed(takes, stand_in_trainer):
    recorder = f"""
import pathlib, time
from tacotron_tf.recording import fine_tuning, takes
fine_tuning._PROGRAM = {stand_in_trainer!r}
tuning = fine_tuning.FineTuning(takes.Takes(pathlib.Path({str(takes.folder)!r}), []), [])
tuning.start(1)
while not tuning.status(1)["progress"]:
    time.sleep(0.05)
print(flush=True)
time.sleep(100)
"""
    with subprocess.Popen([sys.executable, "-c", recorder], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        process.kill()
    restarted, deadline = FineTuning(takes, []), time.monotonic() + 60
    while not restarted.status(1)["resumes"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not FineTuning(takes, ["--init_from", "en-fast"]).status(1)["resumes"]


def test_a_mistyped_voice_is_refused_before_any_recording(tmp_path):
    with pytest.raises(SystemExit, match="bundeld"):
        main(["record", f"--output={tmp_path / 'me'}", "--init_from=bundeld", "--port=0"])
