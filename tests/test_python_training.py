"""`tacotron_tf.prepare` and `tacotron_tf.train`, and what a run does when its corpus changes."""

import logging
import shutil
import signal

import keras
import numpy as np
import pytest

import tacotron_tf
from tacotron_tf import SettingsError, TrainingError
from tacotron_tf.corpus import builder
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.models import FastPitch
from tests.corpora import write_corpus
from tests.damage import contents
from tests.training import toy

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

SMALL = [
    {"acoustic": {"width": 8, "encoder.blocks": 1, "decoder.blocks": 1}},
    "stages={acoustic: {task: {name: fastpitch}}},vocoder=null",
]
FLAGS = {"model": "fastpitch_small", "hparams": SMALL, "sample_interval": 0}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus") / "ann")


@pytest.fixture(scope="module")
def finished(corpus, tmp_path_factory):
    losses = []
    callback = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda _, logs: losses.append(logs["loss"])
    )
    folder = tmp_path_factory.mktemp("runs") / "mine"
    run = tacotron_tf.train(corpus, folder, max_steps=3, callbacks=[callback], **FLAGS)
    return run, losses


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished[0].folder, tmp_path / "run")


def test_train_calls_back_and_gives_the_voice(finished):
    run, losses = finished
    assert (run.step, run.finished, len(losses)) == (3, True, 3)
    assert run.voice.synthesize("Hello.").audio.any()


def test_prepare_shows_progress_and_opens_what_is_prepared(corpus, tmp_path, capsys):
    logging.getLogger("tacotron_tf").setLevel(logging.NOTSET)
    features = tacotron_tf.prepare(corpus, tmp_path / "features", workers=1)
    assert "The full report is" in capsys.readouterr().err
    assert not logging.getLogger("tacotron_tf").handlers
    again = tacotron_tf.prepare(str(tmp_path / "features"))
    assert again.fingerprint == features.fingerprint
    assert next(iter(again.dataset("train", batch_size=2)))["mel"].shape[::2] == (2, 80)
    with pytest.raises(SettingsError, match=r"prepared with mel\.bands=80"):
        tacotron_tf.prepare(features, hparams="mel.bands=64")


@pytest.mark.slow
def test_ctrl_c_saves_and_is_raised_and_a_keras_optimiser_goes_on(finished, tmp_path):
    features = tacotron_tf.prepare(finished[0].folder / "features")
    options = FLAGS | {"max_steps": 3, "optimizer": keras.optimizers.Lion(1e-4)}
    press = keras.callbacks.LambdaCallback(
        on_train_begin=lambda _: signal.raise_signal(signal.SIGINT)
    )
    with pytest.raises(KeyboardInterrupt):
        tacotron_tf.train(features, tmp_path, callbacks=[press], **options)
    assert toy.saved(tmp_path)[-1] == 1
    assert tacotron_tf.train(features, tmp_path, **options).finished
    assert toy.tensors(tmp_path)["optimizer/acoustic/acoustic/Lion/0"] == 3


def test_a_misspelt_keyword_is_named(corpus, tmp_path):
    with pytest.raises(SettingsError, match="Did you mean 'max_steps'"):
        tacotron_tf.train(corpus, tmp_path / "run", max_step=1)
    assert not (tmp_path / "run").exists()


def test_a_renamed_corpus_resumes_under_the_speakers_old_name(corpus, run, tmp_path):
    renamed = shutil.copytree(corpus, tmp_path / "take two")
    manifest = (run / "features" / "features.jsonl").read_bytes()
    (run / "checkpoints" / "features.jsonl").unlink()  # The first release kept none there.
    assert tacotron_tf.train(renamed, run).step == 3
    assert (run / "features" / "features.jsonl").read_bytes() == manifest
    assert toy.records(run, event="resume")


