"""The command, with untrained teachers: what it writes must hold together whatever they say."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.cli.main import main
from tacotron_tf.corpus.features.teacher_outputs import KINDS
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.formats.voice_folder import read_voice, write_voice
from tests.corpora import prepared_store
from tests.voices import folder_of, voice_folder


def extract(voice, source, output, *flags):
    main(["extract", *map(str, ("--voice", voice, "--input", source, "--output", output, *flags))])
    return FeatureStore.open(output)


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    return prepared_store(tmp_path_factory.mktemp("features"), clips=5, speakers=2)


@pytest.fixture(scope="module")
def taught(features, tmp_path_factory):
    output = tmp_path_factory.mktemp("taught")
    return extract(folder_of("tacotron2_with_print"), features.path, output, "--batch_size", 3)


def test_each_clips_arrays_are_found_by_its_id_and_agree(features, taught):
    assert [clip.id for clip in taught.all_clips] == [clip.id for clip in features.all_clips]
    for clip, original in zip(taught.all_clips, features.all_clips, strict=True):
        own = {kind: np.load(taught.path / kind / f"{clip.id}.npy") for kind in KINDS}
        assert own["attention"].shape == (clip.frames, len(clip.symbols))
        np.testing.assert_allclose(own["attention"].sum(axis=1), 1, atol=1e-4)
        peaks = np.bincount(own["attention"].argmax(axis=1), minlength=len(clip.symbols))
        np.testing.assert_array_equal(own["durations"], peaks)
        for name in ("durations", "teacher_mel", "mel"):
            np.testing.assert_array_equal(taught.read(clip, name), own[name])
        assert own["teacher_mel"].shape == own["mel"].shape
        np.testing.assert_array_equal(own["frame_pitch"], features.read(original, "f0"))
        assert len(own["third_pitch"]) == 3 * len(own["symbol_pitch"]) == 3 * len(clip.symbols)
        assert len(taught.read(clip, "waveform")) == len(features.read(original, "waveform"))


def test_the_statistics_are_those_of_the_training_clips_voiced_values(taught):
    summary = json.loads((taught.path / "extracted.json").read_text())
    for kind in ("frame_pitch", "symbol_pitch", "third_pitch"):
        files = (taught.path / kind / f"{clip.id}.npy" for clip in taught.clips("train"))
        hz = np.concatenate([np.load(path) for path in files])
        expected = {"mean": hz[hz > 0].mean(), "std": hz[hz > 0].std()}
        assert summary[kind] == pytest.approx(expected, abs=0.01)


def test_fastpitch_gives_its_mels_and_a_second_run_leaves_nothing_stale(features, tmp_path):
    (tmp_path / "out" / "attention").mkdir(parents=True)
    (tmp_path / "out" / "journal.jsonl").touch()
    (tmp_path / "out" / "attention" / "clip000.npy").touch()
    store = extract(voice_folder(), features.path, tmp_path / "out", "--write", "teacher_mel")
    assert {path.parent.name for path in store.path.glob("*/*.npy")} == {"teacher_mel"}
    for clip, original in zip(store.all_clips, features.all_clips, strict=True):
        assert store.read(clip, "teacher_mel").shape == (clip.frames, 80)
        assert clip.keys["durations"] == original.keys["durations"]


def test_a_teacher_that_does_not_load_leaves_the_earlier_outputs(features, taught, tmp_path):
    spec, weights = read_voice(voice_folder())
    write_voice(tmp_path / "lacking", spec, dict(list(weights.items())[1:]))
    output = shutil.copytree(taught.path, tmp_path / "out")
    with pytest.raises(SystemExit, match="weight"):
        extract(tmp_path / "lacking", features.path, output)
    assert FeatureStore.open(output).fingerprint == taught.fingerprint
    assert len(list(output.glob("attention/*.npy"))) == len(taught.all_clips)


def test_a_speaker_whom_the_teacher_lacks_must_be_named(features, tmp_path):
    ann, bob = features.speakers
    renamed = shutil.copytree(features.path, tmp_path / "renamed")
    replace(features, path=renamed, speakers=(ann, replace(bob, name="rob"))).save()
    with pytest.raises(SystemExit, match=r"no speaker 'rob'.*--speaker.*Did you mean 'bob'"):
        extract(voice_folder(), renamed, tmp_path / "out")
    followed = extract(voice_folder(), renamed, tmp_path / "out", "--speaker", "bob")
    known = extract(voice_folder(), features.path, tmp_path / "known")
    assert [clip.keys for clip in followed.all_clips] == [clip.keys for clip in known.all_clips]


def test_mistakes_are_named_and_cost_nothing(features, tmp_path, capsys):
    other = prepared_store(tmp_path / "other", clips=1, mel=MelSettings(high_hz=7600.0)).path
    mistakes = {
        "Did you mean 'durations'": (features.path, tmp_path / "out", "--write", "duration"),
        "no speaker 'bobb'": (features.path, tmp_path / "out", "--speaker", "bobb"),
        "only a Tacotron attends": (features.path, tmp_path / "out", "--write", "attention"),
        "comes from the teacher": (features.path, tmp_path / "out", "--hparams", "mel.bands=8"),
        "mel.high_hz=7600.0, and the teacher 8000.0": (other, tmp_path / "out"),
        "Give --output a new folder": (other, features.path),
    }
    for cause, arguments in mistakes.items():
        with pytest.raises(SystemExit) as failure:
            extract(voice_folder(), *arguments)
        assert cause in f"{failure.value.code} {capsys.readouterr().err}"
    assert FeatureStore.open(features.path).fingerprint == features.fingerprint


@pytest.mark.slow
def test_it_repeats_in_another_process_and_at_another_batch_size(features, taught, tmp_path):
    voice = folder_of("tacotron2_with_print")
    command = [sys.executable, "-c", "from tacotron_tf.cli.main import main; main()", "extract"]
    flags = ["--voice", voice, "--input", features.path, "--batch_size", "3"]
    subprocess.run([*command, *flags, "--output", tmp_path / "again"], check=True)
    assert FeatureStore.open(tmp_path / "again").fingerprint == taught.fingerprint
    alone = extract(voice, features.path, tmp_path / "alone", "--batch_size", 1)
    for one, other in zip(alone.all_clips, taught.all_clips, strict=True):
        np.testing.assert_allclose(
            alone.read(one, "teacher_mel"), taught.read(other, "teacher_mel"), atol=1e-3
        )


@pytest.mark.slow
def test_a_corpus_is_prepared_for_its_teacher(features, tmp_path):
    store = extract(folder_of("lpc"), features.path.parent / "corpus", tmp_path / "out")
    assert store.mel.sample_rate == 16000
    assert "teacher_mel" not in store.streams
    for clip in store.all_clips:
        assert store.read(clip, "durations").sum() == len(store.read(clip, "lpc"))


@pytest.mark.slow
def test_fastpitch_trains_on_the_output(taught, tmp_path):
    flags = ["--input", taught.path, "--run_dir", tmp_path / "run", "--vocoder", "none"]
    small = ["--hparams", "acoustic.width=16,data.batch_size=2", "--sample_interval", 0]
    main(["train", *map(str, (*flags, *small, "--max_steps", 2))])
    assert read_voice(tmp_path / "run").spec.symbols == taught.symbols
