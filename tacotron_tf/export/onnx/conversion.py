"""From a traced TensorFlow function to an ONNX model."""

import copy
import os
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from tacotron_tf.errors import VoiceError
from tacotron_tf.export.onnx.fusions import fuse, inputs_of, prune
from tacotron_tf.formats.graphs import OPERATORS, WEIGHTS_LOCATION
from tacotron_tf.layers.fourier import by_matrix_products
from tacotron_tf.tensorflow_setup import native_messages_hidden
from tacotron_tf.voice.runtimes.graphs import Graph

OPSET = 17
IR_VERSION = 8  # The lowest for this opset, so that old phones' runtimes open the file.
_WRITTEN_OUT = ("Erfc", "Expm1", "Log1p", "FloorDiv", "FloorMod")

# Otherwise tf2onnx copies the graph before each of its passes, which takes most of its time.
os.environ.setdefault("TF2ONNX_CATCH_ERRORS", "false")


def convert(
    graph: Graph, weights: Mapping[str, keras.Variable], external: bool = False
) -> onnx.ModelProto:
    """The model takes its inputs in the order of `graph.inputs`.

    Args:
        graph: What to convert.
        weights: Those that the graph uses become initializers of these names.
        external: Leaves out their values, for whoever loads the model to supply.
    """
    weight_specs = [tf.TensorSpec(w.shape, w.dtype, name) for name, w in weights.items()]

    def function(*tensors: tf.Tensor) -> Mapping[str, tf.Tensor]:
        inputs, values = tensors[: len(graph.inputs)], tensors[len(graph.inputs) :]
        stand_ins = list(zip(weights.values(), values, strict=True))
        with keras.StatelessScope(stand_ins), by_matrix_products():
            return graph.function(**dict(zip(graph.inputs, inputs, strict=True)))

    with native_messages_hidden():
        model, _ = tf2onnx.convert.from_function(
            tf.function(function, autograph=False),
            input_signature=[*graph.inputs.values(), *weight_specs],
            opset=OPSET,
            custom_op_handlers=dict.fromkeys(_WRITTEN_OUT, (_in_onnx_terms, [])),
        )
    fuse(model.graph)
    if unknown := {node.op_type for node in model.graph.node} - OPERATORS:
        raise VoiceError(
            f"This voice uses {', '.join(sorted(unknown))}, which an ONNX voice cannot hold. "
            "Export it with --format savedmodel."
        )
    _add_weights(model.graph, weights, external)
    model.ir_version = IR_VERSION
    return model


def only_output(model: onnx.ModelProto, name: str) -> onnx.ModelProto:
    """A copy that computes nothing but this output."""
    part = copy.deepcopy(model)
    del part.graph.output[:]
    part.graph.output.extend(value for value in model.graph.output if value.name == name)
    prune(part.graph)
    return part


def _in_onnx_terms(graph: Any, node: Any, *_: Any, **__: Any) -> None:
    """Writes out an operation that ONNX lacks, or that tf2onnx gets wrong."""

    def add(operation: str, *inputs: str) -> str:
        return str(graph.make_node(operation, list(inputs)).output[0])

    x, *others = node.input
    dtype = onnx.helper.tensor_dtype_to_np_dtype(graph.get_dtype(x))
    one = graph.make_const(f"{node.name}/one", np.ones((), dtype)).output[0]
    if node.type == "Erfc":  # In Keras's GELU.
        result = add("Sub", one, add("Erf", x))
    elif node.type == "Expm1":
        result = add("Sub", add("Exp", x), one)
    elif node.type == "Log1p":
        result = add("Log", add("Add", x, one))
    elif dtype.kind == "i":  # tf2onnx's `//` and `%` round negative integers toward zero.
        remainder = add("Mod", x, *others)
        result = (
            remainder if node.type == "FloorMod" else add("Div", add("Sub", x, remainder), *others)
        )
    else:
        quotient = add("Floor", add("Div", x, *others))
        result = (
            quotient if node.type == "FloorDiv" else add("Sub", x, add("Mul", quotient, *others))
        )
    graph.replace_inputs(node, [result])
    node.type = "Identity"


def _add_weights(
    graph: onnx.GraphProto, weights: Mapping[str, keras.Variable], external: bool
) -> None:
    """Turns these inputs into initializers, which a runtime can fold and pack when it loads."""
    used = {name for node in graph.node for name in inputs_of(node)}
    for value in [value for value in graph.input if value.name in weights]:
        graph.input.remove(value)
        if value.name in used:
            tensor = onnx.numpy_helper.from_array(weights[value.name].numpy(), value.name)
            if external:
                onnx.external_data_helper.set_external_data(tensor, location=WEIGHTS_LOCATION)
                tensor.ClearField("raw_data")
            graph.initializer.append(tensor)
