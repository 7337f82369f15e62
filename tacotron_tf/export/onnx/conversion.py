"""From a traced TensorFlow function to an ONNX model."""

import copy
import os
from collections.abc import Mapping
from typing import Any

import keras
import onnx
import tensorflow as tf
import tf2onnx

from tacotron_tf.errors import VoiceError
from tacotron_tf.export.onnx.fusions import fuse, inputs_of, prune
from tacotron_tf.layers.fourier import by_matrix_products
from tacotron_tf.tensorflow_setup import native_messages_hidden
from tacotron_tf.voice.runtimes.graphs import Graph

OPSET = 17
IR_VERSION = 8  # The lowest for this opset, so that old phones' runtimes open the file.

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
            custom_op_handlers=dict.fromkeys(("FloorDiv", "FloorMod"), (_floor_division, [])),
        )
    if unknown := {node.op_type for node in model.graph.node if not onnx.defs.has(node.op_type)}:
        raise VoiceError(
            f"This voice uses {', '.join(sorted(unknown))}, which ONNX lacks. "
            "Export it with --format savedmodel."
        )
    fuse(model.graph)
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


def _floor_division(graph: Any, node: Any, *_: Any, **__: Any) -> None:
    """`//` and `%`. tf2onnx's own round negative integers toward zero, unlike TensorFlow."""

    def add(operation: str, *inputs: str) -> str:
        return str(graph.make_node(operation, list(inputs)).output[0])

    dividend, divisor = node.input
    if graph.get_dtype(dividend) in (onnx.TensorProto.INT32, onnx.TensorProto.INT64):
        remainder = add("Mod", dividend, divisor)
        quotient = add("Div", add("Sub", dividend, remainder), divisor)
    else:
        quotient = add("Floor", add("Div", dividend, divisor))
        remainder = add("Sub", dividend, add("Mul", quotient, divisor))
    graph.replace_inputs(node, [remainder if node.type == "FloorMod" else quotient])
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
                onnx.external_data_helper.set_external_data(tensor, location="weights")
                tensor.ClearField("raw_data")
            graph.initializer.append(tensor)
