"""Other toolkits' features, saved as their scripts save them."""

import json
import math

import numpy as np
import pytest

from tacotron_tf.audio.lpc import lpc_features
from tacotron_tf.audio.mel import log_linear, log_mel
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.features.imported import KEITHITO
from tacotron_tf.corpus.features.teacher_outputs import average_pitch
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.errors import CorpusError
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams
from tests import pytorch_files
from tests.corpora import sentence, speak, write_corpus

CLIPS = 4


def run(*inputs, model="fastpitch_small", overrides=None, **options):
    output = inputs[0].parent.parent / "features"
    return prepare(inputs, output, load_hparams(model, overrides), ReadingOptions(**options))


def skipped(store):
    return json.loads((store.path / "report.json").read_text(encoding="utf-8"))["skipped"]


def audio(index, mel):
    return speak(sentence(index), seed=index, rate=mel.sample_rate, silence=0.1).audio


def write_keithito(folder, mel=KEITHITO):
    folder.mkdir(parents=True)
    rows = []
    for index in range(CLIPS):
        for name, analyse in (("spec", log_linear), ("mel", log_mel)):
            decibels = 20 * analyse(audio(index, mel), mel) / math.log(10) - 20
            np.save(folder / f"lj-{name}-{index}.npy", np.clip((decibels + 100) / 100, 0, 1))
        rows.append(f"lj-spec-{index}.npy|lj-mel-{index}.npy|{len(decibels)}|{sentence(index)}\n")
    (folder / "train.txt").write_text("".join(rows))
    return folder / "train.txt"


def write_nvidia(root, *kinds):
    """Gives the list, which lies apart from the arrays, and each clip's arrays."""
    rows, clips, random = [], [], np.random.default_rng(0)
    for index in range(CLIPS):
        mel, text = log_mel(samples := audio(index, MelSettings()), MelSettings()), sentence(index)
        durations = random.multinomial(len(mel), np.full(len(text), 1 / len(text)))
        clip = {
            "mels": np.ascontiguousarray(mel.T),
            "pitch": track_pitch(samples, MelSettings())[None],
            "durations": durations,
            "pitch_char": (random.normal(size=len(text)) * (durations > 2)).astype("f"),
        }
        for kind in kinds:
            (root / kind).mkdir(parents=True, exist_ok=True)
            pytorch_files.save(root / kind / f"LJ{index}.pt", clip[kind])
        rows.append("|".join([*(f"{kind}/LJ{index}.pt" for kind in kinds), text]) + "\n")
        clips.append(clip)
    (root.parent / "lists").mkdir()
    (root.parent / "lists" / "train.txt").write_text("".join(rows))
    return root.parent / "lists" / "train.txt", clips


@pytest.fixture
def keithito(tmp_path):
    return write_keithito(tmp_path / "training")


def assert_same_pitch(f0, true):
    assert np.mean(np.abs(f0[true > 0] / true[true > 0] - 1) < 0.03) > 0.85
    assert np.mean(f0[true == 0] > 0) < 0.25


def test_keithitos_arrays_become_the_streams_that_the_recordings_would_give(keithito):
    store = run(keithito, model="tacotron")
    assert store.mel == KEITHITO
    assert len(store.all_clips) == CLIPS
    for index, clip in enumerate(store.all_clips):
        samples = audio(index, KEITHITO)
        for name, analyse in (("linear", log_linear), ("mel", log_mel)):
            true = np.clip(analyse(samples, KEITHITO), math.log(1e-4), math.log(10))
            np.testing.assert_allclose(store.read(clip, name), true, atol=5e-3)
        assert store.read(clip, "durations").sum() == clip.frames == len(true)
        assert_same_pitch(store.read(clip, "f0"), track_pitch(samples, KEITHITO))
    assert run(keithito, model="tacotron").fingerprint == store.fingerprint


def test_arrays_keep_their_own_recipe_under_another_preset(keithito):
    assert run(keithito).mel == KEITHITO


def test_unusual_arrays_ask_for_their_settings(tmp_path):
    listed = write_keithito(tmp_path / "training", MelSettings(bands=40))
    with pytest.raises(CorpusError, match=r"mel\.bands=40, mel\.fft_size=1024"):
        run(listed, model="tacotron")
    assert len(run(listed, overrides={"mel.bands": 40}).all_clips) == CLIPS


def test_each_bad_array_costs_one_clip(keithito):
    folder = keithito.parent
    good = np.load(folder / "lj-mel-0.npy")
    faults = {
        "spans": 8 * good - 4,
        "shape": good[:-1],
        "not finite": good * np.nan,
        "not a NumPy array": np.array([{}], object),
    }
    with keithito.open("a") as file:
        for index, values in enumerate(faults.values()):
            np.save(folder / f"bad{index}.npy", values)
            file.write(f"bad{index}.npy|lj-spec-0.npy|9|The cat.\n")
        file.write("lj-spec-0.npy|gone.npy|9|The cat.\nlj-spec-0.npy|The cat.\n")
    store = run(keithito)
    assert len(store.all_clips) == CLIPS
    for finding, cause in zip(skipped(store), [*faults, "gone.npy", "4 columns"], strict=True):
        assert cause in finding["reason"]


