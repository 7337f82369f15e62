"""`tacotron_tf.prepare` and `tacotron_tf.train`: the two commands, for Python."""

import contextlib
import dataclasses
import functools
import logging
import signal
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tacotron_tf.config import require
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import SettingsError
from tacotron_tf.feeders.features import Features
from tacotron_tf.io.outputs import PathLike
from tacotron_tf.plugins import load_plugin
from tacotron_tf.voice.voice import Voice
from tacotron_tf.workflows.data.prepare import prepare as prepare_store
from tacotron_tf.workflows.hparams import DEFAULT_PRESET, load_hparams
from tacotron_tf.workflows.keywords import PREPARE, TRAIN, Keywords
from tacotron_tf.workflows.train import settings, start

if TYPE_CHECKING:
    import keras


@dataclasses.dataclass(frozen=True)
class TrainedRun:
    """What `train` gives.

    Attributes:
        folder: The run's folder.
        step: The steps taken, over all stages and restarts.
        finished: False if a callback stopped the run before its budget was spent.
    """

    folder: Path
    step: int
    finished: bool

    @functools.cached_property
    def voice(self) -> Voice:
        """Loaded on first use."""
        return Voice.load(self.folder)


def prepare(
    input: PathLike | Sequence[PathLike] | FeatureStore,
    output: PathLike | None = None,
    *,
    model: PathLike | None = None,
    **flags: Any,
) -> Features:
    """Checks recordings and computes their features, redoing only what changed.

        features = tacotron_tf.prepare("recordings", "features", model="fastpitch_small")
        dataset = features.dataset("train", batch_size=8)

    Args:
        input: A corpus, or a list of corpora to join. Prepared features alone are opened.
        output: The folder for the features.
        model: The preset or YAML file whose features to compute; `fastpitch_small` by default.
        **flags: The other flags of `tacotron-tf prepare`, such as `language="de"` or `workers=2`.
            `hparams` also takes a dict, nested or with dotted keys.
    """
    keywords = Keywords.from_python({"input": input, "output": output, **flags}, PREPARE)
    inputs, folder, workers = keywords["input"], keywords["output"], keywords["workers"]
    overrides, reading = keywords.overrides(), keywords.reading()
    with _as_a_command(keywords):
        hparams = load_hparams(str(model or DEFAULT_PRESET), overrides)
        is_prepared = len(inputs) == 1 and FeatureStore.exists(inputs[0])
        if is_prepared and (folder is None or folder.resolve() == inputs[0].resolve()):
            features = Features.open(inputs[0])
            if model or overrides:  # Refuses features that do not fit.
                hparams = settings.with_features(hparams, features, overrides)
                settings.within_streams(hparams, features)
            return features
        for path in inputs:
            require(path.exists(), f"'{path}' does not exist. Name recordings or features.")
        if folder is None or not inputs:
            raise SettingsError("Name the recordings as `input`, and a folder as `output`.")
        return Features.open(prepare_store(inputs, folder, hparams, reading, workers).path)


def train(
    input: PathLike | Sequence[PathLike] | FeatureStore,
    run_dir: PathLike,
    *,
    model: "PathLike | keras.Model | None" = None,
    callbacks: Sequence["keras.callbacks.Callback"] | None = None,
    optimizer: "str | keras.Optimizer | Mapping[str, keras.Optimizer] | None" = None,
    **flags: Any,
) -> TrainedRun:
    """Trains a voice. The same call again resumes the run, and a larger budget continues it.

        run = tacotron_tf.train("features", "runs/mine", model="fastpitch_small", max_steps=500)
        run.voice.synthesize("Hello.")

    Ctrl-C saves the step in hand, and then raises `KeyboardInterrupt`.

    Args:
        input: A corpus, a list of corpora, prepared features, or what `prepare` gave.
        run_dir: The folder for the checkpoints, logs and voice.
        model: A preset, a YAML file, a `.keras` file or a model. A model that was made for these
            features gets the trained weights. By default, the language's ready voice is fine-tuned.
        callbacks: Keras callbacks. Their `model` is the network that the current stage trains.
        optimizer: A Keras optimiser or its name, for every stage; or a dict of them by stage. It
            brings its own learning rate and schedule.
        **flags: The other flags of `tacotron-tf train`, such as `max_minutes=20` or
            `init_from="bundled"`. `hparams` also takes a dict, nested or with dotted keys.
    """
    given = {"input": input, "run_dir": run_dir, "model": model, **flags}
    keywords = Keywords.from_python(given, TRAIN)
    launch, request = keywords.launch(), settings.TrainRequest.from_keywords(keywords)
    request = dataclasses.replace(request, callbacks=list(callbacks or ()), optimizer=optimizer)
    with _as_a_command(keywords):
        ending = start.train(request, launch)
    if hasattr(model, "weights"):
        settings.take_weights(model, launch.run_dir)
    if ending.signal:
        signal.raise_signal(ending.signal)  # It has waited for the save.
    return TrainedRun(launch.run_dir, ending.step, ending.finished)


@contextlib.contextmanager
def _as_a_command(keywords: Keywords) -> Iterator[None]:
    """Loads plugins, and shows progress unless the program has set the package's logger up."""
    for plugin in keywords["plugin"]:
        load_plugin(str(plugin))
    logger = logging.getLogger("tacotron_tf")
    if logger.handlers or logger.level:
        yield
        return
    logger.addHandler(handler := logging.StreamHandler())
    logger.setLevel(logging.INFO)
    propagate, logger.propagate = logger.propagate, False  # absl puts a handler on the root.
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
        logger.propagate = propagate
