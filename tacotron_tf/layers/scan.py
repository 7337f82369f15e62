"""Runs a step along a sequence, in one graph loop. Time is the first axis here.

Left to itself, TensorFlow forms a whole gradient for each matrix at every step, and adds them up.
For a recurrent network that is most of the work. `scan` forms each once, after the loop.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import tensorflow as tf

from tacotron_tf.layers.basic import Tensors

# multiply(name, x) is x times that matrix. A step may use each matrix once.
Multiply: TypeAlias = Callable[[str, tf.Tensor], tf.Tensor]
# step(inputs, state, multiply) gives the next state, and what to collect.
Step: TypeAlias = Callable[[Tensors, Any, Multiply], tuple[Any, Tensors]]
# From this many elements on, a CPU multiplies faster with the matrix on the left.
_LARGE_MATRIX = 2**20


def multiplier(matrices: Tensors) -> Multiply:
    """Products are formed in each matrix's own precision."""
    return lambda name, x: _times(x, matrices[name])


def scan(
    step: Step, inputs: Tensors, state: Any, matrices: Tensors, learning: bool
) -> dict[str, tf.Tensor]:
    """Gives what the steps collected, stacked. `learning` changes the speed, never the result.

    A matrix is [inputs, outputs], or a stack of those.
    """
    steps = tf.shape(next(iter(inputs.values())))[0]
    first = {name: values[0] for name, values in inputs.items()}
    # A dry run, which the graph never runs but for its shapes.
    products: dict[str, tf.Tensor] = {}
    operands: dict[str, tf.Tensor] = {}

    def note(name: str, x: tf.Tensor) -> tf.Tensor:
        if learning:
            operands[name] = x
        return products.setdefault(name, _times(x, matrices[name]))

    collected = step(first, state, note)[1]
    factors: dict[str, tf.Tensor] = {}  # What each matrix was multiplied by, once the loop has run.
    taps = {
        name: _tap(matrices[name], tf.concat([[steps], tf.shape(product)], 0), factors, name)
        for name, product in products.items()
        if learning
    }

    transposed = {name: tf.linalg.matrix_transpose(matrices[name]) for name in taps}

    def body(state: Any, queues: Any, stacks: Any) -> tuple[Any, Any, Any]:
        (own, tapped), queues = _pop(queues, (inputs, taps))
        used = {}

        def multiply(name: str, x: tf.Tensor) -> tf.Tensor:
            if name not in tapped:
                return _times(x, matrices[name])
            used[name] = tf.stop_gradient(x)
            return tf.add_n([_product(x, matrices[name], transposed[name]), tapped[name]])

        state, outputs = step(own, state, multiply)
        return state, queues, tf.nest.map_structure(_push, stacks, (dict(outputs), used))

    stacks = tf.nest.map_structure(lambda like: _empty(like, steps), (dict(collected), operands))
    queues = [_queue(values) for values in tf.nest.flatten((inputs, taps))]
    *_, (outputs, used) = tf.while_loop(
        lambda *_: True, body, (state, queues, stacks), maximum_iterations=steps
    )
    factors.update({name: _to_tensor(stack) for name, stack in used.items()})
    return {
        name: tf.ensure_shape(_to_tensor(stack), [None, *collected[name].shape])
        for name, stack in outputs.items()
    }


def _product(x: tf.Tensor, matrix: tf.Tensor, transposed: tf.Tensor) -> tf.Tensor:
    """Has a gradient for `x` alone. On a CPU, transposing within a thin product is very slow."""

    def times(x: tf.Tensor, matrix: tf.Tensor, transposed: tf.Tensor) -> tf.Tensor:
        if matrix.shape.rank > 2 or matrix.shape.num_elements() < _LARGE_MATRIX:
            return _times(x, matrix)
        columns = tf.cast(tf.transpose(x), matrix.dtype)
        return tf.cast(tf.transpose(tf.matmul(transposed, columns)), tf.float32)

    @tf.custom_gradient
    def product(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        y = times(x, tf.stop_gradient(matrix), tf.stop_gradient(transposed))
        return y, lambda upstream: times(upstream, transposed, matrix)

    return product(x)


def _times(x: tf.Tensor, matrix: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.matmul(tf.cast(x, matrix.dtype), matrix), tf.float32)


def _tap(matrix: tf.Tensor, shape: tf.Tensor, factors: Tensors, name: str) -> tf.Tensor:
    """Zeros to add to the products. Their gradient is the products', and passes to the matrix."""

    @tf.custom_gradient
    def zeros(matrix: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            stack = "s" * (matrix.shape.rank - 2)
            x, y = (tf.cast(each, matrix.dtype) for each in (factors[name], upstream))
            return tf.einsum(f"t{stack}ri,t{stack}ro->{stack}io", x, y)

        return tf.zeros(shape), gradient

    return zeros(matrix)


# A TensorArray's gradient costs time in proportion to its length at every step. A stack's does not.


def _queue(values: tf.Tensor) -> tf.Tensor:
    shape = tf.shape(values)
    backwards = tf.reverse(tf.reshape(values, [1, shape[0], -1]), [1])  # This form is a plain copy.
    return tf.raw_ops.TensorListFromTensor(tensor=tf.reshape(backwards, shape), element_shape=-1)


def _pop(queues: list[tf.Tensor], like: Any) -> tuple[Any, list[tf.Tensor]]:
    popped = [
        tf.raw_ops.TensorListPopBack(input_handle=queue, element_shape=-1, element_dtype=tf.float32)
        for queue in queues
    ]
    for (_, value), whole in zip(popped, tf.nest.flatten(like), strict=True):
        value.set_shape(whole.shape[1:])
    values = tf.nest.pack_sequence_as(like, [value for _, value in popped])
    return values, [queue for queue, _ in popped]


def _empty(like: tf.Tensor, steps: tf.Tensor) -> tf.Tensor:
    """XLA must know a stack's size beforehand."""
    return tf.raw_ops.EmptyTensorList(
        element_shape=like.shape if like.shape.is_fully_defined() else -1,
        max_num_elements=steps,
        element_dtype=tf.float32,
    )


def _push(stack: tf.Tensor, value: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.TensorListPushBack(input_handle=stack, tensor=value)


def _to_tensor(stack: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.TensorListStack(
        input_handle=stack, element_shape=-1, element_dtype=tf.float32
    )
