"""What the engine adds to a step, beside a bare gradient and beside Keras's own optimiser.

python benchmarks/training_step.py FEATURES [PRESET]
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tacotron_tf.tensorflow_setup import load_tensorflow

load_tensorflow()

import keras  # noqa: E402
import tensorflow as tf  # noqa: E402

from tacotron_tf.corpus.store import FeatureStore  # noqa: E402
from tacotron_tf.training.batches import Batches  # noqa: E402
from tacotron_tf.training.distribute.cluster import Cluster  # noqa: E402
from tacotron_tf.training.state import RunState, StageState  # noqa: E402
from tacotron_tf.training.step import TrainStep  # noqa: E402
from tacotron_tf.training.task import Batch, Step  # noqa: E402
from tacotron_tf.workflows.hparams import DEFAULT_PRESET, load_hparams  # noqa: E402
from tacotron_tf.workflows.train.recipe import VoiceRecipe  # noqa: E402
from tacotron_tf.workflows.train.sources import Sources  # noqa: E402

ROUNDS = 60


def main(features: str, preset: str = DEFAULT_PRESET) -> None:
    cluster = Cluster(replicas=1)
    hparams = load_hparams(preset, {"optimizer.name": "adam", "data.batch_size": 4})
    recipe = VoiceRecipe(hparams, FeatureStore.open(features), Path(), Sources())
    stage = recipe.build()[0]
    update, network = stage.task.updates[0], recipe.networks["acoustic"]
    batches = Batches(stage, recipe.settings, cluster)
    step = TrainStep(stage, recipe.settings, {}, cluster, batches.feeder.spec)
    state = RunState({stage.name: StageState()})
    weights = network.trainable_weights
    optimizer = keras.optimizers.AdamW(1e-4, global_clipnorm=1.0)
    optimizer.build(weights)

    def gradient(batch: Batch) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            losses = update.compute(batch, Step(tf.constant([0, 1]), tf.constant(0.5), True)).losses
            loss = sum(each.weight * each.total / each.count for each in losses.values())
        return tape.gradient(loss, weights, unconnected_gradients="zero")

    def traced(function: Callable[[Batch], Any]) -> Callable[[Batch], Any]:
        return tf.function(function, batches.feeder.spec, autograph=False)

    contenders = {
        "gradient alone": traced(gradient),
        "engine": lambda batch: step([([batch], step.controls(state, 0.5))]),
        "Keras AdamW": traced(lambda batch: optimizer.apply(gradient(batch), weights)),
    }
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in contenders}
    for _, (_, (batch,)) in zip(range(ROUNDS + 1), batches.stream(state), strict=False):
        for name in np.random.permutation(list(contenders)):  # The first to meet a shape pays more.
            wall, processor = time.perf_counter(), time.process_time()
            contenders[name](batch)
            times[name].append((time.perf_counter() - wall, time.process_time() - processor))

    print(
        f"{network.count_params():,} weights in {len(weights)} tensors; medians of {ROUNDS} steps"
    )
    bare = 1000 * np.array(times.pop("gradient alone")[1:])
    print("gradient alone: {:.1f} ms, {:.1f} ms of processor time".format(*np.median(bare, axis=0)))
    for name, rows in times.items():
        added = np.median(1000 * np.array(rows[1:]) - bare, axis=0)
        print("{} adds {:.1f} ms, {:.1f} ms of processor time".format(name, *added))


if __name__ == "__main__":
    main(*sys.argv[1:])
