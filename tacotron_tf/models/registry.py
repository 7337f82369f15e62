"""The model families that presets and voices can name."""

from collections.abc import Mapping
from typing import Annotated, Any

from tacotron_tf.config import ChosenBy, from_dict
from tacotron_tf.models.context import NetworkSettings
from tacotron_tf.models.fastpitch.settings import FastPitchSettings
from tacotron_tf.models.griffin_lim.settings import GriffinLimSettings
from tacotron_tf.models.hifigan.settings import HiFiGANSettings
from tacotron_tf.models.lpc.settings import LPCSettings
from tacotron_tf.models.source_filter.settings import SourceFilterSettings
from tacotron_tf.models.speaker_encoder.settings import SpeakerEncoderSettings
from tacotron_tf.models.tacotron.settings import Tacotron2Settings, TacotronSettings
from tacotron_tf.models.waveglow.settings import WaveGlowSettings
from tacotron_tf.models.wavenet.settings import WaveNetSettings

FAMILIES: dict[str, type[NetworkSettings]] = {
    "fastpitch": FastPitchSettings,
    "griffin_lim": GriffinLimSettings,
    "hifigan": HiFiGANSettings,
    "lpc": LPCSettings,
    "source_filter": SourceFilterSettings,
    "speaker_encoder": SpeakerEncoderSettings,
    "tacotron": TacotronSettings,
    "tacotron2": Tacotron2Settings,
    "waveglow": WaveGlowSettings,
    "wavenet": WaveNetSettings,
}

AnyNetwork = Annotated[NetworkSettings, ChosenBy("family", FAMILIES)]


def network_settings(data: Mapping[str, Any], role: str) -> NetworkSettings:
    """Reads the plain data that a voice stores for one network."""
    return from_dict(AnyNetwork, data, role)  # type: ignore[type-abstract]
