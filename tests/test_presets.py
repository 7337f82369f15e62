"""Every preset, at a tiny size and through the commands, from recordings to a SavedModel.

Nearly all the time would go into making graphs, so each is made once, and is not optimised.
"""

import gc
import shutil
from dataclasses import replace
from pathlib import Path
from unittest import mock

import keras
import numpy as np
import pytest
import soundfile
import tensorflow as tf
import yaml

from tacotron_tf import Voice
from tacotron_tf.cli.main import main
from tacotron_tf.config import apply_overrides, from_dict, to_dict
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.presets import presets
from tacotron_tf.training import trainer as engine
from tacotron_tf.training.batches import Batches
from tacotron_tf.training.distribute import cluster
from tacotron_tf.training.settings import OptimizerSettings
from tacotron_tf.training.state import RunState, StageState
from tacotron_tf.training.step.train_step import TrainStep
from tacotron_tf.training.task import Loss, Outcome, Step
from tacotron_tf.voice.reference import read_reference
from tacotron_tf.voice.runtimes.keras_runtime import load_encoder
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import Hparams, load_hparams
from tacotron_tf.workflows.train.recipe import VoiceRecipe
from tacotron_tf.workflows.train.sources import Sources
from tests.audio_files import read_audio
from tests.corpora import RATE, sentence, speak
from tests.gpu import launches, without_gpu_kernel
from tests.training import toy
from tests.voices import shrunk

pytestmark = pytest.mark.slow

STAGE_STEPS = 3
# The others' stage for the default vocoder repeats one of these, and is left out.
WITH_VOCODER = ("fastpitch_small", "tacotron2")
# One of each family and recipe. The rest differ from one of these in sizes alone.
FOR_A_GPU = [
    *("fastpitch", "fastpitch_small"),
    *("tacotron", "tacotron_small", "tacotron_lpc", "tacotron_print", "tacotron_style"),
    *("tacotron2", "tacotron2_small", "hifigan_v1", "hifigan_v3", "waveglow", "wavenet"),
    "universal_vocoder",
    *("speaker_encoder", "speaker_encoder_lstm"),
]
TEXT = "The cat."
PITCHES = {"ann": 210.0, "bob": 115.0, "cyd": 160.0, "dee": 250.0}
QUICK = {
    "corpus.skip_mismatched": False,
    "corpus.validation_share": 0.1,
    "training.max_epochs": None,
    "training.max_minutes": None,
    "training.checkpoint_interval": 1,
    "training.keep_checkpoints": 20,
    "training.log_interval": 1,
    "training.sample_interval": 0,
    "training.summary_interval": 0,
    "training.recovery.healthy_after_steps": 0,
}


@pytest.fixture(autouse=True)
def cheap_graphs():
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    gc.disable()  # Tracing makes millions of objects, which it would sweep again and again.
    yield
    gc.enable()
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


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


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("presets"), []
    for index, (name, pitch) in enumerate([*PITCHES.items()] * 4):
        text = " ".join(sentence(index).split()[1:3]) + "."
        audio = speak(text, pitch, seed=index, silence=0.12).audio
        soundfile.write(folder / f"{index}.wav", audio, RATE)
        rows.append(f"{index}.wav|{name}|{text}\n")
    (folder / "list.txt").write_text("".join(rows))
    return folder / "list.txt"


def tiny(preset, **changes):
    """The preset as plain data, with its recipe whole and only its sizes and budget cut."""
    settings = shrunk(to_dict(load_hparams(preset)))
    if settings["acoustic"] and preset not in WITH_VOCODER:
        settings["stages"].pop("vocoder", None)
    for stage in settings["stages"].values():
        stage["share"] = 1
    budget = {"training.max_steps": STAGE_STEPS * len(settings["stages"])}
    return apply_overrides(settings, QUICK | budget | changes)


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

    command("export", voice=run, format="savedmodel", output=tmp_path / "model")
    model = tf.saved_model.load(tmp_path / "model" / "1")
    role = next(iter(read_voice(run).spec.networks))
    if role == "acoustic":
        assert_speaks(run, model)
    elif role == "vocoder":
        assert_vocodes(run, model, tmp_path)
    else:
        assert_embeds(run, model, corpus.with_name("0.wav"))