@pytest.mark.parametrize(
    ("name", "encoding", "speaker", "label"),
    [("train.txt", "utf-8", "vctk-3", ""), ("train-pos.txt", "utf-16", "vctk", "3")],
)
def test_the_forks_fifth_column(lay_out, read, name, encoding, speaker, label):
    row = "s.npy|m.npy|90|Hello there.|3\r\n".encode(encoding)
    (entry,), _ = read(lay_out({name: row, "s.npy": "", "m.npy": ""}, "vctk"))
    assert (entry.text, entry.speaker, entry.label) == ("Hello there.", speaker, label)


@pytest.mark.parametrize(
    "row",
    [
        "s.npy|m.npy|152.0|Well, yes.",
        "s.npy\tm.npy\t1.52E+02\tWell, yes.",
        's.npy,m.npy,152,"Well, yes."',
        '"s.npy"|"m.npy"|"152"|"Well, yes."',
    ],
)
def test_a_list_that_has_been_through_a_spreadsheet(lay_out, read, row):
    (entry,), _ = read(lay_out({"train.txt": row, "s.npy": "", "m.npy": ""}))
    assert (entry.text, entry.arrays.toolkit, len(entry.arrays.paths)) == (
        "Well, yes.",
        "keithito",
        2,
    )


def test_lpc_features_train_without_their_recordings(tmp_path):
    folder, mel, rows = tmp_path / "training", MelSettings(16000, hop_size=160), []
    folder.mkdir()
    for index in range(CLIPS):
        np.save(folder / f"{index}.npy", features := lpc_features(audio(index, mel), mel))
        rows.append(f"{index}.npy|{len(features)}|{sentence(index)}\n")
    (folder / "train.txt").write_text("".join(rows))
    store = run(folder / "train.txt")
    clip = store.all_clips[-1]
    np.testing.assert_array_equal(store.read(clip, "lpc"), features)
    assert store.read(clip, "durations").sum() == len(store.read(clip, "mel")) == len(features)
    assert store.speakers[0].pitch_mean == pytest.approx(210, rel=0.15)
    with pytest.raises(CorpusError, match="needs 'linear'"):
        run(folder / "train.txt", model="tacotron")


def test_fastpitchs_first_lists_keep_their_durations_and_standardised_pitch(tmp_path):
    root = tmp_path / "LJSpeech"
    listed, clips = write_nvidia(root, "mels", "durations", "pitch_char")
    with pytest.raises(CorpusError, match="--pitch_statistics"):
        run(listed, root=root)
    (root / "pitch_char_stats__train.json").write_text('{"mean": 218.5, "std": 40.25}')
    (listed.parent / "val.txt").write_text(listed.read_text().splitlines()[2])
    store = run(listed, root=root, validation=listed.parent / "val.txt")

    assert [clip.id for clip in store.clips("val")] == ["LJ2"]
    (speaker,) = store.speakers
    for clip, saved in zip(store.all_clips, clips, strict=True):
        np.testing.assert_array_equal(store.read(clip, "mel"), saved["mels"].T)
        np.testing.assert_array_equal(store.read(clip, "durations"), saved["durations"])
        hz = average_pitch(store.read(clip, "f0"), saved["durations"])
        standardised = (hz - speaker.pitch_mean) / speaker.pitch_std * (hz > 0)
        np.testing.assert_allclose(standardised, saved["pitch_char"], atol=1e-4)


@pytest.mark.parametrize("kinds", [("mels", "pitch"), ("mels",)])
def test_nvidias_mels_are_aligned_and_their_pitch_is_kept_or_found(tmp_path, kinds):
    listed, clips = write_nvidia(tmp_path / "LJSpeech", *kinds)
    store = run(listed, root=tmp_path / "LJSpeech", overrides={"text.nvidia.version": 1.1})
    for clip, saved in zip(store.all_clips, clips, strict=True):
        assert store.read(clip, "durations").sum() == saved["mels"].shape[1]
        assert_same_pitch(store.read(clip, "f0"), saved["pitch"][0])


def test_arrays_that_lie_elsewhere_name_the_flag(tmp_path):
    with pytest.raises(CorpusError, match="--corpus_root"):
        run(write_nvidia(tmp_path / "LJSpeech", "mels")[0])


def test_arrays_and_recordings_are_not_mixed(keithito, tmp_path):
    with pytest.raises(CorpusError, match="only with arrays of the same kind"):
        run(keithito, write_corpus(tmp_path / "corpus", 1))
