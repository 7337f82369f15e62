"""Two ratios of the published FastPitch's step on a CPU, in processor time.

    python benchmarks/step_parts.py FEATURES

One is the time to trace 16 micro-batches over that for one. The other is the time of a step of four
clips with Winograd's convolutions over that without them.
"""

import sys
import time
from pathlib import Path
from unittest import mock

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.workflows.hparams import load_hparams


def seconds(store: FeatureStore, clips: int, accumulation: int, steps: int) -> tuple[float, float]:
    """To trace the step, and to take it so many times after a first."""
    from tacotron_tf.training.batches import Batches
    from tacotron_tf.training.distribute.cluster import Cluster
    from tacotron_tf.training.state import RunState, StageState
    from tacotron_tf.training.step.train_step import TrainStep
    from tacotron_tf.workflows.train.origin import Sources
    from tacotron_tf.workflows.train.recipe import VoiceRecipe

    hparams = load_hparams(
        "fastpitch", {"data.batch_size": clips, "data.accumulation": accumulation}
    )
    stage, cluster = VoiceRecipe(hparams, store, Path(), Sources()).build()[0], Cluster("cpu")
    batches = Batches(stage, hparams.training, cluster)
    step = TrainStep(stage, hparams.training, {}, cluster, batches)
    (shards,), inputs = batches.largest(), step.inputs(RunState({stage.name: StageState()}), 0.5)
    marks = [time.process_time()]
    _ = step.graph
    marks.append(time.process_time())
    for _ in range(steps and steps + 1):
        step([(shards, inputs)])
        marks.append(time.process_time())
    return marks[1] - marks[0], marks[-1] - marks[-1 - steps]


def main(features: str) -> None:
    load_tensorflow()
    store = FeatureStore.open(features)
    _, with_winograd = seconds(store, 4, 1, steps=2)  # It also warms TensorFlow's own caches.
    with mock.patch("tacotron_tf.layers.winograd.suits", return_value=False):
        _, plain = seconds(store, 4, 1, steps=2)
    print(f"Winograd: {with_winograd / plain:.2f} of the plain step's time")
    one, many = (seconds(store, 16, accumulation, steps=0)[0] for accumulation in (1, 16))
    print(f"Tracing: {one:.1f} s for one micro-batch, and {many / one:.2f} times that for 16")


if __name__ == "__main__":
    main(*sys.argv[1:])
