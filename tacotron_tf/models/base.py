"""What every model can do: be made from a preset or a voice, and be saved."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.config import from_dict, require, to_dict
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import VoiceError
from tacotron_tf.formats.voice_folder import PathLike, StoredVoice, read_voice, write_voice
from tacotron_tf.formats.voice_spec import ACOUSTIC, NetworkSpec, VoiceSpec
from tacotron_tf.layers.basic import Block
from tacotron_tf.layers.weights import assign_weights, no_larger_than, unbuilt_layers, weight_values
from tacotron_tf.models.context import ModelContext, NetworkSettings, row_names
from tacotron_tf.models.registry import network_settings
from tacotron_tf.presets import read_preset
from tacotron_tf.text.g2p.similar_sounds import similar_symbols
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

CONFIG_VERSION = 2  # Of what `get_config` puts into a `.keras` file.
SYMBOL_TABLE = f"{ACOUSTIC}/symbol_table/rows"
SPEAKER_TABLE = f"{ACOUSTIC}/identity/speaker_table/rows"

_TYPICAL_SPEAKER = Speaker("default", pitch_mean=170.0, pitch_std=35.0)


class SpeechModel(Block, keras.Model):
    """The base of acoustic models, vocoders and speaker encoders.

    A subclass makes its layers in `__init__`, and names its `settings_class`. Layers that Keras
    builds at their first call are built at once, by a call on `example_inputs`.

    Args:
        settings: Its sizes and options.
        context: The corpus's features, symbols and speakers.
        **kwargs: As for `keras.Model`, such as `name` or `dtype`.
    """

    role: ClassVar[str]  # Its section in a preset, and its place in a voice.
    settings_class: ClassVar[type[NetworkSettings]]

    def __init__(self, settings: Any = None, context: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings, self.context = settings, context

    def example_inputs(self) -> dict[str, tf.Tensor]:
        """A small batch that `call` takes."""
        return {"mel": tf.zeros([1, 8, self.context.mel.bands]), "frames": tf.constant([8])}

    @classmethod
    def from_preset(
        cls,
        preset: str | Path,
        features: FeatureStore | PathLike | None = None,
        hparams: Mapping[str, Any] | None = None,
    ) -> Self:
        """Makes an untrained model.

        Args:
            preset: A preset's name, or the path of a YAML file.
            features: What `tacotron_tf.prepare` gave, or its folder. Without it, the model has
                the preset's features, its language's symbols and one speaker.
            hparams: Changes to the preset, such as `{"acoustic.width": 128}`.
        """
        data = read_preset(preset, hparams)
        require(bool(data.get(cls.role)), f"{preset} has no {cls.role} network. Choose another.")
        settings = cls._own_settings(data[cls.role], preset)
        context = _context_of(features) if features else _default_context(data)
        return cls(settings, context)._with_preset(data)

    @classmethod
    def from_voice(
        cls, voice: PathLike = "bundled", features: FeatureStore | PathLike | None = None
    ) -> Self:
        """Loads a trained model.

        Args:
            voice: A run folder, a voice folder, or a ready voice such as "bundled".
            features: What it is to be trained on. The model then has their symbols and speakers,
                which are matched to the voice's by name. A new one starts as the most similar.
        """
        spec, weights = stored = read_voice(voice)
        if cls.role not in spec.networks:
            raise VoiceError(f"{voice} has no {cls.role} network. Choose another.")
        network = spec.networks[cls.role]
        own = ModelContext(network.mel, spec.symbols, spec.speakers, spec.text, spec.credit)
        context = replace(_context_of(features), credit=spec.credit) if features else own
        if differing := [k for k, v in vars(own.mel).items() if getattr(context.mel, k) != v]:
            raise VoiceError(
                f"{voice} has mel.{differing[0]}={getattr(own.mel, differing[0])}, and the "
                "features have not. Prepare them with the voice's mel settings."
            )
        with no_larger_than(weights):
            model = cls(cls._own_settings(network.settings, voice), context)
        assign_weights({cls.role: model}, matched_weights(stored, model) if features else weights)
        run_settings = Path(voice, "hparams.yaml").expanduser()
        return model._with_preset(read_preset(run_settings)) if run_settings.is_file() else model

    def to_voice(self) -> StoredVoice:
        """A voice that holds this model alone, with a copy of its weights."""
        context = self.context
        networks = {self.role: NetworkSpec(to_dict(self.settings), context.mel)}
        spec = VoiceSpec(context.text, context.symbols, context.speakers, networks, context.credit)
        return StoredVoice(spec, weight_values({self.role: self}))

    def save_voice(self, folder: PathLike) -> None:
        """Writes a voice folder, for `Voice.load` and the commands. It holds this model alone."""
        write_voice(folder, *self.to_voice())

    def get_config(self) -> dict[str, Any]:
        return {
            "version": CONFIG_VERSION,
            "name": self.name,
            "dtype": self.dtype_policy.name,
            "trainable": self.trainable,
            "settings": to_dict(self.settings),
            "context": to_dict(self.context),
        }

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        if config.get("version", 1) > CONFIG_VERSION:
            raise VoiceError("This model was saved by a newer tacotron-tf. Upgrade to open it.")
        return cls(
            from_dict(cls.settings_class, config["settings"], cls.role),
            from_dict(ModelContext, config["context"]),
            **{key: config[key] for key in ("name", "dtype", "trainable") if key in config},
        )

    def summary(self, *args: Any, **kwargs: Any) -> None:
        for layer in self.layers:  # Keras shows a shape only where `build` has been called.
            if hasattr(layer, "output_shape") and isinstance(layer, Block):
                layer.build(None)
        super().summary(*args, **kwargs)

    def _finish(self) -> None:
        super()._finish()
        if self.context is not None and unbuilt_layers(self):
            self(self.example_inputs())

    def _with_preset(self, preset: Mapping[str, Any]) -> Self:
        """Takes from a preset whatever else than sizes the model uses."""
        return self

    @classmethod
    def _own_settings(cls, data: Mapping[str, Any], source: object) -> NetworkSettings:
        """A subclass also takes the presets and voices of its parent."""
        found = network_settings(data, cls.role)
        require(
            issubclass(cls.settings_class, type(found)),
            f"The {cls.role} network of {source} is a {found.family}, not a {cls.__name__}.",
        )
        return from_dict(cls.settings_class, {**data, "family": cls.settings_class.family})


def _context_of(features: FeatureStore | PathLike) -> ModelContext:
    if not isinstance(features, FeatureStore):
        features = FeatureStore.open(Path(features).expanduser())
    return ModelContext(features.mel, features.symbols, features.speakers, features.text)


def _default_context(preset: Mapping[str, Any]) -> ModelContext:
    text = from_dict(TextSettings, preset.get("text", {}), "text")
    mel = from_dict(MelSettings, preset.get("mel", {}), "mel")
    return ModelContext(mel, SymbolTable.build(text), (_TYPICAL_SPEAKER,), text)


def matched_weights(
    voice: StoredVoice, model: SpeechModel, most_like: Mapping[str, str] | None = None
) -> dict[str, np.ndarray]:
    """The voice's weights, with the rows of each table laid out by name for this model.

    A new speaker starts as the one that `most_like` names, or else as the nearest in pitch.
    """
    spec, context, weights = voice.spec, model.context, dict(voice.weights)
    if model.role != ACOUSTIC:
        return weights
    if context.symbols != spec.symbols and "symbols" not in model.tables.values():
        raise VoiceError(f"{type(model).__name__} names no weight of symbols in its `tables`.")
    nearest = {each.name: by_pitch(each, spec.speakers)[0] for each in context.speakers}
    speakers = {name: [other] for name, other in {**nearest, **(most_like or {})}.items()}
    symbols = similar_symbols(context.symbols, context.text, spec.symbols, spec.text)
    similar: dict[str, Mapping[str, Sequence[str]]] = {"symbols": symbols, "speakers": speakers}
    fresh = weight_values({model.role: model})
    if SPEAKER_TABLE in weights and SPEAKER_TABLE not in fresh:
        if network_settings(spec.networks[ACOUSTIC].settings, ACOUSTIC).adds_speaker_to_symbols:
            # With the speaker's row added to every symbol's, the model speaks exactly as before.
            row = spec.speaker_names.index(speakers[context.speakers[0].name][0])
            weights[SYMBOL_TABLE] = weights[SYMBOL_TABLE] + weights[SPEAKER_TABLE][row]
        del weights[SPEAKER_TABLE]
    for table, kind in model.tables.items():
        name = f"{model.role}/{table}"
        old_names, names = row_names(spec)[kind], row_names(context)[kind]
        # A voice of one speaker has no speaker table, which is the same as a row of zeros.
        is_alone = name == SPEAKER_TABLE and len(spec.speakers) == 1
        old = weights.get(name, np.zeros_like(fresh[name][:1]) if is_alone else None)
        if old is not None and old.shape[1:] == fresh[name].shape[1:]:
            weights[name] = match_rows(old, old_names, fresh[name], names, similar[kind])
    return weights


def match_rows(
    old: np.ndarray,
    old_names: Sequence[str],
    fresh: np.ndarray,
    names: Sequence[str],
    similar: Mapping[str, Sequence[str]],
) -> np.ndarray:
    """Lays a table of symbols or speakers out for other names.

    A name keeps its old row, or else gets the mean of its `similar` ones, or else its `fresh` row.
    """
    known, rows = dict(zip(old_names, old, strict=False)), np.array(fresh)
    for index, name in enumerate(names):
        if sources := [name] if name in known else similar.get(name):
            rows[index] = np.mean([known[source] for source in sources], axis=0)
    return rows


def by_pitch(speaker: Speaker, known: Sequence[Speaker]) -> list[str]:
    """The known speakers' names: any of the same name first, and then the nearest in pitch."""

    def distance(other: Speaker) -> tuple[bool, float]:
        apart = abs(math.log1p(other.pitch_mean) - math.log1p(speaker.pitch_mean))
        return other.name != speaker.name, apart

    return [other.name for other in sorted(known, key=distance)]
