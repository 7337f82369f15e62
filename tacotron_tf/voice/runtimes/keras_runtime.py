"""Runs a voice, a standalone vocoder or a standalone encoder in TensorFlow."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ENCODER, VOCODER
from tacotron_tf.models.loading import load_networks
from tacotron_tf.voice.assembly import only
from tacotron_tf.voice.backend import Arrays, optional_inputs, row
from tacotron_tf.voice.runtimes import padding
from tacotron_tf.voice.runtimes.graphs import (
    Graph,
    Graphs,
    complete_graph,
    embed_graph,
    generate_graph,
)


def load_encoder(voice: StoredVoice) -> Callable[[np.ndarray], np.ndarray]:
    """A function from a clip's log-mel [frames, bands] to its speaker embedding."""
    encoder = load_networks(only(voice, ENCODER))[ENCODER]
    embed = _Traced(embed_graph(encoder, voice.spec.networks[ENCODER].mel, batch=1))
    return lambda mel: embed({"mel": mel[None], "frames": row(len(mel))})["embedding"][0]


class KerasBackend:
    """Speaks with whatever the networks' variables hold at the time."""

    def __init__(self, graphs: Graphs) -> None:
        self.controls, self.conditioning_widths = (
            tuple(graphs.acoustic.controls),
            graphs.conditioning_widths,
        )
        self.streams = tuple(graphs.vocoder.streams)
        self.context_frames = graphs.vocoder.context_frames
        self.has_horizon, self.blends = graphs.has_horizon, graphs.blends
        self._optional = optional_inputs(len(graphs.spec.speakers))
        by_name = graphs.by_name(batch=1, optional=True)
        self._traced = {name: _Traced(graph) for name, graph in by_name.items()}

    @classmethod
    def load(cls, voice: StoredVoice) -> "KerasBackend":
        return cls(Graphs.load(voice))

    def predict(self, inputs: Arrays) -> Arrays:
        return self._traced["predict"]({**self._optional, **inputs})

    def generate(self, inputs: Arrays) -> Arrays:
        return self._traced["generate"](inputs)

    def embed(self, inputs: Arrays) -> Arrays:
        return self._traced["embed"](inputs)


class KerasVocoder:
    def __init__(self, voice: StoredVoice) -> None:
        vocoder, mel = load_networks(only(voice, VOCODER))[VOCODER], voice.spec.vocoder.mel
        self.streams, self.context_frames = tuple(vocoder.streams), vocoder.context_frames
        self._complete = _Traced(complete_graph(vocoder, mel, batch=1))
        self._generate = _Traced(generate_graph(vocoder, mel, batch=1))

    def complete(self, inputs: Arrays) -> Arrays:
        return self._complete(inputs)

    def generate(self, inputs: Arrays) -> Arrays:
        return self._generate(inputs)


class _Traced:
    """Traces once, with open lengths."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph  # A traced function does not keep its variables alive.
        self._padded = padding.on_gpu()
        self._function = (padding.padding_frames(graph) if self._padded else graph).trace()

    def __call__(self, inputs: Arrays) -> Arrays:
        if not self._padded:
            return self._run(inputs)
        outputs = self._run(padding.pad_inputs(inputs, self._graph.inputs))
        return padding.trim_outputs(outputs, inputs)

    def _run(self, inputs: Arrays) -> Arrays:
        outputs = self._function(**{name: tf.constant(inputs[name]) for name in self._graph.inputs})
        return {name: tensor.numpy() for name, tensor in outputs.items()}
