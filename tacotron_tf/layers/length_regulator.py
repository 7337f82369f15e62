"""Moves values between symbols and frames, with no loop. Shapes: B rows, L symbols, T frames."""

import tensorflow as tf

from tacotron_tf.layers.basic import Block, dense, round_up


class HardAlignment:
    """Which of L symbols each of T frames belongs to."""

    def __init__(
        self, durations: tf.Tensor, steps: tf.Tensor | None = None, sizes: tf.Tensor | None = None
    ) -> None:
        """`durations` is int32 [B, L]. T is `steps`, or else the longest row's length.

        Given `sizes`, T is rounded up to one of them.
        """
        self.frames = tf.reduce_sum(durations, axis=1)  # [B]
        if steps is None:
            steps = tf.maximum(tf.reduce_max(self.frames), 1)
        if sizes is not None:
            steps = round_up(steps, sizes)
        lengths = tf.cast(durations, tf.float32)[:, None, :]
        starts = tf.cast(tf.cumsum(durations, axis=1) - durations, tf.float32)[:, None, :]
        elapsed = tf.cast(tf.range(steps), tf.float32)[None, :, None] + 0.5 - starts
        self._spans = tf.transpose(tf.concat([starts, lengths], axis=1), [0, 2, 1])  # [B, L, 2]
        self.matrix = tf.cast((elapsed > 0) & (elapsed < lengths), tf.float32)  # [B, T, L]
        self.mask = tf.reduce_sum(self.matrix, axis=2, keepdims=True)  # [B, T, 1]
        self._elapsed = tf.reduce_sum(self.matrix * elapsed, axis=2, keepdims=True)
        self._length = tf.reduce_sum(self.matrix * lengths, axis=2, keepdims=True)

    def expand(self, values: tf.Tensor) -> tf.Tensor:
        """[B, L, C] -> [B, T, C]: each symbol's values, repeated for as long as it lasts."""
        return self.matrix @ values

    def average(self, values: tf.Tensor) -> tf.Tensor:
        """[B, T, 1] -> [B, L, 1]: the mean of each symbol's non-zero values, or else 0."""
        present = tf.cast(values != 0, tf.float32)
        total, count = (tf.matmul(self.matrix, x, transpose_a=True) for x in (values, present))
        return total / tf.maximum(count, 1)

    def stretch(self, values: tf.Tensor, source: "HardAlignment") -> tf.Tensor:
        """[B, frames of `source`, C] -> [B, T, C], stretching each symbol by itself."""
        start, length = tf.split(self.expand(source._spans), 2, axis=-1)
        place = (start + self._elapsed * length / tf.maximum(self._length, 1) - 0.5)[..., 0]
        below, last = tf.floor(place), tf.maximum(source.frames - 1, 0)[:, None]
        before, after = (
            tf.gather(values, tf.minimum(tf.maximum(index, 0), last), batch_dims=1)
            for index in (tf.cast(below, tf.int32), tf.cast(below, tf.int32) + 1)
        )
        return before + (after - before) * (place - below)[..., None]

    def positions(self) -> tf.Tensor:
        """[B, T, 4]: how far through its symbol a frame is, how near each end, and the length."""
        through = 2 * self._elapsed / tf.maximum(self._length, 1) - 1
        near_start = 2 * tf.exp(-self._elapsed / 3)
        near_end = 2 * tf.exp((self._elapsed - self._length) / 3)
        length = tf.math.log(self._length + 1) - 2
        return tf.concat([through, near_start, near_end, length], axis=-1) * self.mask


class LengthRegulator(Block):
    """[B, L, C] -> [B, T, C]: repeats each symbol's vector for its duration.

    Args:
        width: C.
        positions: Whether to add where each frame lies in its symbol. Convolutions need that.
    """

    def __init__(self, width: int, positions: bool) -> None:
        super().__init__()
        self.frame_positions = dense(4, width) if positions else None
        self.output_shape = (None, None, width)

    def call(self, x: tf.Tensor, *, alignment: HardAlignment) -> tf.Tensor:
        y = alignment.expand(x)
        if self.frame_positions is not None:
            y += self.frame_positions(alignment.positions())
        return y
