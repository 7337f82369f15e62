"""A voice's networks as two functions of named tensors, which every backend and export traces."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import keras
import tensorflow as tf

from tacotron_tf.layers.weights import assign_weights
from tacotron_tf.models.context import Context
from tacotron_tf.models.interfaces import AcousticModel, Tensors, Vocoder
from tacotron_tf.models.registry import network_settings
from tacotron_tf.voice.backend import PLACE
from tacotron_tf.voice.folder import StoredVoice
from tacotron_tf.voice.spec import ACOUSTIC, VOCODER, NetworkSpec, VoiceSpec

Signature = dict[str, tf.TensorSpec]


def build_network(spec: VoiceSpec, network: NetworkSpec, role: str) -> keras.Layer:
    context = Context(network.mel, spec.symbols, spec.speakers)
    return network_settings(network.settings, role).build(context)


def signature(batch: int | None, **inputs: tuple[tf.DType, tuple[int | None, ...]]) -> Signature:
    """Each input is its type, and its shape after the batch axis."""
    return {
        name: tf.TensorSpec((batch, *shape), dtype, name) for name, (dtype, shape) in inputs.items()
    }


def trace(
    function: Callable[..., Tensors], inputs: Signature
) -> tf.types.experimental.ConcreteFunction:
    return tf.function(function, autograph=False).get_concrete_function(**inputs)


@dataclass(frozen=True)
class Graphs:
    spec: VoiceSpec
    acoustic: AcousticModel
    vocoder: Vocoder

    @classmethod
    def load(cls, voice: StoredVoice) -> "Graphs":
        spec = voice.spec
        networks = {role: build_network(spec, net, role) for role, net in spec.networks.items()}
        assign_weights(networks, voice.weights)
        return cls.of(spec, networks)

    @classmethod
    def of(cls, spec: VoiceSpec, networks: Mapping[str, keras.Layer]) -> "Graphs":
        """Takes the networks that `spec` names. Without a vocoder there, builds Griffin-Lim."""
        if VOCODER in spec.networks:
            return cls(spec, networks[ACOUSTIC], networks[VOCODER])
        return cls(spec, networks[ACOUSTIC], build_network(spec, spec.vocoder, VOCODER))

    def predict(self, **inputs: tf.Tensor) -> Tensors:
        """Symbols to all that the vocoder needs."""
        predicted = self.acoustic.infer(inputs)
        if not set(self.vocoder.streams) <= predicted.keys():
            predicted = predicted | self.vocoder.complete(predicted)
        return predicted

    def generate(self, **inputs: tf.Tensor) -> Tensors:
        return self.vocoder.generate(inputs)

    def predict_signature(self, batch: int | None) -> Signature:
        return signature(
            batch,
            symbols=(tf.int32, (None,)),
            **dict.fromkeys(("lengths", "speaker", "seed"), (tf.int32, ())),
            **dict.fromkeys(self.acoustic.controls, (tf.float32, (None,))),
        )

    def generate_signature(self, batch: int | None) -> Signature:
        shapes = {"mel": (None, self.spec.mel.bands), "f0": (None,)}
        return signature(
            batch,
            **{name: (tf.float32, shapes[name]) for name in self.vocoder.streams},
            **dict.fromkeys(PLACE, (tf.int32, ())),
        )
