"""Every family of networks, each a `keras.Model`. Their settings load without TensorFlow."""

from typing import TYPE_CHECKING, Any

from tacotron_tf.models.context import ModelContext, NetworkSettings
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
    from tacotron_tf.models.registry import register_model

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
    if name == "register_model":  # The registry imports every family's settings.
        from tacotron_tf.models import registry

        return registry.register_model
    load_tensorflow()
    from tacotron_tf.models import families

    return getattr(families, name)
