"""Makes models from settings and voices, and voices from models."""

import zipfile
from pathlib import Path
from typing import Any

import keras

from tacotron_tf.errors import VoiceError, one_line
from tacotron_tf.formats.voice_folder import PathLike, StoredVoice
from tacotron_tf.formats.voice_spec import NetworkSpec, VoiceSpec
from tacotron_tf.layers.weights import assign_weights, no_larger_than
from tacotron_tf.models.context import ModelContext, NetworkSettings
from tacotron_tf.models.families import SpeechModel  # It registers the built-in families.
from tacotron_tf.models.registry import MODELS, network_settings
from tacotron_tf.plugins import REMEDY

_SPEAKING_METHODS = ("call", "infer", "sharpened", "complete", "generate", "waveform")


def build_model(settings: NetworkSettings, context: ModelContext) -> Any:
    """A new model of the family that the settings name, with all its weights made."""
    return MODELS[settings.family](settings, context)


def build_network(spec: VoiceSpec, network: NetworkSpec, role: str) -> keras.Layer:
    context = ModelContext(network.mel, spec.symbols, spec.speakers, spec.text)
    return build_model(network_settings(network.settings, role), context)


def load_networks(voice: StoredVoice) -> dict[str, keras.Layer]:
    spec = voice.spec
    with no_larger_than(voice.weights):
        networks = {role: build_network(spec, each, role) for role, each in spec.networks.items()}
    assign_weights(networks, voice.weights)
    return networks


def stored_voice(source: keras.Model | PathLike) -> StoredVoice:
    """A model, or the one in a `.keras` file, as `read_voice` would give it."""
    model = source if isinstance(source, keras.Layer) else read_keras_file(source)
    kind = type(model)
    if not isinstance(model, SpeechModel):
        raise VoiceError(f"A {kind.__name__} is no speech model. Derive it from AcousticModel.")
    rebuilt = MODELS.get(model.settings.family)  # A voice names only the family.
    if any(getattr(kind, m, None) is not getattr(rebuilt, m, None) for m in _SPEAKING_METHODS):
        raise VoiceError(
            f"{kind.__name__} is not registered. Give its settings a family of their own, and "
            "decorate it with @tacotron_tf.register_model."
        )
    return model.to_voice()


def read_keras_file(path: PathLike) -> keras.Model:
    """Opens a `.keras` file without its optimiser."""
    if not zipfile.is_zipfile(file := Path(path).expanduser()):
        fault = "is damaged, or is no Keras file" if file.exists() else "does not exist"
        raise VoiceError(f"{path} {fault}. Give what model.save() wrote.")
    try:
        return keras.saving.load_model(file, compile=False)
    except TypeError as error:  # Keras's word for a class that it does not know.
        raise VoiceError(f"{path} holds a model of an unknown class. {REMEDY}") from error
    except (KeyError, OSError, ValueError, zipfile.BadZipFile) as error:
        raise VoiceError(f"Cannot open {path}: {one_line(error)[:200]}") from error
