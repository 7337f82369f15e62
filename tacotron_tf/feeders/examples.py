"""The source of training examples that a task gives to the engine."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
import tensorflow as tf


class Examples(Protocol):
    """Clips by index. The feeder chooses their order, and pads each open axis with zeros.

    An example holds its own lengths, so that a row of zeros counts for nothing in any loss.
    """

    @property
    def ids(self) -> Sequence[str]:
        """A name for each clip, for messages."""

    @property
    def lengths(self) -> Sequence[int]:
        """The frames that each example costs, for bucketing and for frames a second."""

    @property
    def speakers(self) -> Sequence[int]:
        """Whose each clip is, for balanced sampling. Empty if that is unknown."""

    @property
    def spec(self) -> Mapping[str, tf.TensorSpec]:
        """One example, with no batch axis; None marks an open axis.

        If it names `place`, the feeder fills in each row's index in the batch of all replicas.
        """

    def load(self, index: int, random: np.random.Generator) -> Mapping[str, np.ndarray]:
        """Draws any crop from `random`, which follows from the seed and the data position."""
