"""The tasks that a preset's stages can name."""

from typing import Annotated

from tacotron_tf.config import ChosenBy
from tacotron_tf.tasks.settings import (
    FastPitchTaskSettings,
    SourceFilterTaskSettings,
    TaskSettings,
)

TASKS: dict[str, type[TaskSettings]] = {
    "fastpitch": FastPitchTaskSettings,
    "source_filter": SourceFilterTaskSettings,
}

AnyTask = Annotated[TaskSettings, ChosenBy("name", TASKS)]
