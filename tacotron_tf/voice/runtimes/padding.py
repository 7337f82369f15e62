"""Few shapes for a GPU, where cuDNN would tune its convolutions anew for every sentence."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tacotron_tf.voice.backend import Arrays
from tacotron_tf.voice.runtimes.graphs import Graph

# Coarse, because one sentence leaves most of a GPU idle. Anything longer keeps its size.
SIZES = tuple(16 << power for power in range(12))


def on_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))


def padding_frames(graph: Graph) -> Graph:
    """An acoustic model pads its frames itself, since only it knows how many there will be."""
    if "symbols" not in graph.inputs:
        return graph
    return Graph(
        lambda **inputs: graph.function(**inputs, padded_sizes=tf.constant(SIZES)), graph.inputs
    )


def pad_inputs(inputs: Arrays, signature: Mapping[str, tf.TensorSpec]) -> Arrays:
    """Pads each open axis to one of `SIZES`. The networks mask what lies past a row's length."""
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