@pytest.mark.slow
def test_a_corrected_reading_of_the_same_text_does_not_block_the_run(corpus, run, monkeypatch):
    def read_otherwise(entries, text, findings, real=builder.transcribe):
        *clips, rejected = real(entries, text, findings)
        clips[0].symbols = clips[0].symbols[1:]
        findings.skip(rejected.entry, "mismatched", "It no longer aligns.", seconds=1.0)
        return clips

    known = tacotron_tf.prepare(run / "features")
    monkeypatch.setattr(builder, "transcribe", read_otherwise)
    assert tacotron_tf.train(corpus, run, max_steps=4).finished
    assert tacotron_tf.prepare(run / "features").fingerprint == known.fingerprint
    assert "keeps its reading" in (run / "train.log").read_text()


@pytest.mark.slow
def test_keras_own_callbacks_follow_a_voice_through_its_stages(finished, tmp_path):
    callbacks = [
        keras.callbacks.EarlyStopping(patience=9, restore_best_weights=True),
        keras.callbacks.ReduceLROnPlateau(),
        keras.callbacks.ModelCheckpoint(tmp_path / "{epoch}.keras"),
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
        keras.callbacks.TensorBoard(tmp_path / "board"),
        keras.callbacks.TerminateOnNaN(),
        history := keras.callbacks.History(),
    ]
    hparams = [SMALL[0], "vocoder.width=8,stages.polish.share=1.0e-9"]
    flags = {"hparams": hparams, "max_steps": 3, "sample_interval": 0, "callbacks": callbacks}
    assert tacotron_tf.train(finished[0].folder / "features", tmp_path / "run", **flags).finished
    assert len(history.history["val_loss"]) == 2
    saved = [keras.saving.load_model(tmp_path / f"{epoch}.keras") for epoch in (1, 2)]
    assert [type(model).__name__ for model in saved] == ["FastPitch", "SourceFilter"]


@pytest.mark.slow
def test_prepare_takes_nothing_from_a_run_that_trains_on_the_store(corpus, tmp_path):
    features, run = tmp_path / "features", tmp_path / "run"

    def prepare(level_db):
        return tacotron_tf.prepare(corpus, features, hparams={"corpus.level_db": level_db})

    first = prepare(-24)
    meanwhile = keras.callbacks.LambdaCallback(on_train_begin=lambda _: prepare(-30))
    assert tacotron_tf.train(features, run, max_steps=2, callbacks=[meanwhile], **FLAGS).finished
    assert prepare(-27).fingerprint != first.fingerprint
    assert tacotron_tf.train(features, run, max_steps=3).step == 3
    assert "goes on with the clips that it began on" in (run / "train.log").read_text()


def reword(lines):
    return [lines[0].replace(".", "!"), *lines[1:]]


@pytest.mark.parametrize(
    ("change", "difference"),
    [(reword, r"the transcript of clip \S+ has changed"), (lambda rows: rows[1:], "is gone")],
)
def test_another_corpus_is_named_and_refused_before_the_features_change(
    corpus, run, tmp_path, change, difference
):
    other = shutil.copytree(corpus, tmp_path / "ann")
    rows = (other / "metadata.csv").read_text().splitlines()
    (other / "metadata.csv").write_text("\n".join(change(rows)))
    before = contents(run)
    with pytest.raises(TrainingError, match=f"another corpus: .*{difference}"):
        tacotron_tf.train(other, run)
    assert contents(run) | {"train.log": b""} == before | {"train.log": b""}


@pytest.mark.parametrize("as_file", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_model_trains_from_its_own_weights_and_keeps_frozen_layers(corpus, as_file, tmp_path):
    features = tacotron_tf.prepare(corpus, tmp_path / "features")
    model = FastPitch.from_preset("fastpitch_small", features, {"acoustic.width": 32})
    model.encoder.trainable = as_file
    before = model.to_voice().weights
    model.save(tmp_path / "model.keras")
    run = tacotron_tf.train(
        features,
        tmp_path / "run",
        model=tmp_path / "model.keras" if as_file else model,
        hparams={"stages.polish": None, "optimizer.name": "adam"},
        max_steps=1,
        sample_interval=0,
    )
    after = read_voice(run.folder).weights
    steps = {name: np.abs(after[name] - value).max() for name, value in before.items()}
    assert 0 < max(steps.values()) < 0.01
    assert any(step for name, step in steps.items() if "/encoder/" in name) == as_file
    for name, value in model.to_voice().weights.items():
        np.testing.assert_array_equal(value, (before if as_file else after)[name])
