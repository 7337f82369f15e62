"""The model families that presets and voices can name."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from tacotron_tf.config import ChosenBy, from_dict
from tacotron_tf.errors import SettingsError
from tacotron_tf.models.context import NetworkSettings
from tacotron_tf.models.fastpitch.settings import FastPitchSettings
from tacotron_tf.models.speaker_encoder.settings import SpeakerEncoderSettings
from tacotron_tf.models.tacotron.settings import Tacotron2Settings, TacotronSettings
from tacotron_tf.models.vocoders import settings as vocoders
from tacotron_tf.plugins import REMEDY, Registry

ModelClass = TypeVar("ModelClass", bound=type)
FAMILIES: Registry[NetworkSettings] = Registry(
    {
        "fastpitch": FastPitchSettings,
        "griffin_lim": vocoders.GriffinLimSettings,
        "hifigan": vocoders.HiFiGANSettings,
        "lpc": vocoders.LPCSettings,
        "source_filter": vocoders.SourceFilterSettings,
        "speaker_encoder": SpeakerEncoderSettings,
        "tacotron": TacotronSettings,
        "tacotron2": Tacotron2Settings,
        "waveglow": vocoders.WaveGlowSettings,
        "wavenet": vocoders.WaveNetSettings,
    }
)
MODELS: dict[str, Any] = {}  # By family. Importing `families` adds the built-in ones.

AnyNetwork = Annotated[NetworkSettings, ChosenBy("family", FAMILIES, REMEDY)]


def register_model(model: ModelClass) -> ModelClass:
    """A class decorator. Presets, voices and `.keras` files can then name the model.

    Its `settings_class` must give `family` a default, which is that name.
    """
    import keras

    settings = getattr(model, "settings_class", None)
    if not (settings and getattr(settings, "family", None)):
        raise SettingsError(f"{model.__name__} needs a settings_class whose family has a default.")
    if (known := MODELS.get(settings.family, model)).__qualname__ != model.__qualname__:
        raise SettingsError(
            f"'{settings.family}' is already the family of {known.__name__}. "
            f"Give {model.__name__} a settings_class with a family of its own."
        )
    FAMILIES.add(settings.family, settings)
    MODELS[settings.family] = model
    return keras.saving.register_keras_serializable("tacotron_tf", settings.family)(model)


def families_like(family: str) -> tuple[str, ...]:
    """That family, and those whose settings derive from its own."""
    base = FAMILIES.get(family, ())
    return (family, *(n for n, kind in FAMILIES.items() if n != family and issubclass(kind, base)))


def network_settings(data: Mapping[str, Any], role: str) -> NetworkSettings:
    """Reads the plain data that a voice stores for one network."""
    return from_dict(AnyNetwork, data, role)
