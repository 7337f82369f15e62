"""The model families that presets and voices can name."""

from collections.abc import Mapping
from typing import Annotated, Any

from tacotron_tf.config import ChosenBy, from_dict
from tacotron_tf.models.context import NetworkSettings
from tacotron_tf.models.fastpitch.settings import FastPitchSettings
from tacotron_tf.models.griffin_lim.settings import GriffinLimSettings
from tacotron_tf.models.source_filter.settings import SourceFilterSettings

FAMILIES: dict[str, type[NetworkSettings]] = {
    "fastpitch": FastPitchSettings,
    "griffin_lim": GriffinLimSettings,
    "source_filter": SourceFilterSettings,
}

AnyNetwork = Annotated[NetworkSettings, ChosenBy("family", FAMILIES)]


def network_settings(data: Mapping[str, Any], role: str) -> NetworkSettings:
    """Reads the plain data that a voice stores for one network."""
    return from_dict(AnyNetwork, data, role)  # type: ignore[type-abstract]
