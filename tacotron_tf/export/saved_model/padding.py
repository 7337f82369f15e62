"""Where a row ends. Callers pad with zeros, and TensorFlow Serving's batching pads after that.

It pads each request with the request's first value, so a row may be: values, zeros, that value.
"""

import tensorflow as tf

from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.text.symbols import GAP, START


def used_lengths(rows: tf.Tensor) -> tf.Tensor:
    """[B, N] -> [B]: each row's length without the zeros that pad it."""
    used = tf.cast(rows != 0, tf.int32) * tf.range(1, tf.shape(rows)[1] + 1)
    return tf.maximum(tf.reduce_max(used, axis=1), 0)


def zero_padded_audio(audio: tf.Tensor) -> tf.Tensor:
    """[B, N] samples. A last value that also starts a row of the batch is taken for padding."""
    last = _last(audio)
    is_padded = tf.reduce_any(last == tf.transpose(audio[:, :1]), axis=1)
    return _cut(audio, tf.maximum(used_lengths(audio - last), 1), is_padded)


def zero_padded_symbols(symbols: tf.Tensor, spec: VoiceSpec) -> tf.Tensor:
    """[B, L] ids. The start symbol never ends a sentence, so there it is always padding.

    Without one, a sentence may truly end as it starts. The first symbol then counts as padding
    where it is repeated, or follows a pause.
    """
    table, last = spec.symbols, _last(symbols)
    lengths = used_lengths(symbols - last)  # Up to the run of equal ids that ends the row.
    before = tf.gather(tf.pad(symbols, [[0, 0], [1, 0]]), lengths, batch_dims=1)
    pauses = [0, *(index for name, index in table.index.items() if table.is_pause(name))]
    follows_pause = tf.reduce_any(before[:, None] == pauses, axis=1)
    is_repeated = tf.shape(symbols)[1] - lengths > 1
    is_padded = tf.reduce_any(last == symbols[:, :1], axis=1) & (is_repeated | follows_pause)
    if START in table:
        is_padded |= last[:, 0] == table.index[START]
    is_padded &= lengths > 0
    if spec.text.nvidia and spec.text.nvidia.trailing_space:
        lengths += tf.cast((last[:, 0] == table.index[GAP]) & (before != 0), tf.int32)
    return _cut(symbols, lengths, is_padded)


def _last(rows: tf.Tensor) -> tf.Tensor:
    """[B, 1]; zeros if the rows are empty."""
    return tf.reduce_sum(rows[:, -1:], axis=1, keepdims=True)


def _cut(rows: tf.Tensor, lengths: tf.Tensor, is_padded: tf.Tensor) -> tf.Tensor:
    is_kept = tf.sequence_mask(lengths, tf.shape(rows)[1]) | ~is_padded[:, None]
    return tf.where(is_kept, rows, tf.zeros_like(rows))
