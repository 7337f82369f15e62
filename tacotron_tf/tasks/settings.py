"""The base of every task's settings. They load without TensorFlow, to catch mistakes at once."""

import abc
import math
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from tacotron_tf.config import Bounded, require
from tacotron_tf.models.registry import families_like

if TYPE_CHECKING:
    import keras

    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.training.task import Task

Networks = Mapping[str, "keras.Layer"]  # A voice's, by role.


@dataclass(frozen=True)
class Extras:
    """Recordings besides the corpus. They are named by flags, and never stored with settings."""

    noise: Path | None = None
    reverberation: Path | None = None
    unpaired: "FeatureStore | None" = None


@dataclass(frozen=True)
class TaskSettings(Bounded, abc.ABC):
    """What a stage trains, and by which losses."""

    name: str = ""  # The kind of task.

    # The task's "module:class". It is imported late, since settings load without TensorFlow.
    task: ClassVar[str]
    # The role that this task exists to train. A voice holds that network once the task has run.
    trains: ClassVar[str]
    # The fields of `Extras` that it uses.
    extras: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in vars(self).items():
            if name.endswith("_weight") and value is not None:
                require(0 <= value < math.inf, f"{name} must be at least 0, not {value}.")

    @property
    def families(self) -> tuple[str, ...]:
        """The kinds of network that it can train."""
        return families_like(self.name)

    @property
    @abc.abstractmethod
    def streams(self) -> tuple[str, ...]:
        """What it reads from the feature store, besides the streams of the network it trains."""

    def build(self, networks: Networks, store: "FeatureStore") -> "Task":
        """Makes the task. Call it in the strategy's scope."""
        return pkgutil.resolve_name(self.task)(self, networks, store)

    def build_with(self, networks: Networks, store: "FeatureStore", extras: Extras) -> "Task":
        """As `build`. A task that names any `extras` is given them too."""
        if self.extras:
            return pkgutil.resolve_name(self.task)(self, networks, store, extras)
        return self.build(networks, store)
