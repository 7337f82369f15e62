"""The tasks that a preset's stages can name."""

from typing import Annotated

from tacotron_tf.config import ChosenBy
from tacotron_tf.tasks.fastpitch.settings import FastPitchTaskSettings
from tacotron_tf.tasks.settings import TaskSettings
from tacotron_tf.tasks.speakers.settings import SpeakerEncoderTaskSettings, StyleTaskSettings
from tacotron_tf.tasks.tacotron.settings import TacotronTaskSettings
from tacotron_tf.tasks.vocoders.settings import (
    HiFiGANTaskSettings,
    SourceFilterTaskSettings,
    WaveGlowTaskSettings,
    WaveNetTaskSettings,
)

TASKS: dict[str, type[TaskSettings]] = {
    "fastpitch": FastPitchTaskSettings,
    "hifigan": HiFiGANTaskSettings,
    "source_filter": SourceFilterTaskSettings,
    "speaker_encoder": SpeakerEncoderTaskSettings,
    "style": StyleTaskSettings,
    "tacotron": TacotronTaskSettings,
    "waveglow": WaveGlowTaskSettings,
    "wavenet": WaveNetTaskSettings,
}

AnyTask = Annotated[TaskSettings, ChosenBy("name", TASKS)]
