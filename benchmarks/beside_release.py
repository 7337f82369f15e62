"""Training on a CPU beside another checkout: processor time to the first step, and for each step.

    python benchmarks/beside_release.py FEATURES CHECKOUT [PRESET ...] [--steps 30]

CHECKOUT is another version's source, such as `git worktree add ../release e33f957` makes. Both
train on the same batches, in processes of their own, and the large presets take 8 clips a step.
They take turns, a step each, because a shared machine's speed drifts by a tenth within minutes.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

# It uses only the Python API, which every release has.
TRAIN = """
import os, sys, time
from tacotron_tf.tensorflow_setup import load_tensorflow
load_tensorflow()
import keras, tacotron_tf
features, run, preset = sys.argv[1:]
def note(batch, logs):
    print(time.process_time(), flush=True)
    if not sys.stdin.readline():
        os._exit(0)
clock = keras.callbacks.LambdaCallback(on_train_batch_end=note)
tacotron_tf.train(features, run, model=preset, hparams="data.batch_size=8", callbacks=[clock])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("features", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("presets", nargs="*", default=["fastpitch_small", "fastpitch", "tacotron2"])
    parser.add_argument("--steps", type=int, default=30)
    options = parser.parse_args()
    for preset in options.presets:
        theirs, ours = (
            step_ends(checkout, options.features, preset, options.steps)
            for checkout in (options.checkout, Path(__file__).parents[1])
        )
        (their_start, start), *_, (their_end, end) = zip(theirs, ours, strict=True)
        their_step, step = (their_end - their_start) / options.steps, (end - start) / options.steps
        print(
            f"{preset}: first step after {start:.1f} s, {start / their_start:.2f} of the other's; "
            f"a step takes {step:.3f} s, {step / their_step:.2f} of the other's"
        )


def step_ends(checkout: Path, features: Path, preset: str, steps: int) -> Iterator[float]:
    """Processor time after the first step and `steps` more. Each is taken when it is asked for."""
    with contextlib.ExitStack() as stack:
        process = subprocess.Popen(
            [sys.executable, "-c", TRAIN, str(features.resolve()), "run", preset],
            cwd=stack.enter_context(tempfile.TemporaryDirectory()),
            env=os.environ | {"PYTHONPATH": str(checkout.resolve())},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        stack.enter_context(process)
        assert process.stdin and process.stdout
        yield float(process.stdout.readline())
        for _ in range(steps):
            print(file=process.stdin, flush=True)
            yield float(process.stdout.readline())


if __name__ == "__main__":
    main()
