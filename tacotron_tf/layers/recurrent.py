"""Recurrent layers of plain operations, which run alike on any device and in any export.

Shapes: B rows, T steps, H units. All that does not depend on the state is computed before the loop.
"""

import abc
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.layers.basic import Block, Tensors, all_steps, dense
from tacotron_tf.layers.random import dropout
from tacotron_tf.layers.scan import Multiply, scan

State = tuple[tf.Tensor, ...]  # Each [B, H]. The first is the output.


class Cell(Block):
    """Maps [B, T, inputs] to [B, T, H], or takes one `step` within another's loop.

    A step may also be given `feedback` channels, which only the loop itself can know. `dropout`
    acts on the output, which is carried on as it is. `zoneout` is the chance that a unit keeps
    its old value.
    """

    gate_biases: tuple[float, ...]  # Where each starts.
    states: int

    def __init__(
        self, inputs: int, width: int, feedback: int = 0, dropout: float = 0, zoneout: float = 0
    ) -> None:
        super().__init__()
        self.width, self.dropout, self.zoneout = width, dropout, zoneout
        biases = np.repeat(self.gate_biases, width)
        self.input_projection = dense(inputs, len(biases))
        self.input_projection.bias.assign(biases)
        rows = feedback + width  # The feedback's come first.
        spread = keras.initializers.RandomUniform(-(rows**-0.5), rows**-0.5)
        self.recurrent_kernel = self.weight((rows, len(biases)), spread)

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        inputs = self.prepare(swap_time(x), training)
        return swap_time(self.run(inputs, self.matrices(), training))

    def prepare(self, x: tf.Tensor, training: bool = False) -> dict[str, tf.Tensor]:
        """[T, B, inputs] -> the `inputs` of every step, each [T, B, ...]."""
        inputs = self._by_product(all_steps(self.input_projection, x))
        ones = tf.ones([tf.shape(x)[0], tf.shape(x)[1], self.width])
        if training and self.dropout:
            inputs["kept"] = dropout(ones, self.dropout)
        if training and self.zoneout:
            for index in range(self.states):
                kept = dropout(ones, self.zoneout)
                inputs[f"moved{index}"] = kept * (1 - self.zoneout)
        return inputs

    def start(self, like: tf.Tensor) -> State:
        """Zeros, with the leading axes of `like`."""
        zeros = tf.zeros(tf.concat([tf.shape(like)[:-1], [self.width]], axis=0))
        return (tf.ensure_shape(zeros, [*like.shape[:-1], self.width]),) * self.states

    def step(
        self, inputs: Tensors, state: State, multiply: Multiply, feedback: Sequence[tf.Tensor] = ()
    ) -> State:
        new = list(self._advance(inputs, state, multiply, feedback))
        if self.zoneout:
            for index, old in enumerate(state):
                moved = inputs.get(f"moved{index}", 1 - self.zoneout)
                new[index] = old + (new[index] - old) * moved
        if "kept" in inputs:
            new[0] *= inputs["kept"]
        return tuple(new)

    def run(self, inputs: Tensors, matrices: Tensors, training: bool) -> tf.Tensor:
        """Takes every step, and gives their outputs, time first."""

        def step(own: Tensors, state: State, multiply: Multiply) -> tuple[State, Tensors]:
            state = self.step(own, state, multiply)
            return state, {"output": state[0]}

        start = self.start(inputs["gates"][0])
        return scan(step, inputs, start, matrices, learning=training)["output"]

    def matrices(self) -> dict[str, tf.Tensor]:
        """What `step` multiplies by."""
        return self._by_product(tf.cast(self.recurrent_kernel, self.compute_dtype))

    def _by_product(self, joined: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"gates": joined}

    @abc.abstractmethod
    def _advance(
        self, inputs: Tensors, state: State, multiply: Multiply, feedback: Sequence[tf.Tensor]
    ) -> State: ...


class LSTM(Cell):
    """Its gates lie in the order input, forget, candidate, output."""

    gate_biases, states = (0.0, 0.0, 0.0, 0.0), 2

    def _advance(
        self, inputs: Tensors, state: State, multiply: Multiply, feedback: Sequence[tf.Tensor]
    ) -> State:
        output, memory = state
        gates = _preactivation("gates", inputs, [*feedback, output], multiply)
        input_gate, forget_gate, candidate, output_gate = tf.split(gates, 4, axis=-1)
        written = tf.sigmoid(input_gate) * tf.tanh(candidate)
        memory = tf.add_n([tf.sigmoid(forget_gate) * memory, written])
        return tf.sigmoid(output_gate) * tf.tanh(memory), memory


class GRU(Cell):
    """Cho's original, which resets before it multiplies. Its order is reset, update, candidate."""

    gate_biases, states = (1.0, 1.0, 0.0), 1

    def _by_product(self, joined: tf.Tensor) -> dict[str, tf.Tensor]:
        gates, candidate = tf.split(joined, [2 * self.width, self.width], axis=-1)
        return {"gates": gates, "candidate": candidate}

    def _advance(
        self, inputs: Tensors, state: State, multiply: Multiply, feedback: Sequence[tf.Tensor]
    ) -> State:
        (output,) = state
        gates = tf.sigmoid(_preactivation("gates", inputs, [*feedback, output], multiply))
        reset, update = tf.split(gates, 2, axis=-1)
        seen = [*feedback, reset * output]
        candidate = tf.tanh(_preactivation("candidate", inputs, seen, multiply))
        return (tf.add_n([candidate, update * tf.add_n([output, -candidate])]),)


CELLS: dict[str, type[Cell]] = {"gru": GRU, "lstm": LSTM}


class Bidirectional(Block):
    """[B, T, inputs] -> [B, T, 2H]. The backward "gru" or "lstm" starts at each row's end."""

    def __init__(self, cell: str, inputs: int, width: int) -> None:
        super().__init__()
        self.forward, self.backward = (CELLS[cell](inputs, width) for _ in range(2))

    def call(self, x: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        lengths = tf.cast(tf.reduce_sum(mask, axis=[1, 2]), tf.int32)

        def reverse(sequence: tf.Tensor) -> tf.Tensor:
            return tf.reverse_sequence(sequence, lengths, seq_axis=0, batch_axis=1)

        # Stacked, the two directions share one loop.
        x = swap_time(x)
        inputs = self.forward.prepare(x), self.backward.prepare(reverse(x))
        matrices = self.forward.matrices(), self.backward.matrices()
        outputs = self.forward.run(  # [T, 2, B, H]
            tf.nest.map_structure(lambda *pair: tf.stack(pair, axis=1), *inputs),
            tf.nest.map_structure(lambda *pair: tf.stack(pair), *matrices),
            training,
        )
        forward, backward = tf.unstack(outputs, 2, axis=1)
        return swap_time(tf.concat([forward, reverse(backward)], axis=-1)) * mask


def swap_time(x: tf.Tensor) -> tf.Tensor:
    """[B, T, C] <-> [T, B, C]."""
    return tf.transpose(x, [1, 0, 2])


def _preactivation(
    name: str, inputs: Tensors, parts: Sequence[tf.Tensor], multiply: Multiply
) -> tf.Tensor:
    # Unlike `+`, add_n cannot broadcast, which spares its gradient several operations a step.
    return tf.add_n([inputs[name], multiply(name, tf.concat(parts, axis=-1))])
