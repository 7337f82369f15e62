"""Replaces what tf2onnx makes of Keras's layers with the few ONNX operations that do the same.

A pattern is a tuple of an operation and its inputs. An input is another pattern, or a name for
whichever tensor stands there; a name that is used twice must be the same tensor. What matches no
pattern stays as it is, and is only slower.
"""

from collections.abc import Callable, Iterator
from typing import Any

import onnx
from onnx.helper import make_node

Pattern = str | tuple[Any, ...]
Nodes = list[onnx.NodeProto]

_CENTRED = ("Sub", "x", ("GlobalAveragePool", "x"))  # On [B, T, C], that is the mean over C.
_MEAN = ("GlobalAveragePool", _CENTRED)
_VARIANCE = ("Sub", ("GlobalAveragePool", ("Mul", _CENTRED, _CENTRED)), ("Mul", _MEAN, _MEAN))
_FACTOR = ("Reciprocal", ("Sqrt", ("Add", ("Max", _VARIANCE, "zero"), "epsilon")))
_LAYER_NORM = ("Add", ("Mul", _CENTRED, ("Mul", _FACTOR, "scale")), "bias")

_LEADING_SIZES = ("Gather", ("Cast", ("Shape", "x")), "axes")
_FLAT_PRODUCT = ("MatMul", ("Reshape", "x", "flat"), "kernel")
_DENSE = ("Reshape", _FLAT_PRODUCT, ("Cast", ("Concat", _LEADING_SIZES, "width")))

_BIASED_CONV = ("Add", ("Squeeze", ("Conv", "x", "kernel"), "axis"), ("Reshape", "bias", "shape"))
_CONV_RELU = ("Transpose", ("Relu", _BIASED_CONV))

_CHANNELS_LAST = ("Squeeze", ("Transpose", ("Relu", "convolved")), "axis")  # A fused _CONV_RELU.
_DENSE_AFTER_CONV = ("Add", ("MatMul", _CHANNELS_LAST, "kernel"), "bias")

_SLICE = ("Slice", "x", "starts", "ends", "axes", "steps")
_OPEN_END = 10**9  # tf2onnx's.


class _Match:
    """What a pattern found: its tensors by name, and its nodes by operation."""

    def __init__(
        self, graph: onnx.GraphProto, constants: dict[str, onnx.TensorProto], output: str
    ) -> None:
        self._graph, self._constants, self.output = graph, constants, output
        self.tensors: dict[str, str] = {}
        self.nodes: dict[str, onnx.NodeProto] = {}

    def rank(self, name: str) -> int | None:
        """Of a weight, which is still one of the graph's inputs; None for any other tensor."""
        weights = (each for each in self._graph.input if each.name == self.tensors[name])
        return next((len(each.type.tensor_type.shape.dim) for each in weights), None)

    def value(self, name: str) -> Any:
        """As numbers or lists; None if the tensor is computed."""
        constant = self._constants.get(self.tensors[name])
        return None if constant is None else onnx.numpy_helper.to_array(constant).tolist()


Rules = dict[Pattern, Callable[[_Match], Nodes | None]]


def fuse(graph: onnx.GraphProto) -> None:
    """In two rounds, since the second matches what the first makes."""
    layers: Rules = {_LAYER_NORM: _layer_norm, _DENSE: _dense, _CONV_RELU: _conv_relu}
    _rewrite(graph, layers | {_SLICE: _whole_slice})
    _rewrite(graph, {_DENSE_AFTER_CONV: _dense_after_conv})


def _rewrite(graph: onnx.GraphProto, rules: Rules) -> None:
    constants = {tensor.name: tensor for tensor in graph.initializer}
    producers = {output: node for node in graph.node for output in node.output}

    def matches(pattern: Pattern, tensor: str, found: _Match) -> bool:
        if isinstance(pattern, str):
            return found.tensors.setdefault(pattern, tensor) == tensor
        (operation, *inputs), node = pattern, producers.get(tensor)
        if node is None or node.op_type != operation or len(node.input) != len(inputs):
            return False
        found.nodes[operation] = node
        return all(matches(*pair, found) for pair in zip(inputs, node.input, strict=True))

    def replacement(node: onnx.NodeProto) -> Nodes:
        for pattern, rule in rules.items():
            found = _Match(graph, constants, node.output[0])
            if matches(pattern, found.output, found) and (fused := rule(found)):
                return fused
        return [node]

    nodes = [each for node in graph.node for each in replacement(node)]
    del graph.node[:]
    graph.node.extend(nodes)
    prune(graph)


