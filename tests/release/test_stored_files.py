"""What release a4e641b stored still opens, resumes and speaks. See freeze_a4e641b.txt."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.formats.voice_folder import read_voice
from tests.release.conftest import FROZEN, THEN_BUNDLED

pytestmark = pytest.mark.usefixtures("among_its_files")

SPEECH = json.loads(FROZEN.with_suffix(".json").read_text())["speech"]
EVERYDAY = ("fastpitch_small", "fastpitch", "tacotron", "tacotron2", "litert", "bundled")


def run(command):
    main(command.split())


def read_json(path):
    return json.loads(Path(path).read_text())


def metrics(folder):
    return [json.loads(line) for line in Path(folder, "metrics.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n in EVERYDAY else pytest.mark.slow) for n in SPEECH]
)
def test_a_voice_gives_the_same_audio(name):
    case, (expected, rate) = SPEECH[name], soundfile.read(f"speech/{name}.flac")
    text = case["text"].replace("?", ".")  # As that release read it. Questions now rise.
    voice = THEN_BUNDLED if case["voice"] == "bundled" else case["voice"]
    speech = Voice.load(voice).synthesize(text, **case["options"])
    assert speech.sample_rate == rate
    tolerance = min(1e-3, expected.std() / 20)  # A quiet voice would pass too easily.
    if name == "with_encoder":
        # One frame's F0 lies at a rounding step of the pulses' phase, and sums depend on the
        # number of threads. That moves a few pulses' edges, and hardly the whole.
        assert np.std(speech.audio - expected) < expected.std() / 200
        tolerance = expected.std() / 10
    np.testing.assert_allclose(speech.audio, expected, atol=tolerance)


@pytest.mark.parametrize("body", ["", "_lstm", "_small"])
def test_an_encoder_gives_embeddings_that_compare_with_the_stored_ones(body):
    name = f"speaker_encoder{body}"
    run(f"embed --encoder voices/{name} --input corpus --output {name}.npz")
    with np.load(f"embeddings/{name}.npz") as then, np.load(f"{name}.npz") as now:
        for key in ("format", "encoder", "paths"):
            np.testing.assert_array_equal(now[key], then[key])
        np.testing.assert_allclose(now["embeddings"], then["embeddings"], atol=1e-4)


@pytest.mark.parametrize(("folder", "stream"), [("run/features", "f0"), ("teacher", "teacher_mel")])
def test_a_store_opens_whole(folder, stream):
    store = FeatureStore.open(folder)
    assert [speaker.name for speaker in store.speakers] == ["ann", "bob"]
    assert (len(store.clips("train")), len(store.clips("val"))) == (5, 1)
    for clip in store.all_clips:
        streams = {name: store.read(clip, name) for name in store.streams}
        assert len(streams["mel"]) == len(streams[stream]) == streams["durations"].sum()


def test_prepare_makes_a_stores_audio_again_and_keeps_what_its_runs_need(tmp_path):
    """That release left mains hum in."""
    old = FeatureStore.open(shutil.copytree("run/features", tmp_path / "features"))
    main(["prepare", "--input", "corpus", "--output", str(old.path)])
    keys = {clip.keys["waveform"] for clip in FeatureStore.open(old.path).all_clips}
    assert keys.isdisjoint(clip.keys["waveform"] for clip in old.all_clips)
    assert all(len(old.read(clip, name)) for clip in old.all_clips for name in old.streams)


@pytest.mark.slow
def test_a_teacher_gives_the_same_output():
    run("extract --voice run --input run/features --output again --write durations,teacher_mel")
    assert read_json("again/extracted.json").keys() >= read_json("teacher/extracted.json").keys()
    files = [*Path("teacher").glob("*/*.npy")]
    assert len(files) == 12
    for file in files:
        np.testing.assert_allclose(
            np.load(Path("again", *file.parts[1:])), np.load(file), atol=1e-3
        )


@pytest.mark.slow
def test_an_evaluation_keeps_its_keys_and_its_distances(release, capsys):
    run(release["evaluate"])
    then, now = read_json("evaluation.json"), json.loads(capsys.readouterr().out)
    assert now.keys() >= then.keys()
    for name in ("mel_cepstral_distortion", "duration_error"):
        assert now["voice"][name].keys() >= then["voice"][name].keys()
        assert now["voice"][name]["value"] == pytest.approx(then["voice"][name]["value"], rel=0.02)


@pytest.mark.slow
def test_a_run_resumes_with_the_same_command_as_it_would_have(release, tmp_path, monkeypatch):
    """It stood between stages. More steps first extend the first, which has nothing random."""
    report = read_json("run/features/report.json")
    monkeypatch.chdir(shutil.copytree(".", tmp_path / "copy"))
    run(f"{release['train']} 15")
    rows = metrics("run")
    assert [row["step"] for row in rows if row.get("event") == "resume"] == [2]
    trained = [row for row in rows if row.get("split") == "train"]
    assert [row["stage"] for row in trained[::5]] == ["acoustic", "vocoder", "polish"]
    np.testing.assert_allclose([row["loss"] for row in trained[:5]], release["losses"], rtol=1e-4)
    assert read_voice("run").spec.networks.keys() == {"acoustic", "vocoder"}
    assert read_json("run/features/report.json").keys() >= report.keys()
