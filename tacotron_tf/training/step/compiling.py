"""What the step needs of TensorFlow's graphs: to compile, prune and name them."""

import collections
import contextlib
import itertools
import zlib
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias
from unittest import mock

import tensorflow as tf
from tensorflow.python import pywrap_tfe

Function = Callable[..., Any]
ConcreteFunction: TypeAlias = tf.types.experimental.ConcreteFunction

_times_traced: collections.Counter[str] = collections.Counter()


def compiled(function: Function, jit: bool) -> Function:
    """The function as one XLA program if `jit`, and otherwise as it is."""
    return tf.function(function, jit_compile=True, autograph=False) if jit else function


def when(condition: tf.Tensor, action: Callable[[], object]) -> None:
    """Within a graph, has `action` change its variables only if the condition holds."""

    def act() -> tuple[()]:
        action()
        return ()

    tf.cond(condition, act, tuple)


def pruned(function: ConcreteFunction, tensor: tf.Tensor) -> Function:
    """A function of the same arguments that computes only one of its tensors, untraced."""
    needed, waiting = set(), [tensor.op]
    while waiting:
        if (operation := waiting.pop()).name not in needed:
            needed.add(operation.name)
            waiting += [*(each.op for each in operation.inputs), *operation.control_inputs]
    whole = function.graph.as_graph_def()
    nodes = [node for node in whole.node if node.name in needed]
    graph = type(whole)(node=nodes, library=whole.library, versions=whole.versions)

    def call(*arguments: Any) -> tf.Tensor:
        values = [*tf.nest.flatten(arguments), *function.captured_inputs]
        pairs = zip(function.inputs, values, strict=True)
        given = {each.name: tf.identity(value) for each, value in pairs if each.op.name in needed}
        return tf.graph_util.import_graph_def(graph, given, [tensor.name])[0]

    return call


@contextlib.contextmanager
def repeatable_names(key: str) -> Iterator[None]:
    """Makes what is traced here the same in every process, so that XLA finds it in its cache.

    TensorFlow numbers functions and captured variables from a counter that every eager operation
    advances, and those numbers are part of the cache's key.
    """
    _times_traced[key] += 1
    first = (zlib.crc32(f"{key}/{_times_traced[key]}".encode()) + 1) * 10**7
    with mock.patch.object(pywrap_tfe, "TFE_Py_UID", itertools.count(first).__next__):
        yield
