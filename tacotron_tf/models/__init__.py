"""A folder a family, each a `keras.Model`. Their settings load without TensorFlow."""

from typing import TYPE_CHECKING, Any

from tacotron_tf.models.context import ModelContext, NetworkSettings
from tacotron_tf.models.registry import register_model
from tacotron_tf.tensorflow_setup import load_tensorflow

if TYPE_CHECKING:
    from tacotron_tf.models.families import (
        AcousticModel,
        FastPitch,
        GriffinLim,
        HiFiGAN,
        LPCVocoder,
        SourceFilter,
        SpeakerEncoder,
        SpeechModel,
        Tacotron,
        Tacotron2,
        Vocoder,
        WaveGlow,
        WaveNet,
    )

__all__ = [
    "AcousticModel",
    "FastPitch",
    "GriffinLim",
    "HiFiGAN",
    "LPCVocoder",
    "ModelContext",
    "NetworkSettings",
    "SourceFilter",
    "SpeakerEncoder",
    "SpeechModel",
    "Tacotron",
    "Tacotron2",
    "Vocoder",
    "WaveGlow",
    "WaveNet",
    "register_model",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    load_tensorflow()
    from tacotron_tf.models import families

    return getattr(families, name)