@pytest.mark.parametrize("preset", FOR_A_GPU)
def test_on_a_gpu_a_step_is_one_program_that_agrees_with_the_plain_step(
    preset, corpus, monkeypatch
):
    hparams = from_dict(Hparams, tiny(preset, **{"training.histogram_interval": 1}))
    store = prepare([corpus], corpus.with_name("features"), hparams, workers=1)
    keras.utils.set_random_seed(0)
    one = cluster.Cluster("cpu")
    stages = VoiceRecipe(hparams, store, Path(), Sources()).build()
    # XLA has random generators of its own. Any sooner, this would make all weights equal too.
    monkeypatch.setattr(tf.nn.experimental, "stateless_dropout", lambda x, *_: x)
    monkeypatch.setattr(tf.random, "stateless_normal", lambda shape, *_, **__: tf.zeros(shape))
    uniform = without_randomness(tf.random.stateless_uniform)
    monkeypatch.setattr(tf.random, "stateless_uniform", uniform)
    for stage in stages:
        state, results = RunState({stage.name: StageState()}), []
        batches = Batches(stage, replace(hparams.training, xla=True), one)
        shards, *others = batches.largest()
        assert len(others) < 4
        for xla in (False, True):
            step = TrainStep(stage, replace(hparams.training, xla=xla), {}, one, batches.feeder)
            results.append(step.dry_run(shards, step.inputs(state, 0.5)).values())
        programs, around = launches(step.graph.graph)
        assert programs == 1 and around <= 50
        for plain, compiled in zip(*results, strict=True):
            assert compiled.losses.means == pytest.approx(plain.losses.means, rel=1e-3, abs=1e-5)
            gaps = [compiled.gradients[name] - each for name, each in plain.gradients.items()]
            assert tf.linalg.global_norm(gaps) <= 0.01 * plain.gradient_norm
            assert plain.gradient_norm > 1e-3


@pytest.mark.parametrize("preset", FOR_A_GPU)
def test_its_losses_can_be_computed_in_bfloat16(preset, corpus):
    hparams = from_dict(Hparams, tiny(preset))
    store = prepare([corpus], corpus.with_name("features"), hparams, workers=1)
    with (one := cluster.Cluster("cpu")).scope("mixed_bfloat16"):
        *_, stage = VoiceRecipe(hparams, store, Path(), Sources()).build()

    def losses(batch):
        found = []
        for update in stage.task.updates:
            outcome = update.compute(batch, Step(tf.constant([0, 1]), tf.constant(0.5), True))
            batch, found = {**batch, **outcome.aux}, [*found, *outcome.losses.values()]
        return [loss.total for loss in found]

    spec = Batches(stage, hparams.training, one).feeder.spec
    totals = tf.function(losses, autograph=False).get_concrete_function(spec).outputs
    assert {total.dtype for total in totals} == {tf.float32}
    if model := stage.task.networks.get("acoustic"):  # As the run's samples are spoken.
        speak = tf.function(model.infer, autograph=False)
        outputs = speak.get_concrete_function(model.example_inputs()).structured_outputs
        assert {outputs[name].dtype for name in model.streams} == {tf.float32}


def without_randomness(uniform):
    def middle(shape, seed, minval=0, maxval=None, dtype=tf.float32, **options):
        if dtype != tf.float32:
            return uniform(shape, seed, minval, maxval, dtype, **options)
        return tf.fill(shape, minval + 0.4 * ((1.0 if maxval is None else maxval) - minval))

    return middle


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


def test_an_operation_without_a_gpu_kernel_is_found_within_a_loop():
    def body(x):
        return x + tf.numpy_function(np.abs, [x], tf.int8) + tf.math.cumprod(x)

    loop = tf.function(lambda x: tf.map_fn(body, x), autograph=False)
    graph = loop.get_concrete_function(tf.TensorSpec([None, 2], tf.int8)).graph
    assert {"PyFunc()", "Cumprod(int32, int8)"} <= without_gpu_kernel(graph)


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
