"""Runs a voice in TensorFlow."""

from collections.abc import Callable, Mapping

import keras
import tensorflow as tf

from tacotron_tf.backends.graphs import Graphs, Signature, trace
from tacotron_tf.models.interfaces import Tensors
from tacotron_tf.voice.backend import Arrays
from tacotron_tf.voice.folder import StoredVoice
from tacotron_tf.voice.spec import VoiceSpec
from tacotron_tf.voice.voice import Voice


def live_voice(spec: VoiceSpec, networks: Mapping[str, keras.Layer]) -> Voice:
    """A voice that speaks with whatever these networks' variables hold at the time."""
    return Voice(spec, KerasBackend(Graphs.of(spec, networks)))


class KerasBackend:
    """Traces each function once, with open lengths."""

    def __init__(self, graphs: Graphs) -> None:
        self.controls = tuple(graphs.acoustic.controls)
        self.streams = tuple(graphs.vocoder.streams)
        self.context_frames = graphs.vocoder.context_frames
        self._graphs = graphs  # Traced functions do not keep their variables alive.
        self.predict = _traced(graphs.predict, graphs.predict_signature(batch=1))
        self.generate = _traced(graphs.generate, graphs.generate_signature(batch=1))

    @classmethod
    def load(cls, voice: StoredVoice) -> "KerasBackend":
        return cls(Graphs.load(voice))


def _traced(function: Callable[..., Tensors], signature: Signature) -> Callable[[Arrays], Arrays]:
    graph = trace(function, signature)

    def run(inputs: Arrays) -> Arrays:
        outputs = graph(**{name: tf.constant(inputs[name]) for name in signature})
        return {name: tensor.numpy() for name, tensor in outputs.items()}

    return run
