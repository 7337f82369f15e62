"""From a traced TensorFlow function to an ONNX model."""

import itertools
import os
import tempfile
from collections import Counter
from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import onnx
import onnxruntime
import tensorflow as tf
import tf2onnx

from tacotron_tf.errors import VoiceError
from tacotron_tf.export.onnx.layers import LAYER_NORM
from tacotron_tf.formats.graphs import OPERATORS, WEIGHTS_LOCATION
from tacotron_tf.layers.fourier import by_matrix_products
from tacotron_tf.tensorflow_setup import native_messages_hidden
from tacotron_tf.voice.runtimes.graphs import Graph
from tacotron_tf.voice.runtimes.onnx_runtime import FATAL_ONLY

OPSET = 17
IR_VERSION = 8  # The lowest for this opset, so that old phones' runtimes open the file.
_WRITTEN_OUT = ("Erfc", "Expm1", "Log1p", "FloorDiv", "FloorMod")
_OPEN_END = 10**9  # Of a slice, as tf2onnx writes it.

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

    handlers = dict.fromkeys(_WRITTEN_OUT, _in_onnx_terms) | {"PyFuncStateless": _layer_norm}
    with native_messages_hidden():
        model, _ = tf2onnx.convert.from_function(
            tf.function(function, autograph=False),
            input_signature=[*graph.inputs.values(), *weight_specs],
            opset=OPSET,
            custom_op_handlers={name: (handler, []) for name, handler in handlers.items()},
        )
    if unknown := {node.op_type for node in model.graph.node} - OPERATORS:
        raise VoiceError(
            f"This voice uses {', '.join(sorted(unknown))}, which an ONNX voice cannot hold. "
            "Export it with --format savedmodel."
        )
    model.ir_version = IR_VERSION
    _simplify(model)
    _shorten_names(model.graph)
    _add_weights(model.graph, weights, external)
    return model


def _layer_norm(graph: Any, node: Any, *_: Any, **__: Any) -> None:
    if LAYER_NORM in node.name:
        node.attr.clear()
        node.set_attr("epsilon", node.inputs[3].get_tensor_value())
        graph.replace_inputs(node, node.input[:3])
        node.type = "LayerNormalization"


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
        result = add("Mod", x, *others)
        if node.type == "FloorDiv":
            result = add("Div", add("Sub", x, result), *others)
    else:
        result = add("Floor", add("Div", x, *others))
        if node.type == "FloorMod":
            result = add("Sub", x, add("Mul", result, *others))
    graph.replace_inputs(node, [result])
    node.type = "Identity"


def _simplify(model: onnx.ModelProto) -> None:
    """Does once what ONNX Runtime would do at each load, as far as any runtime can run it."""
    constants = _constants(model.graph)
    for node in model.graph.node:  # Each `x[:, None]` leaves a slice that takes everything.
        bounds = node.input[1:]
        if node.op_type == "Slice" and len(bounds) == 4 and constants.keys() >= set(bounds):
            starts, ends, _, steps = (constants[name] for name in bounds)
            if (starts == 0).all() and (ends >= _OPEN_END).all() and (steps == 1).all():
                node.CopyFrom(onnx.helper.make_node("Identity", node.input[:1], node.output))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = FATAL_ONLY
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = path = f"{folder}/model.onnx"
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        model.graph.CopyFrom(onnx.load(path).graph)


def _shorten_names(graph: onnx.GraphProto) -> None:
    """TensorFlow's, which spell out each layer's place, would be half of a small model."""
    names = {value.name: value.name for value in (*graph.input, *graph.output)} | {"": ""}
    for tensor in graph.initializer:
        tensor.name = names.setdefault(tensor.name, str(len(names)))
    for node in graph.node:
        for tensors in (node.input, node.output):
            tensors[:] = [names.setdefault(name, str(len(names))) for name in tensors]
        node.name = node.output[0]
    del graph.value_info[:]


def _add_weights(
    graph: onnx.GraphProto, weights: Mapping[str, keras.Variable], external: bool
) -> None:
    """Turns these inputs into initializers, which a runtime can fold and pack when it loads."""
    uses = Counter(itertools.chain(*(node.input for node in graph.node)))
    values = {name: weight.numpy() for name, weight in weights.items() if name in uses}
    constants = _constants(graph)
    for node in (node for node in graph.node if node.op_type == "Reshape"):
        name, shape = node.input
        if name in values and uses[name] == 1 and shape in constants:  # That spares a copy.
            values[name] = values[name].reshape(constants[shape])
            node.CopyFrom(onnx.helper.make_node("Identity", [name], node.output))
            uses[shape] -= 1
    for tensor in [tensor for tensor in graph.initializer if not uses[tensor.name]]:
        graph.initializer.remove(tensor)  # A runtime would warn of it.
    for value in [value for value in graph.input if value.name in weights]:
        graph.input.remove(value)
    for name, array in values.items():
        tensor = onnx.numpy_helper.from_array(array, name)
        if external:
            onnx.external_data_helper.set_external_data(tensor, location=WEIGHTS_LOCATION)
            tensor.ClearField("raw_data")
        graph.initializer.append(tensor)


def _constants(graph: onnx.GraphProto) -> dict[str, np.ndarray]:
    return {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
