"""Training on a CPU beside another checkout: processor time to the first step, and for each step.

    python benchmarks/beside_release.py FEATURES CHECKOUT [PRESET ...] [--steps 30]

CHECKOUT is another version's source, such as `git worktree add ../release e33f957` makes. Both
train on the same batches, in processes of their own, and the large presets take 8 clips a step.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# It uses only the Python API, which every release has.
TRAIN = """
import json, os, sys, time
from tacotron_tf.tensorflow_setup import load_tensorflow
load_tensorflow()
import keras, tacotron_tf
features, run, preset, steps = sys.argv[1:]
times = []
def note(batch, logs):
    times.append(time.process_time())
    if len(times) > int(steps):
        print(json.dumps(times), flush=True)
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
        (their_start, their_step), (start, step) = (
            seconds(checkout, options.features, preset, options.steps)
            for checkout in (options.checkout, Path(__file__).parents[1])
        )
        print(
            f"{preset}: first step after {start:.1f} s, {start / their_start:.2f} of the other's; "
            f"a step takes {step:.3f} s, {step / their_step:.2f} of the other's"
        )


def seconds(checkout: Path, features: Path, preset: str, steps: int) -> tuple[float, float]:
    """Of processor time: to the end of the first step, and the mean of the later steps."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", TRAIN, str(features.resolve()), "run", preset, str(steps)]
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        output = subprocess.check_output(
            command, cwd=folder, env=environment, stderr=subprocess.DEVNULL
        )
    first, *_, last = json.loads(output.splitlines()[-1])
    return first, (last - first) / steps


if __name__ == "__main__":
    main()