def prune(graph: onnx.GraphProto) -> None:
    """Removes the nodes and initializers on which no output depends."""
    needed = {value.name for value in graph.output}
    kept = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(inputs_of(node))
            kept.append(node)
    used = [tensor for tensor in graph.initializer if tensor.name in needed]
    del graph.node[:], graph.initializer[:]
    graph.node.extend(reversed(kept))
    graph.initializer.extend(used)


def inputs_of(node: onnx.NodeProto) -> Iterator[str]:
    """With those that its branches and loop bodies read."""
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from inputs_of(inner)


def _layer_norm(found: _Match) -> Nodes | None:
    epsilon = found.value("epsilon")
    if found.value("zero") != 0 or not isinstance(epsilon, float):
        return None
    inputs = [found.tensors[name] for name in ("x", "scale", "bias")]
    # The pool takes every axis after the second, however many there are.
    return [make_node("LayerNormalization", inputs, [found.output], axis=2, epsilon=epsilon)]


def _dense(found: _Match) -> Nodes | None:
    """ONNX multiplies [B, T, C] by a matrix as it is, with no reshaping."""
    if found.value("axes") != [0, 1] or (found.value("flat") or [0])[0] != -1:
        return None
    return [make_node("MatMul", [found.tensors["x"], found.tensors["kernel"]], [found.output])]


def _conv_relu(found: _Match) -> Nodes | None:
    """In this order, a runtime makes the bias, the ReLU and the transpose part of the product."""
    order = list(found.nodes["Transpose"].attribute[0].ints)
    is_by_channel = (found.value("shape") or [])[::2] == [1, 1]
    if order != [0, 2, 1] or found.value("axis") != [2] or not is_by_channel:
        return None
    flat, bias, biased, active, last, axis = (f"{found.output}/{index}" for index in range(6))
    conv = make_node("Conv", [*found.nodes["Conv"].input, bias], [biased])
    conv.attribute.extend(found.nodes["Conv"].attribute)
    return [
        make_node("Constant", [], [flat], value_ints=[-1]),
        make_node("Reshape", [found.tensors["bias"], flat], [bias]),
        conv,
        make_node("Relu", [biased], [active]),
        make_node("Transpose", [active], [last], perm=[0, 2, 3, 1]),  # [B, 1, T, C]
        make_node("Constant", [], [axis], value_ints=[1]),
        make_node("Squeeze", [last, axis], [found.output]),
    ]


def _dense_after_conv(found: _Match) -> Nodes | None:
    """As a convolution of one tap, it takes its bias, and its input in the runtime's layout."""
    kernel, bias = found.tensors["kernel"], found.tensors["bias"]
    is_dense = [found.rank(name) for name in ("kernel", "bias")] == [2, 1]
    if not is_dense or list(found.nodes["Transpose"].attribute[0].ints) != [0, 2, 3, 1]:
        return None
    turned, axes, taps, made, last = (f"{found.output}/{index}" for index in range(5))
    return [
        make_node("Transpose", [kernel], [turned]),
        make_node("Constant", [], [axes], value_ints=[2, 3]),
        make_node("Unsqueeze", [turned, axes], [taps]),  # [outputs, inputs, 1, 1]
        make_node("Conv", [found.nodes["Relu"].output[0], taps, bias], [made]),
        make_node("Transpose", [made], [last], perm=[0, 2, 3, 1]),
        make_node("Squeeze", [last, found.tensors["axis"]], [found.output]),
    ]


def _whole_slice(found: _Match) -> Nodes | None:
    """What is left of each `x[:, None]`."""
    starts, ends, steps = (found.value(name) for name in ("starts", "ends", "steps"))
    if not (starts and ends and steps) or any(starts) or min(ends) < _OPEN_END or set(steps) != {1}:
        return None
    return [make_node("Identity", [found.tensors["x"]], [found.output])]
