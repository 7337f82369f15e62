"""A recipe that trains in milliseconds: a regression stage, then an adversarial one."""

import json
import logging
import multiprocessing
import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf import config
from tacotron_tf.errors import TacotronError
from tacotron_tf.io.atomic import atomic_file
from tacotron_tf.layers.weights import weight_values
from tacotron_tf.training.callbacks.callback import Callback
from tacotron_tf.training.checkpointing.checkpoints import Checkpoints
from tacotron_tf.training.distribute.cluster import Cluster
from tacotron_tf.training.launch import Launch
from tacotron_tf.training.run import open_run
from tacotron_tf.training.settings import DataSettings, OptimizerSettings, TrainingSettings
from tacotron_tf.training.task import Loss, Outcome, Preview, Recipe, Stage, Task, Update
from tacotron_tf.training.trainer import Trainer

BANDS = 4


class Clips:
    """Of unequal lengths. `poison` maps a clip's index to a number added to its targets."""

    def __init__(self, count, seed=0, poison=None):
        random = np.random.default_rng(seed)
        self.ids = [f"clip{index}" for index in range(count)]
        self.lengths = random.integers(3, 30, count).tolist()
        self.speakers = ()
        frames = tf.TensorSpec([None, BANDS])
        self.spec = {"x": frames, "y": frames, "frames": tf.TensorSpec([], tf.int32)}
        self._inputs = [random.normal(size=(length, BANDS)) for length in self.lengths]
        self.sizes = dict.fromkeys("xy", self.lengths)
        self._poison = {} if poison is None else poison

    def load(self, index, random):
        x = self._inputs[index]
        y = np.tanh(np.roll(x, 1, axis=1)) + random.normal(0, 0.3, x.shape)
        return {"x": x, "y": y + self._poison.get(index, 0.0), "frames": len(x)}


class Dense(keras.Layer):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.kernel = self.add_weight(shape=(inputs, outputs), initializer="glorot_uniform")
        self.bias = self.add_weight(shape=(outputs,), initializer="zeros")

    def call(self, x):
        return x @ self.kernel + self.bias


class Network(keras.Layer):
    """Its layers are in a list."""

    def __init__(self, width, outputs=BANDS, dropout=0.0, batch_norm=False):
        super().__init__()
        self.stack = [Dense(BANDS, width), Dense(width, outputs)]
        self.norm = keras.layers.BatchNormalization(momentum=0.9) if batch_norm else None
        self.dropout = dropout
        self(tf.zeros([1, 1, BANDS]))

    def call(self, x, seed=None):
        hidden = tf.tanh(self.stack[0](x))
        if self.norm:
            hidden = self.norm(hidden, training=seed is not None)
        if self.dropout and seed is not None:
            hidden = tf.nn.experimental.stateless_dropout(hidden, self.dropout, seed)
        return tf.cast(self.stack[1](hidden), tf.float32)


class StockNetwork(keras.Model):
    """As a user would write it: Keras's own layers, and their stateful randomness."""

    def __init__(self, width, **_):
        super().__init__()
        layers = keras.layers
        self.body = keras.Sequential(
            [
                layers.Dense(width, "tanh"),
                layers.BatchNormalization(momentum=0.9),
                layers.Dropout(0.2),
                layers.Dense(BANDS),
            ]
        )
        self(tf.zeros([1, 1, BANDS]))

    def call(self, x, seed=None):
        return self.body(x, training=seed is not None)


def frame_loss(values, batch, weight=1.0):
    mask = tf.sequence_mask(batch["frames"], tf.shape(values)[1], tf.float32)
    return Loss(tf.reduce_sum(tf.reduce_mean(values, -1) * mask), tf.reduce_sum(mask), weight)


class Regression(Task):
    def __init__(self, networks, toy):
        self.networks, self.toy = {"acoustic": networks["acoustic"]}, toy
        self.updates = [Update("fit", ["acoustic"], self.fit)]
        self.traces = 0

    def examples(self, split):
        if split == "val":
            return Clips(self.toy.held_out, seed=1)
        return Clips(self.toy.clips, poison=self.toy.poison)

    def fit(self, batch, step):
        self.traces += 1
        made = self.networks["acoustic"](batch["x"], seed=step.seed if step.training else None)
        # This one is counted by the clip, so its denominator differs from the other's.
        real = tf.cast(batch["frames"] > 0, tf.float32)
        first = tf.reduce_mean(tf.square(made - batch["y"])[:, 0], -1)
        return Outcome(
            {
                "error": frame_loss(tf.square(made - batch["y"]) + self.toy.offset, batch),
                "onset": Loss(tf.reduce_sum(first * real), tf.reduce_sum(real), 0.1),
            }
        )

    def previews(self):
        yield Preview(
            "A clip.",
            np.eye(6),
            {"target": np.eye(6), "predicted": np.ones((6, 6))},
            streams={"mel": np.eye(6)},
            curves={"stop": np.linspace(0, 1, 6)},
            card={"speaker": "toy"},
        )


