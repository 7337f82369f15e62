"""What a CPU can show of a graph's fitness for a GPU."""

import collections
import copy
import functools
import itertools
import math

import tensorflow as tf
from tensorflow.python.framework import kernels  # TensorFlow has no public way to list them.

from tacotron_tf.training.batches import Batches
from tacotron_tf.training.state import RunState, StageState

# Placement replaces these by their bodies, or they stand for a function's inputs and outputs.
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


def assert_fit_for_a_gpu(step):
    """Of a `TrainStep` that has run: its operations, and the shapes that it would get on a GPU."""
    assert without_gpu_kernel(step._one_step.graph) == set()

    cluster = copy.copy(step._cluster)
    cluster.on_gpu = True
    state, sizes = RunState({step.stage.name: StageState()}), collections.defaultdict(set)
    for _, shards in itertools.islice(
        Batches(step.stage, step._settings, cluster).stream(state), 12
    ):
        for name, values in itertools.chain(*(shard.items() for shard in shards)):
            for axis, size in enumerate(values.shape):
                sizes[name, axis].add(size)
    for axis, seen in sizes.items():  # So no length up to the longest could add a thirteenth.
        assert max(seen) <= 12 * math.gcd(*seen), (axis, seen)
    assert all(each.finite for each in step.dry_run(shards, step.controls(state, 0.5)).values())
