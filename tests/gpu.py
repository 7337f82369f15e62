"""What a CPU can show of a graph's fitness for a GPU."""

import functools

import tensorflow as tf
from tensorflow.python.framework import kernels  # TensorFlow has no public way to list them.

# Placement replaces these by their bodies, or they stand for a function's inputs and outputs.
_ENDS = {"Placeholder", "Identity"}  # A function's inputs and outputs.
_STRUCTURE = {"If", "StatelessIf", "While", "StatelessWhile", "Placeholder"}


def without_gpu_kernel(graph):
    """Its operations, in its loops and functions too, that only a CPU can run for their types."""
    definition = graph.as_graph_def()
    inner = (node for function in definition.library.function for node in function.node_def)
    found = set()
    for node in (*definition.node, *inner):
        types = {name: value.type for name, value in node.attr.items() if value.HasField("type")}
        is_numeric = tf.string.as_datatype_enum not in types.values()
        if is_numeric and node.op not in _STRUCTURE and not _runs_on_gpu(node.op, *types.items()):
            names = sorted(tf.as_dtype(each).name for each in types.values())
            found.add(f"{node.op}({', '.join(names)})")
    return found


@functools.cache
def _runs_on_gpu(operation, *types):
    given = dict(types)
    return any(
        all(
            given[each.name] in each.allowed_values.list.type
            for each in kernel.constraint
            if each.name in given
        )
        for kernel in kernels.get_registered_kernels_for_op(operation).kernel
        if kernel.device_type in ("GPU", "DEFAULT")
    )


def launches(graph):
    """The compiled programs that a graph calls, and how many other operations it has."""
    operations = [each for each in graph.get_operations() if each.type not in _ENDS]
    programs = [each for each in operations if each.node_def.attr["_XlaMustCompile"].b]
    return len(programs), len(operations) - len(programs)
