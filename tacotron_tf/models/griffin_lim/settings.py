from dataclasses import dataclass
from typing import TYPE_CHECKING

from tacotron_tf.models.context import Context, NetworkSettings

if TYPE_CHECKING:
    from tacotron_tf.models.griffin_lim.network import GriffinLim


@dataclass(frozen=True)
class GriffinLimSettings(NetworkSettings):
    family: str = "griffin_lim"

    def build(self, context: Context) -> "GriffinLim":
        from tacotron_tf.models.griffin_lim.network import GriffinLim

        return GriffinLim(self, context)
