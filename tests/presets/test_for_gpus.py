"""What a CPU can show of the presets on a GPU: their compiled steps, and half precision."""

from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.config import from_dict
from tacotron_tf.training.batches import Batches
from tacotron_tf.training.distribute import cluster
from tacotron_tf.training.state import RunState, StageState
from tacotron_tf.training.step.train_step import TrainStep
from tacotron_tf.training.task import Step
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import Hparams
from tacotron_tf.workflows.train.origin import Sources
from tacotron_tf.workflows.train.recipe import VoiceRecipe
from tests.gpu import launches, without_gpu_kernel
from tests.presets.conftest import tiny

pytestmark = pytest.mark.slow

# One of each family and recipe. The rest differ from one of these in sizes alone.
FOR_A_GPU = [
    *("fastpitch", "fastpitch_small"),
    *("tacotron", "tacotron_small", "tacotron_lpc", "tacotron_print", "tacotron_style"),
    *("tacotron2", "tacotron2_small", "hifigan_v1", "hifigan_v3", "waveglow", "wavenet"),
    "universal_vocoder",
    *("speaker_encoder", "speaker_encoder_lstm"),
]
# A last stage holds all that the earlier ones compute, so it alone is compiled, but for these.
COMPILED_STAGES = {
    "fastpitch_small": ("vocoder", "polish"),
    "tacotron2": ("acoustic",),  # Its vocoder is fastpitch_small's.
    "tacotron": (),  # tacotron_print holds all of it.
    "hifigan_v3": (),  # So does hifigan_v1, whose blocks have one more convolution.
}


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
        if stage.name not in COMPILED_STAGES.get(preset, [stages[-1].name]):
            continue
        for xla in (False, True):
            step = TrainStep(stage, replace(hparams.training, xla=xla), {}, one, batches)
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


def test_an_operation_without_a_gpu_kernel_is_found_within_a_loop():
    def body(x):
        return x + tf.numpy_function(np.abs, [x], tf.int8) + tf.math.cumprod(x)

    loop = tf.function(lambda x: tf.map_fn(body, x), autograph=False)
    graph = loop.get_concrete_function(tf.TensorSpec([None, 2], tf.int8)).graph
    assert {"PyFunc()", "Cumprod(int32, int8)"} <= without_gpu_kernel(graph)
