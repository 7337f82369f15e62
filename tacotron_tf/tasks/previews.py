"""What the tasks' previews share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.training.task import Batch, Preview


def batch_of_one(examples: Examples, index: int) -> dict[str, np.ndarray]:
    example = examples.load(index, np.random.default_rng(index))
    return {name: value[None] for name, value in example.items()}


def for_one_clip(
    function: Callable[[Batch], Any], examples: Examples
) -> tf.types.experimental.PolymorphicFunction:
    """Traced once, for a batch of any one of these examples."""
    spec = {name: tf.TensorSpec([1, *one.shape], one.dtype) for name, one in examples.spec.items()}
    return tf.function(function, input_signature=[spec], autograph=False)


def recording(store: FeatureStore, clip: Clip) -> dict[str, np.ndarray]:
    """The "target" audio. Features from another toolkit have none."""
    return {"target": store.read(clip, "waveform")} if "waveform" in clip.keys else {}


def sounds(clip: Clip, audio: Batch, mel: MelSettings) -> Preview:
    """Each of these [1, samples] versions of a clip, to hear and to see."""
    rows = {name: np.asarray(samples)[0] for name, samples in audio.items()}
    mels = {name: log_mel(samples, mel) for name, samples in rows.items()}
    return Preview(text=clip.text, spectrograms=mels, audio=rows)
