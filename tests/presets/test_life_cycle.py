"""Every preset, at a tiny size and through the commands, from recordings to a SavedModel."""

import shutil
from unittest import mock

import keras
import numpy as np
import pytest
import soundfile
import tensorflow as tf
import yaml

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.presets import presets
from tacotron_tf.training import trainer as engine
from tacotron_tf.training.distribute import cluster
from tacotron_tf.training.settings import OptimizerSettings
from tacotron_tf.training.step.train_step import TrainStep
from tacotron_tf.training.task import Loss, Outcome
from tacotron_tf.voice.reference import read_reference
from tacotron_tf.voice.runtimes.keras_runtime import load_encoder
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams
from tacotron_tf.workflows.train.recipe import VoiceRecipe
from tests.audio_files import read_audio
from tests.gpu import without_gpu_kernel
from tests.presets.conftest import STAGE_STEPS, tiny
from tests.training import toy

pytestmark = pytest.mark.slow

TEXT = "The cat."
# Once shrunk, these have the networks and losses of another preset, with other numbers. That one
# is polished and exported for them: fastpitch_small, fastpitch_tune, hifigan_v1 or tacotron_lpc.
VARIANTS = (
    *("fastpitch_base", "fastpitch_transfer", "fastpitch_small_tune"),
    *("hifigan_v2", "tacotron_lpc_small"),
)


@pytest.fixture
def built_once(monkeypatch):
    """A second `train` gets the first one's graphs, and its variables as it left them.

    So whatever a checkpoint fails to put back is stale, and changes the result.
    """
    made = {}

    def once(make, key=lambda *_: None):
        def cached(*arguments):
            if (name := (make, key(*arguments))) not in made:
                made[name] = make(*arguments)
            return made[name]

        return cached

    def build(recipe):
        stages, recipe.networks = first_build(recipe)
        return stages

    real_build = VoiceRecipe.build
    first_build = once(lambda recipe: (real_build(recipe), recipe.networks))
    monkeypatch.setattr(VoiceRecipe, "build", build)
    # Seeding again would empty TensorFlow's cache of kernels.
    monkeypatch.setattr(keras.utils, "set_random_seed", once(keras.utils.set_random_seed))
    monkeypatch.setattr(cluster, "Cluster", once(cluster.Cluster))
    monkeypatch.setattr(engine, "EMA", once(engine.EMA, lambda network, _: id(network)))
    monkeypatch.setattr(engine, "Validation", once(engine.Validation, lambda task, _: id(task)))
    for name in ("Batches", "TrainStep"):
        monkeypatch.setattr(engine, name, once(getattr(engine, name), lambda stage, *_: stage.name))
    return made


