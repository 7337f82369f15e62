"""Every setting of a run, read from a preset and changed by `--hparams`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tacotron_tf import config
from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.voice_spec import SpeakerNotes, check_numbers
from tacotron_tf.models.conditioning.settings import ConditioningSettings
from tacotron_tf.models.context import NetworkSettings
from tacotron_tf.models.registry import AnyNetwork
from tacotron_tf.models.speaker_encoder.settings import SpeakerEncoderSettings
from tacotron_tf.presets import read_preset
from tacotron_tf.tasks.registry import AnyTask
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.training.settings import DataSettings, OptimizerSettings, TrainingSettings

DEFAULT_PRESET = "fastpitch_small"
SETTINGS_FILE = "hparams.yaml"  # In a run's folder.
RECIPE_FILE = "fine_tune.yaml"  # In an imported voice's folder; `train --init_from` follows it.


@dataclass(frozen=True)
class StageSettings(config.Bounded):
    """One stage of a run. Stages run in the order in which they are listed."""

    task: AnyTask  # What the stage trains, and by which losses.
    share: config.Positive = 1.0  # Of the budget, relative to the other stages.
    # Absent, these are the top-level ones, which always belong to the first stage.
    optimizer: OptimizerSettings | None = None
    data: DataSettings | None = None


@dataclass(frozen=True)
class Inherited:
    """What a run keeps of the voices that it started from. `train` fills it in."""

    credit: str = ""  # Whose recordings those learnt from, and on what terms.
    symbols: tuple[str, ...] = ()  # The voice's symbols, in place of the corpus's own.
    speakers: tuple[Speaker, ...] = ()  # Those whom `--keep_speakers` keeps.
    speaker_notes: Mapping[str, SpeakerNotes] = field(default_factory=dict)  # Theirs, by name.


@dataclass(frozen=True)
class Hparams:
    stages: Mapping[str, StageSettings]  # In the order in which they run.
    acoustic: AnyNetwork | None = None
    vocoder: AnyNetwork | None = None
    encoder: SpeakerEncoderSettings | None = None  # It has a run of its own.
    mel: MelSettings = field(default_factory=MelSettings)
    text: TextSettings = field(default_factory=TextSettings)
    corpus: CorpusSettings = field(default_factory=CorpusSettings)
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)
    data: DataSettings = field(default_factory=DataSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    freeze: tuple[str, ...] = ()  # Patterns such as `acoustic/encoder`: weights that do not move.
    inherited: Inherited = field(default_factory=Inherited)

    def __post_init__(self) -> None:
        config.require(self.stages, "stages must list at least one stage.")
        name, first = next(iter(self.stages.items()))
        config.require(
            first.optimizer is None and first.data is None,
            f"stages.{name} comes first, so it uses the top-level optimizer.* and data.*.",
        )
        config.require(
            self.encoder is None or len(self.networks) == 1,
            "encoder must be the only network. Train it first, then give its run as --encoder.",
        )
        for role, network in self.networks.items():  # Or its voice would not load.
            check_numbers(config.to_dict(network), role)
        for name, stage in self.stages.items():
            role, families = stage.task.trains, stage.task.families
            if role not in self.networks:
                raise SettingsError(f"stages.{name} trains the {role} network, but there is none.")
            config.require(
                self.networks[role].family in families,
                f"stages.{name} trains only {' or '.join(families)}, but {role}.family is "
                f"{self.networks[role].family}. Choose a preset of that family with --model.",
            )

    @property
    def networks(self) -> dict[str, NetworkSettings]:
        """The voice's networks, by role."""
        roles = {role: getattr(self, role) for role in ("acoustic", "vocoder", "encoder")}
        return {role: settings for role, settings in roles.items() if settings is not None}

    @property
    def batches(self) -> list[DataSettings]:
        """Each stage's batch settings."""
        return [stage.data or self.data for stage in self.stages.values()]

    @property
    def flat(self) -> dict[str, Any]:
        """Every setting, by its dotted key."""
        return config.flatten(config.to_dict(self))

    def trains(self, role: str) -> bool:
        return any(stage.task.trains == role for stage in self.stages.values())

    def streams(self, stage: StageSettings) -> set[str]:
        """What a stage reads from the features."""
        return {*stage.task.streams, *self.networks[stage.task.trains].streams}

    @property
    def conditioning(self) -> ConditioningSettings | None:
        """How the acoustic model, if there is one, is told who speaks."""
        return getattr(self.acoustic, "identity", None)


def load_hparams(
    model: str = DEFAULT_PRESET, overrides: Mapping[str, Any] | None = None
) -> Hparams:
    """`model` is a preset's name or a YAML file; `overrides` has dotted keys."""
    return config.from_dict(Hparams, read_preset(model, overrides))
