"""Compares LAMB and RAdam with tensorflow-addons over 100 steps.

Addons does not run on Keras 3, so give it an environment of its own:

    uv venv -p 3.11 addons && uv pip install -p addons tensorflow-cpu==2.15.1 tensorflow-addons
    python benchmarks/optimizers_against_addons.py addons/bin/python
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from typing import Literal

import numpy as np

Name = Literal["lamb", "radam"]

NAMES: tuple[Name, ...] = ("lamb", "radam")
STEPS, RATE, DECAY, EPSILON = 100, 0.01, 0.01, 1e-6
SIZES = (3, 2)
START = np.array([0.5, -1.0, 2.0, 0.0, 0.0], np.float32)  # The second tensor has norm 0.


def gradient(step: int, weights: np.ndarray) -> np.ndarray:
    return (weights - np.cos(step * np.arange(1, 6)) - 0.3).astype(np.float32)


def theirs(name: Name) -> Iterator[list[float]]:
    import tensorflow as tf
    from tensorflow_addons import optimizers

    kind = optimizers.LAMB if name == "lamb" else optimizers.RectifiedAdam
    optimizer = kind(RATE, epsilon=EPSILON, weight_decay=DECAY)
    variables = [tf.Variable(part) for part in tf.split(START, SIZES)]
    for step in range(STEPS):
        slopes = tf.split(gradient(step, tf.concat(variables, 0).numpy()), SIZES)
        optimizer.apply_gradients(zip(slopes, variables, strict=True))
        yield tf.concat(variables, 0).numpy().tolist()


def ours(name: Name) -> Iterator[np.ndarray]:
    import keras
    import tensorflow as tf

    from tacotron_tf.training.optimizers import LAMB, RAdam

    weights = [keras.Variable(part) for part in tf.split(START, SIZES)]
    optimizer = {"lamb": LAMB, "radam": RAdam}[name](RATE, epsilon=EPSILON, weight_decay=DECAY)
    for step in range(STEPS):
        optimizer.apply(tf.split(gradient(step, tf.concat(weights, 0).numpy()), SIZES), weights)
        yield tf.concat(weights, 0).numpy()


def main(python: str) -> None:
    output = subprocess.run([python, __file__, "--addons"], capture_output=True, check=True).stdout
    for name, path in json.loads(output).items():
        gap = np.abs(np.array(list(ours(name))) - path).max()
        print(f"{name}: at most {gap:.1e} apart; addons ends at {np.round(path[-1], 7).tolist()}")


if __name__ == "__main__":
    if sys.argv[1] == "--addons":
        print(json.dumps({name: list(theirs(name)) for name in NAMES}))
    else:
        main(sys.argv[1])
