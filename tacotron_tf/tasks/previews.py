"""What the acoustic tasks' previews share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.training.task import Batch


def for_one_clip(
    function: Callable[[Batch], Any], examples: Examples
) -> tf.types.experimental.PolymorphicFunction:
    """Traced once, for a batch of any one of these examples."""
    spec = {name: tf.TensorSpec([1, *one.shape], one.dtype) for name, one in examples.spec.items()}
    return tf.function(function, input_signature=[spec], autograph=False)


def recording(store: FeatureStore, clip: Clip) -> dict[str, np.ndarray]:
    """The "target" audio. Features from another toolkit have none."""
    return {"target": store.read(clip, "waveform")} if "waveform" in clip.keys else {}
