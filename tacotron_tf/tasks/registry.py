"""The tasks that a preset's stages can name."""

from typing import Annotated, TypeVar

from tacotron_tf.config import ChosenBy
from tacotron_tf.errors import SettingsError
from tacotron_tf.plugins import REMEDY, Registry
from tacotron_tf.tasks.acoustic.settings import AcousticTaskSettings, TacotronTaskSettings
from tacotron_tf.tasks.fastpitch.settings import FastPitchTaskSettings
from tacotron_tf.tasks.settings import TaskSettings
from tacotron_tf.tasks.speakers.settings import SpeakerEncoderTaskSettings, StyleTaskSettings
from tacotron_tf.tasks.vocoders import settings as vocoders

SettingsClass = TypeVar("SettingsClass", bound=type[TaskSettings])
TASKS: Registry[TaskSettings] = Registry(
    {
        "acoustic": AcousticTaskSettings,
        "fastpitch": FastPitchTaskSettings,
        "gan": vocoders.GANTaskSettings,
        "hifigan": vocoders.HiFiGANTaskSettings,
        "source_filter": vocoders.SourceFilterTaskSettings,
        "speaker_encoder": SpeakerEncoderTaskSettings,
        "style": StyleTaskSettings,
        "tacotron": TacotronTaskSettings,
        "waveglow": vocoders.WaveGlowTaskSettings,
        "wavenet": vocoders.WaveNetTaskSettings,
    }
)

AnyTask = Annotated[TaskSettings, ChosenBy("name", TASKS, REMEDY)]


def register_task(settings: SettingsClass) -> SettingsClass:
    """A class decorator for a `TaskSettings`. Stages name it by the default of its `name`."""
    if not settings.name:
        raise SettingsError(f"{settings.__name__} needs a default for its name.")
    TASKS.add(settings.name, settings)
    return settings
