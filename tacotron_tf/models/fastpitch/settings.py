from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.models.context import Context, NetworkSettings

if TYPE_CHECKING:
    from tacotron_tf.models.fastpitch.network import FastPitch


@dataclass(frozen=True)
class FastPitchSettings(NetworkSettings):
    family: str = "fastpitch"

    def build(self, context: Context) -> "FastPitch":
        from tacotron_tf.models.fastpitch.network import FastPitch

        return FastPitch(self, context)
