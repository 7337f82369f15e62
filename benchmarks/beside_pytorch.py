"""Training speed at the published size, beside Coqui's PyTorch model of the same shapes.

    python benchmarks/beside_pytorch.py FEATURES fastpitch|tacotron2 --peer PYTHON

PYTHON is that of an environment with `coqui-tts`. Frames are real ones, not padding, and each
step is timed from loading its clips to the end of its update. Linux only.
"""

import argparse
import itertools
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.tensorflow_setup import load_tensorflow
from tacotron_tf.workflows.hparams import load_hparams

Batches = Sequence[Sequence[int]]

# Coqui's attention head is as wide as the model, so ours is widened to match.
OVERRIDES = {
    "fastpitch": {"acoustic.encoder.head_size": 384, "acoustic.decoder.head_size": 384},
    "tacotron2": {},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("features")
    parser.add_argument("model", choices=OVERRIDES)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--batch_size", type=int, default=8)
    parser.add_argument("--steps", type=int, default=4)
    options = parser.parse_args()

    store = FeatureStore.open(options.features)
    clips = store.clips("train")
    theirs = sorted_batches(clips, options.batch_size, options.steps)
    peer = time_peer(options.peer, options.model, store, theirs)
    peer_speed = speed(clips, theirs, peer["seconds"])
    print(
        f"Coqui: {peer['weights']:,} weights, {peer_speed:.0f} frames/s, {peer['peak_mb']:.0f} MB"
    )

    ours = Ours(store, options.model, options.batch_size)
    for name, batches in ("its own", ours.batches(options.steps)), ("the peer's", theirs):
        own_speed = speed(clips, batches, ours.time(batches))
        print(f"Ours, on {name} batches: {own_speed:.0f} frames/s, {own_speed / peer_speed:.2f}x")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(f"Ours: {ours.network.count_params():,} weights, {peak:.0f} MB")

    ceiling = product_rate() / ours.operations_a_frame(clips)
    print(
        f"Plain matrix products would allow {ceiling:.0f} frames/s. "
        f"Ours reaches {own_speed / ceiling:.0%} of that, and Coqui {peer_speed / ceiling:.0%}."
    )


def sorted_batches(clips: Sequence[Clip], size: int, steps: int) -> Batches:
    """Coqui cuts the corpus in order of length. These span its epoch, after one to warm up."""
    order = np.argsort([clip.frames for clip in clips]).tolist()
    shares = [0.0, *((step + 0.5) / steps for step in range(steps))]
    starts = (int(share * (len(order) // size)) * size for share in shares)
    return [order[start : start + size] for start in starts]


def speed(clips: Sequence[Clip], batches: Batches, seconds: Sequence[float]) -> float:
    return sum(clips[index].frames for batch in batches[1:] for index in batch) / sum(seconds[1:])


def time_peer(python: str, model: str, store: FeatureStore, batches: Batches) -> dict[str, Any]:
    clips = store.clips("train")
    with tempfile.TemporaryDirectory() as folder:
        for index in itertools.chain(*batches):
            streams: Any = {
                name: store.read(clips[index], name) for name in ("mel", "f0", "energy")
            }
            np.savez(Path(folder, f"{index}.npz"), symbols=clips[index].symbols, **streams)
        Path(folder, "batches.json").write_text(json.dumps(batches))
        command = [python, str(Path(__file__).with_name("pytorch_peers.py")), model, folder]
        return json.loads(subprocess.check_output(command).splitlines()[-1])


class Ours:
    def __init__(self, store: FeatureStore, model: str, batch_size: int) -> None:
        load_tensorflow()
        from tacotron_tf.training.batches import Batches as StageBatches
        from tacotron_tf.training.distribute.cluster import Cluster
        from tacotron_tf.training.step.train_step import TrainStep
        from tacotron_tf.workflows.train.origin import Sources
        from tacotron_tf.workflows.train.recipe import VoiceRecipe

        data = {"data.batch_size": batch_size, "data.accumulation": 1}
        recipe = VoiceRecipe(load_hparams(model, OVERRIDES[model] | data), store, Path(), Sources())
        cluster = Cluster(replicas=1)
        self.stage = recipe.build()[0]
        self.network = recipe.networks["acoustic"]
        batches = StageBatches(self.stage, recipe.settings, cluster)
        self.feeder = batches.feeder
        self.step = TrainStep(self.stage, recipe.settings, {}, cluster, batches)

    def batches(self, steps: int) -> Batches:
        picks = self.stage.task.order(self.feeder.examples, self.stage.data, 0).shuffled()
        return [pick.clips for pick in itertools.islice(picks, steps + 1)]

    def time(self, batches: Batches) -> list[float]:
        from tacotron_tf.feeders.sampler import BatchIndices
        from tacotron_tf.training.state import RunState, StageState

        feeder, state = self.feeder, RunState({self.stage.name: StageState()})
        seconds = []
        stream = feeder.stream(BatchIndices(0, tuple(clips)) for clips in batches)
        for _ in batches:
            started = time.perf_counter()
            self.step([(next(stream)[1], self.step.inputs(state, 0.5))])
            seconds.append(time.perf_counter() - started)
        return seconds

    def operations_a_frame(self, clips: Sequence[Clip]) -> float:
        """Six for each weight, each time that it is used: once a frame, or once a symbol."""
        from tacotron_tf.layers.weights import named_weights

        symbols = sum(len(clip.symbols) for clip in clips) / sum(clip.frames for clip in clips)
        by_frame = ("/decoder", "/postnet", "/mel_projection")
        return sum(
            6 * np.prod(weight.shape) * (1 if name.startswith(by_frame) else symbols)
            for name, weight in named_weights({"": self.network}).items()
        )


def product_rate() -> float:
    """Floating-point operations a second in a large matrix product, at NumPy's best."""
    matrix, seconds = np.ones((2048, 2048), np.float32), []
    for _ in range(5):
        started = time.perf_counter()
        matrix @ matrix
        seconds.append(time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / min(seconds)


if __name__ == "__main__":
    main()
