"""Runs a voice, a standalone vocoder or a standalone encoder in TensorFlow."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tacotron_tf.formats.graphs import Interface
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import ENCODER, VOCODER
from tacotron_tf.models.loading import load_networks
from tacotron_tf.voice.assembly import only
from tacotron_tf.voice.backend import Arrays, Backend, row
from tacotron_tf.voice.runtimes import graphs as methods
from tacotron_tf.voice.runtimes.graphs import Graph, Graphs, Signature

# What a GPU is given. Coarse, because one sentence leaves most of it idle.
# Anything longer keeps its size.
SIZES = tuple(16 << power for power in range(12))


def load_encoder(voice: StoredVoice) -> Callable[[np.ndarray], np.ndarray]:
    """A function from a clip's log-mel [frames, bands] to its speaker embedding."""
    encoder = load_networks(only(voice, ENCODER))[ENCODER]
    embed = _Traced(methods.embed_graph(encoder, voice.spec.networks[ENCODER].mel, batch=1))
    return lambda mel: embed({"mel": mel[None], "frames": row(len(mel))})["embedding"][0]


class KerasBackend(Backend):
    """Speaks with whatever the networks' variables hold at the time."""

    def __init__(self, graphs: Graphs) -> None:
        named = graphs.by_name(batch=1, optional=True)
        super().__init__(graphs.interface, named["predict"].inputs, len(graphs.spec.speakers))
        self._traced = {name: _Traced(graph) for name, graph in named.items()}

    @classmethod
    def load(cls, voice: StoredVoice) -> "KerasBackend":
        return cls(Graphs.load(voice))

    def _run(self, method: str, inputs: Arrays) -> Arrays:
        return self._traced[method](inputs)


class KerasVocoder(Backend):
    """A vocoder alone, which can only `generate`, and `complete` the streams for that."""

    def __init__(self, voice: StoredVoice) -> None:
        vocoder, mel = load_networks(only(voice, VOCODER))[VOCODER], voice.spec.vocoder.mel
        super().__init__(Interface((), tuple(vocoder.streams), vocoder.context_frames))
        self.complete = _Traced(methods.complete_graph(vocoder, mel, batch=1))
        self._generate = _Traced(methods.generate_graph(vocoder, mel, batch=1))

    def _run(self, method: str, inputs: Arrays) -> Arrays:
        return self._generate(inputs)


class _Traced:
    """Traces once, with open lengths.

    A GPU is given few shapes, since cuDNN would tune its convolutions anew for every sentence.
    The networks mask what lies past a row's length.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph  # A traced function does not keep its variables alive.
        self._is_padded = on_gpu()
        if self._is_padded and "symbols" in graph.inputs:  # Only the model can count its frames.
            predict = graph.function
            graph = Graph(lambda **x: predict(**x, padded_sizes=tf.constant(SIZES)), graph.inputs)
        self._function = graph.trace()

    def __call__(self, inputs: Arrays) -> Arrays:
        given = _padded(inputs, self._graph.inputs) if self._is_padded else inputs
        tensors = self._function(**{name: tf.constant(given[name]) for name in self._graph.inputs})
        outputs = {name: tensor.numpy() for name, tensor in tensors.items()}
        return trim_outputs(outputs, inputs) if self._is_padded else outputs


def on_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))


def _padded(inputs: Arrays, signature: Signature) -> Arrays:
    """Pads each open axis to one of `SIZES`."""
    padded = {}
    for name, spec in signature.items():
        sizes = zip(inputs[name].shape, spec.shape, strict=True)
        widths = [(0, 0 if fixed else _round_up(size) - size) for size, fixed in sizes]
        padded[name] = np.pad(inputs[name], widths, constant_values=name == "pace")  # It divides.
    return padded


def trim_outputs(outputs: Arrays, inputs: Arrays) -> Arrays:
    """Cuts what came of padded inputs to the shapes that the unpadded `inputs` would have given."""
    frames = int((outputs if "frames" in outputs else inputs)["frames"][0])
    trimmed = dict(outputs)
    for name, values in outputs.items():
        if name == "durations":
            trimmed[name] = values[:, : inputs["symbols"].shape[1]]
        elif name == "audio":
            hop = values.shape[1] // outputs["phases"].shape[1]
            trimmed[name] = values[:, : frames * hop]
        elif values.ndim > 1 and name != "embedding":
            trimmed[name] = values[:, :frames]
    return trimmed


def _round_up(size: int) -> int:
    return next((each for each in SIZES if each >= size), size)