def trainer(settings, corpus, folder):
    """A function that trains these settings on two replicas, in the run folder that it is given."""
    (model := folder / "model.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    store = prepare([corpus], corpus.with_name("features"), load_hparams(str(model)), workers=1)
    flags = {"input": store.path, "model": model, "devices": "cpu", "replicas": 2}
    return lambda run, **more: command("train", run_dir=run, **flags, **more)


def command(name, **flags):
    main([name, *(f"--{flag}={value}" for flag, value in flags.items())])


def spoiling_the_second_step():
    steps, real = [], TrainStep.__call__

    def step(self, plan):
        results, ((_, inputs),) = real(self, plan), plan
        steps.append(bool(inputs.apply))
        if inputs.apply and sum(steps) == 2:
            weight = self.stage.task.networks[min(self.stage.roles)].trainable_weights[0]
            weight.assign(np.full(weight.shape, np.nan, np.float32))
        return results

    return mock.patch.object(TrainStep, "__call__", step)


@pytest.mark.parametrize("preset", presets())
def test_it_trains_rolls_back_resumes_is_used_and_exports(preset, corpus, tmp_path, built_once):
    settings, run, resumed = tiny(preset), tmp_path / "run", tmp_path / "resumed"
    if preset in VARIANTS and settings["stages"].pop("polish", None):
        settings["training"]["max_steps"] -= STAGE_STEPS
    train = trainer(settings, corpus, tmp_path)
    with spoiling_the_second_step():
        train(run)
    assert [row["restored_step"] for row in toy.records(run, event="rollback")] == [1]
    assert_every_stage_learnt(run, settings)

    shutil.copytree(run, resumed)
    train(resumed, restore_step=2)
    assert [row["step"] for row in toy.records(resumed, event="resume")] == [2]
    toy.assert_identical(toy.tensors(resumed), toy.tensors(run))
    toy.assert_identical(read_voice(resumed).weights, read_voice(run).weights)

    for stage in settings["stages"]:  # As it would run with training.xla=false.
        assert without_gpu_kernel(built_once[TrainStep, stage].graph.graph) == set()
    if preset in VARIANTS:
        return

    command("export", voice=run, format="savedmodel", output=tmp_path / "model")
    model = tf.saved_model.load(tmp_path / "model" / "1")
    role = next(iter(read_voice(run).spec.networks))
    if role == "acoustic":
        assert_speaks(run, model)
    elif role == "vocoder":
        assert_vocodes(run, model, tmp_path)
    else:
        assert_embeds(run, model, corpus.with_name("0.wav"))


@pytest.mark.parametrize("precision", ["mixed_float16", "mixed_bfloat16"])
def test_tacotron_2_trains_in_mixed_precision(precision, corpus, tmp_path):
    settings = tiny("tacotron2", **{"training.precision": precision, "training.max_steps": 10})
    del settings["stages"]["vocoder"]
    trainer(settings, corpus, tmp_path)(tmp_path / "run", vocoder="none")
    assert not toy.records(tmp_path / "run", event="rollback")
    assert_every_stage_learnt(tmp_path / "run", settings, steps=10)
    assert Voice.load(tmp_path / "run").synthesize(TEXT).audio.any()


def assert_every_stage_learnt(run, settings, steps=STAGE_STEPS):
    for index, stage in enumerate(settings["stages"]):
        assert np.isfinite(toy.records(run, stage=stage, split="train")[-1]["loss"])
        before, after = (toy.tensors(run, step * steps) for step in (index, index + 1))
        variables = [name for name in after if name.startswith(("acoustic", "vocoder", "encoder"))]
        weights = [name for name in variables if "/moving_" not in name]
        assert any(moved_beyond_decay(before[name], after[name], steps) for name in weights), stage
        assert all(
            row["gradient_norm"] != 0 for row in toy.records(run, stage=stage, split="train")
        )


def moved_beyond_decay(before, after, steps):
    """Weight decay alone multiplies a whole tensor by one number, to within rounding."""
    before, after = np.float64(before), np.float64(after)
    factor = np.vdot(before, after) / np.vdot(before, before) if before.any() else 1.0
    return (np.abs(after - factor * before) > 1e-6 * steps * np.abs(before)).any()


class Deaf(toy.Regression):
    def fit(self, batch, step):
        error = super().fit(batch, step).losses["error"]
        return Outcome({"error": Loss(0 * error.total, error.count)})


def test_weight_decay_alone_does_not_count_as_learning(tmp_path):
    optimizer = OptimizerSettings(learning_rate=0.02, weight_decay=0.5)
    toy.train(tmp_path, STAGE_STEPS, tasks=(Deaf,), optimizer=optimizer)
    before, after = (toy.tensors(tmp_path, step)["acoustic/stack/0/kernel"] for step in (0, 3))
    assert (before != after).all() and not moved_beyond_decay(before, after, STAGE_STEPS)
    with pytest.raises(AssertionError, match="deaf"):
        assert_every_stage_learnt(tmp_path, {"stages": ["deaf"]})


def assert_speaks(run, model):
    speech = Voice.load(run).synthesize(TEXT)
    assert speech.audio.any()
    ids = read_voice(run).spec.symbols.ids([symbol for symbol, _ in speech.symbols])
    signature = model.signatures["symbols_to_audio"]
    shapes = signature.structured_input_signature[1]
    zeros = {n: tf.zeros([size or 1 for size in s.shape], s.dtype) for n, s in shapes.items()}
    audio = signature(**zeros | {"symbols": [ids], "pace": [1.0]})["audio"][0]
    np.testing.assert_allclose(audio, speech.audio, atol=1e-3)


def assert_vocodes(run, model, folder):
    mel = np.random.default_rng(0).uniform(-8, -2, (1, 4, 80)).astype(np.float32)
    np.save(folder / "mel.npy", mel)
    command("vocode", vocoder=run, input=folder / "mel.npy", output=folder / "again.wav")
    audio = model.signatures["serving_default"](mel=mel, frames=[4], seed=[0])["audio"][0]
    assert np.any(audio)
    np.testing.assert_allclose(audio, soundfile.read(folder / "again.wav")[0], atol=1e-3)


def assert_embeds(run, model, clip):
    mel = read_voice(run).spec.mel
    expected = load_encoder(read_voice(run))(read_reference(clip, mel))
    audio = read_audio(clip, mel.sample_rate)[None]
    embedding = model.signatures["serving_default"](audio=audio)["embedding"][0]
    assert np.dot(embedding, expected) > 0.98
