"""The base of every task's settings. They load without TensorFlow, to catch mistakes at once."""

import abc
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from tacotron_tf.config import require_at_least
from tacotron_tf.models.registry import families_like

if TYPE_CHECKING:
    import keras

    from tacotron_tf.corpus.store import FeatureStore
    from tacotron_tf.training.task import Task

    Networks = Mapping[str, keras.Layer]


@dataclass(frozen=True)
class Extras:
    """Recordings besides the corpus. They are named by flags, and never stored with settings."""

    noise: Path | None = None
    reverberation: Path | None = None
    unpaired: "FeatureStore | None" = None


@dataclass(frozen=True)
class TaskSettings(abc.ABC):
    name: str = ""

    # The role that this task exists to train. A voice holds that network once the task has run.
    trains: ClassVar[str]
    # The fields of `Extras` that it uses. If it names any, its `build` also takes `extras`.
    extras: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        require_at_least(0, self, *(name for name in vars(self) if name.endswith("_weight")))

    @property
    def families(self) -> tuple[str, ...]:
        """The kinds of network that it can train."""
        return families_like(self.name)

    @property
    @abc.abstractmethod
    def streams(self) -> tuple[str, ...]:
        """What it reads from the feature store, besides the streams of the network it trains."""

    @abc.abstractmethod
    def build(self, networks: "Networks", store: "FeatureStore") -> "Task":
        """`networks` are the voice's, by role. Call this within the strategy's scope."""

    def build_with(self, networks: "Networks", store: "FeatureStore", extras: Extras) -> "Task":
        keywords = {"extras": extras} if self.extras else {}
        return self.build(networks, store, **keywords)