class Adversarial(Regression):
    def __init__(self, networks, toy):
        self.networks, self.toy = {**networks, "discriminator": Network(8, outputs=1)}, toy
        self.updates = [
            Update("generator", ["acoustic", "vocoder"], self.generate),
            Update(
                "discriminator",
                ["discriminator"],
                self.discriminator_losses,
                learning_rate_scale=2.0,
            ),
        ]

    def generate(self, batch, step):
        made = self.networks["acoustic"](batch["x"], seed=step.seed if step.training else None)
        made += self.networks["vocoder"](made)
        fooling = tf.square(self.networks["discriminator"](made) - 1)
        losses = {
            "error": frame_loss(tf.square(made - batch["y"]), batch),
            "fooling": frame_loss(fooling, batch, tf.cast(step.progress >= 0.5, tf.float32) * 2),
        }
        return Outcome(losses, {"made": made})

    def discriminator_losses(self, batch, step):
        discriminator = self.networks["discriminator"]
        real, fake = (
            tf.square(discriminator(batch["y"]) - 1),
            tf.square(discriminator(batch["made"])),
        )
        return Outcome({"real": frame_loss(real, batch), "fake": frame_loss(fake, batch)})


@dataclass
class Toy(Recipe):
    folder: Path = Path()
    settings: TrainingSettings = field(default_factory=TrainingSettings)
    optimizer: OptimizerSettings = field(
        default_factory=lambda: OptimizerSettings(learning_rate=0.02)
    )
    data: DataSettings = field(default_factory=lambda: DataSettings(batch_size=8, bucket_batches=2))
    network: type = Network
    tasks: tuple = (Regression,)
    clips: int = 61
    held_out: int = 40
    width: int = 16
    dropout: float = 0.0
    batch_norm: bool = False
    offset: float = 0.0  # Added to the loss.
    poison: dict = field(default_factory=dict)
    corpus: str = "toy"
    sample_rate: int = 8000

    @property
    def fingerprint(self):
        return {"corpus": self.corpus}

    @property
    def all_settings(self):
        return config.to_dict({"optimizer": self.optimizer, "training": self.settings})

    def build(self):
        acoustic = self.network(self.width, dropout=self.dropout, batch_norm=self.batch_norm)
        self.networks = {"acoustic": acoustic, "vocoder": Network(4)}
        self.stages = [
            Stage(task.__name__.lower(), task(self.networks, self), 1.0, self.optimizer, self.data)
            for task in self.tasks
        ]
        self.published = []
        return self.stages

    def initialize(self):
        return ()

    def accept(self):
        pass

    def vocode(self, streams, trained):
        return np.sin(streams["mel"]).ravel()

    def publish(self, trained):
        self.published.append(weight_values(self.networks))
        with atomic_file(self.folder / "voice" / "weights.npz", durable=False) as path:
            np.savez(path, **self.published[-1])

    def synthesize(self, trained):
        yield Preview("Spoken.", np.eye(5), audio={"audio": 0.5 * np.sin(np.arange(4000.0))})


class At(Callback):
    """Calls `action(toy)` at a step, before its checkpoint; only the first time unless `always`."""

    def __init__(self, step, action, always=False):
        self.step, self.action, self.always = step, action, always

    def on_step(self, report):
        if report.step == self.step:
            self.step = self.step if self.always else None
            self.action(self.toy)


def train(folder, steps, *callbacks, training=None, launch=None, keras_optimizer=None, **options):
    """Runs the toy as `train` runs a model. `training` has dotted keys.

    `callbacks` may be ours or Keras's.
    """
    quiet = {"max_steps": steps, "sample_interval": 0, "summary_interval": 0, "log_interval": 1}
    settings = config.apply_overrides(quiet, training or {})
    toy = Toy(Path(folder), config.from_dict(TrainingSettings, settings), **options)
    with open_run(replace(Launch(Path(folder), devices="cpu"), **(launch or {}))) as toy.run:
        run, ours = toy.run, [each for each in callbacks if isinstance(each, Callback)]
        for callback in ours:
            callback.toy = toy
            run.add(callback)
        cluster = Cluster("cpu", run.launch.replicas, run.workers, [toy.data])
        stages = [task.__name__.lower() for task in toy.tasks]
        theirs = [each for each in callbacks if each not in ours]
        toy.trainer = Trainer(run, toy, cluster, theirs, dict.fromkeys(stages, keras_optimizer))
        toy.trainer.train()
    return toy


def start(*arguments, environment=None, before=None, **options):
    """`train` in a process of its own, forked from one that has imported TensorFlow already."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tensorflow", "keras", __name__])
    process = context.Process(target=_child, args=(environment, before, arguments, options))
    process.daemon = True
    process.start()
    return process


def _child(environment, before, arguments, options):
    os.environ.update(environment or {})
    logging.getLogger("tacotron_tf").setLevel(logging.INFO)
    if before:
        before()
    try:
        toy = train(*arguments, **options)
    except TacotronError as error:
        sys.exit(f"Error: {error}")
    sys.exit(128 + toy.run.signal if toy.run.signal else 0)


def finish(process, timeout=300):
    process.join(timeout)
    if process.is_alive():
        process.kill()
        raise TimeoutError
    return process.exitcode


def records(folder, **wanted):
    """The rows of metrics.jsonl that have these values."""
    lines = (Path(folder) / "metrics.jsonl").read_text().splitlines()
    rows = [json.loads(line, parse_constant=int) for line in lines]  # NaN is not strict JSON.
    return [row for row in rows if wanted.items() <= row.items()]


def saved(folder):
    return Checkpoints(Path(folder) / "checkpoints").steps()


def tensors(folder, step=None):
    """All that a checkpoint holds; by default the newest."""
    step = saved(folder)[-1] if step is None else step
    return Checkpoints(Path(folder) / "checkpoints").read(step)[1]


def assert_identical(ours, theirs):
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name].tobytes() != theirs[name].tobytes()] == []
