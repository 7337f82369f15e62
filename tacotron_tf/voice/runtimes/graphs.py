"""A voice's networks as functions of named tensors, which every backend and export traces."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import keras
import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.config import from_dict
from tacotron_tf.formats.graphs import Interface
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ACOUSTIC, ENCODER, VOCODER, VoiceSpec
from tacotron_tf.models.acoustic import AcousticModel, Tensors
from tacotron_tf.models.conditioning.settings import ConditioningSettings
from tacotron_tf.models.loading import build_network, load_networks
from tacotron_tf.models.vocoders.base import Vocoder
from tacotron_tf.voice.assembly import vocoder_of
from tacotron_tf.voice.backend import PLACE

Signature = dict[str, tf.TensorSpec]

NUMBER = (tf.int32, ())


class Graph(NamedTuple):
    """A function that takes its inputs as keywords."""

    function: Callable[..., Tensors]
    inputs: Signature

    def trace(self) -> tf.types.experimental.ConcreteFunction:
        return tf.function(self.function, autograph=False).get_concrete_function(**self.inputs)


def signature(batch: int | None, **inputs: tuple[tf.DType, tuple[int | None, ...]]) -> Signature:
    """Each input is its type, and its shape after the batch axis."""
    return {
        name: tf.TensorSpec((batch, *shape), dtype, name) for name, (dtype, shape) in inputs.items()
    }


def zeros(inputs: Signature, rows: tf.Tensor | int = 1) -> dict[str, tf.Tensor]:
    """A batch of zeros for each input, with one step along any open axis."""
    shapes = {name: [rows, *(size or 1 for size in x.shape[1:])] for name, x in inputs.items()}
    return {name: tf.zeros(shapes[name], x.dtype) for name, x in inputs.items()}


def frames_signature(batch: int | None, mel: MelSettings, streams: Iterable[str]) -> Signature:
    """These streams, and each row's count of `frames`."""
    shapes = {name: (None,) if name == "f0" else (None, mel.width(name)) for name in streams}
    return signature(batch, **{name: (tf.float32, shapes[name]) for name in shapes}, frames=NUMBER)


def complete_graph(vocoder: Vocoder, mel: MelSettings, batch: int | None) -> Graph:
    """What a vocoder can be given without a model, to all that it needs: it estimates F0."""
    given = frames_signature(batch, mel, (name for name in vocoder.streams if name != "f0"))
    return Graph(lambda **inputs: _completed(vocoder, inputs), given)


def generate_graph(vocoder: Vocoder, mel: MelSettings, batch: int | None) -> Graph:
    """Gives `audio` and `phases`, also for a vocoder that has no phase to carry on."""

    def generate(**inputs: tf.Tensor) -> Tensors:
        no_phases = tf.zeros(tf.shape(inputs[vocoder.streams[0]])[:2], tf.int32)
        outputs = vocoder.generate(inputs)
        return {"audio": outputs["audio"], "phases": outputs.get("phases", no_phases)}

    place = signature(batch, **dict.fromkeys(PLACE, NUMBER))
    return Graph(generate, frames_signature(batch, mel, vocoder.streams) | place)


def embed_graph(encoder: keras.Layer, mel: MelSettings, batch: int | None) -> Graph:
    return Graph(lambda **inputs: encoder.embed(inputs), frames_signature(batch, mel, ["mel"]))


@dataclass(frozen=True)
class Graphs:
    spec: VoiceSpec
    acoustic: AcousticModel
    vocoder: Vocoder
    encoder: keras.Layer | None

    @classmethod
    def load(cls, voice: StoredVoice) -> "Graphs":
        return cls.of(voice.spec, load_networks(voice))

    @classmethod
    def of(cls, spec: VoiceSpec, networks: Mapping[str, keras.Layer]) -> "Graphs":
        """Takes the networks that `spec` names. Without a vocoder there, builds one."""
        named, stand_in = {role: networks[role] for role in spec.networks}, vocoder_of(spec)
        vocoder = named[VOCODER] if VOCODER in named else build_network(spec, stand_in, VOCODER)
        return cls(spec, named[ACOUSTIC], vocoder, named.get(ENCODER))

    @property
    def interface(self) -> Interface:
        conditioning = self.spec.networks[ACOUSTIC].settings.get("identity", {})
        bands = self.spec.networks[ACOUSTIC].mel.bands
        widths = from_dict(ConditioningSettings, conditioning).input_widths(bands)
        controls, streams = tuple(self.acoustic.controls), tuple(self.vocoder.streams)
        return Interface(controls, streams, self.vocoder.context_frames, widths)

    def by_name(self, batch: int | None, optional: bool = False) -> dict[str, Graph]:
        """The methods of `Backend`. With `optional`, `predict` may take a horizon and a blend."""
        inputs = self._predict_signature(batch)
        # Streams that a vocoder has to estimate need the whole sentence.
        is_whole = set(self.vocoder.streams) <= set(self.acoustic.streams)
        if optional and self.acoustic.has_horizon and is_whole:
            inputs |= signature(batch, horizon=NUMBER)
        if optional and "identity/speaker_table/rows" in getattr(self.acoustic, "tables", {}):
            inputs |= signature(batch, speaker_shares=(tf.float32, (len(self.spec.speakers),)))
        graphs = {
            "predict": Graph(lambda **x: _completed(self.vocoder, self.acoustic.infer(x)), inputs),
            "generate": generate_graph(self.vocoder, self.spec.mel, batch),
        }
        if self.encoder is not None:
            graphs["embed"] = embed_graph(self.encoder, self.spec.networks[ENCODER].mel, batch)
        return graphs

    def _predict_signature(self, batch: int | None) -> Signature:
        widths = self.interface.identity  # Of each input that says who speaks, or how.
        inputs = signature(
            batch,
            symbols=(tf.int32, (None,)),
            **dict.fromkeys(("lengths", "speaker", "seed"), NUMBER),
            **dict.fromkeys(self.acoustic.controls, (tf.float32, (None,))),
            **{name: (tf.float32, (width,)) for name, width in widths.items()},
        )
        if bands := widths.get("reference"):
            reference = (tf.float32, (None, bands))
            inputs |= signature(batch, reference=reference, reference_frames=NUMBER)
        return inputs


def _completed(vocoder: Vocoder, streams: Tensors) -> Tensors:
    is_whole = set(vocoder.streams) <= streams.keys()
    return streams if is_whole else {**streams, **vocoder.complete(streams)}
