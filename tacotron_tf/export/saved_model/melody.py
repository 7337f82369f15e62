"""`voice/melody.py` as a graph: one sentence's prediction, with its questions' contours.

Shapes: L symbols, C contours, P passes of the model, T frames.
"""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.voice import melody
from tacotron_tf.voice.melody import Contour
from tacotron_tf.voice.options import LIMITS, NEUTRAL_CONTROLS

Predict = Callable[[tf.Tensor, Tensors], Tensors]  # Takes ids and controls, each [P, L].

_MOST_PASSES = 8  # No contour of ours needs more, and prepared text may come from anyone.


def wanted_contours(predict: Predict, ids: tf.Tensor, contours: tf.Tensor) -> tf.Tensor:
    """Of these [C, fields], less those that are for a flat ending, where the model rises itself."""

    def stays_flat(row: tf.Tensor) -> tf.Tensor:
        ones = tf.ones_like(ids, tf.float32)[None]
        predicted = predict(ids[None], {name: x * ones for name, x in NEUTRAL_CONTROLS.items()})
        symbol = tf.cast(tf.repeat(tf.range(tf.size(ids)), predicted["durations"][0]), tf.float32)
        f0, contour = predicted["f0"][0, : tf.size(symbol)], Contour(*tf.unstack(row))
        voiced = tf.boolean_mask(f0, (f0 > 0) & (contour.start <= symbol) & (symbol < contour.stop))
        ending = voiced[tf.size(voiced) * 5 // 6 :]
        return _median(ending) < _median(voiced) * 2 ** (melody.LEARNT_RISE / 12)

    def is_wanted(row: tf.Tensor) -> tf.Tensor:
        only_if_flat = Contour(*tf.unstack(row)).only_if_flat > 0
        return tf.cond(only_if_flat, lambda: stays_flat(row), lambda: tf.constant(True))

    return tf.boolean_mask(contours, tf.map_fn(is_wanted, contours, fn_output_signature=tf.bool))


def predict_with_contours(
    predict: Predict, ids: tf.Tensor, contours: tf.Tensor, options: Tensors, table: SymbolTable
) -> Tensors:
    """A batch of one. `options` are the row's `pace` and `pitch_shift`."""
    contour = Contour(*tf.unstack(contours[..., None], axis=1))  # Each [C, 1].
    voiced = tf.gather([melody.voiced_length(symbol) for symbol in table.symbols], ids)
    start, end, scale, is_replaced = _shape(contour, voiced)
    count = tf.math.ceil(tf.reduce_max(tf.abs(end - start)) / melody.LARGEST_STEP - melody.SLACK)
    count = tf.clip_by_value(count, 1, _MOST_PASSES)
    heights = start + (tf.range(count)[:, None] + 0.5) / count * (end - start)  # [P, L]

    length, runs_on = tf.size(ids), tf.reduce_any(contour.runs_on > 0)
    slower = tf.where(runs_on & (tf.range(length) >= length - 3), melody.RUN_ON_PACE, 1.0)
    controls = NEUTRAL_CONTROLS | {
        "pitch_shift": tf.clip_by_value(options["pitch_shift"] + heights, *LIMITS["pitch_shift"]),
        "pitch_scale": scale,
        "pace": tf.clip_by_value(options["pace"] * slower, *LIMITS["pace"]),
    }
    running_on = tf.concat([ids[:-1], ids[: melody.RUN_ON_SYMBOLS]], axis=0)
    sent = tf.cond(runs_on, lambda: running_on, lambda: ids)
    own = tf.minimum(tf.range(tf.size(sent)), length - 1)  # Whose controls each sent id takes.
    passes = predict(
        tf.tile(sent[None], [tf.shape(heights)[0], 1]),
        {name: tf.gather(x + 0 * heights, own, axis=1) for name, x in controls.items()},
    )

    durations = passes["durations"][0, :length]
    symbol = tf.repeat(tf.range(length), durations)  # [T]
    frames, spans = tf.range(tf.size(symbol)), tf.gather(durations, symbol)
    halves = 2 * (frames - tf.gather(tf.cumsum(durations, exclusive=True), symbol)) + 1
    nearest = halves * tf.cast(count, tf.int32) // (2 * spans)
    streams = passes.keys() - {"frames", "durations", "stopped"}
    made = {name: tf.gather_nd(passes[name], tf.stack([nearest, frames], 1)) for name in streams}
    fade = tf.nn.relu(tf.cast(frames + 1 + melody.FADE_FRAMES - tf.size(frames), tf.float32))
    made["mel"] -= tf.where(runs_on, melody.FADE_STEP, 0.0) * fade[:, None]
    if "f0" in made:
        place = tf.cast(halves / (2 * spans), tf.float32)
        beyond = place - (tf.cast(nearest, tf.float32) + 0.5) / count
        f0 = made["f0"] * 2 ** (tf.gather(end - start, symbol) * beyond / 12)
        made["f0"] = tf.where(tf.gather(is_replaced, symbol), _smoothed(f0), f0)
    batch = {name: stream[None] for name, stream in made.items()}
    return batch | {"frames": tf.shape(frames), "stopped": passes["stopped"][:1]}


def _shape(contour: Contour, voiced: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """Each symbol's first and last pitch, its scale, and whether its melody is replaced."""
    at = tf.cast(tf.range(tf.size(voiced)), tf.float32)
    is_lifted = (contour.start <= at) & (at < contour.stop)  # [C, L]
    is_rising = (contour.rise_start <= at) & (at < contour.rise_stop)
    voiced = tf.where(is_rising, voiced, 0.0)
    total = tf.reduce_sum(voiced, axis=1, keepdims=True)
    lowest = tf.maximum(melody.RISE_FROM, contour.height - melody.STEEPEST_RISE * total)

    def pitch(edge: int) -> tf.Tensor:
        along = (at + edge - contour.start) / tf.maximum(contour.stop - contour.start, 1)
        line = tf.where(is_lifted, contour.first + along * (contour.last - contour.first), 0.0)
        climbed = tf.cumsum(voiced, axis=1, exclusive=not edge) / tf.maximum(total, 1)
        glide = lowest + climbed * (contour.height - lowest)
        return tf.reduce_sum(tf.where(is_rising, glide, line), 0)

    scales = tf.where(is_rising, melody.KEPT_IN_RISE, tf.where(is_lifted, contour.scale, 1.0))
    is_replaced = (contour.rise_start - 1 <= at) & (at < contour.rise_stop)
    return pitch(0), pitch(1), tf.reduce_prod(scales, 0), tf.reduce_any(is_replaced, 0)


def _smoothed(f0: tf.Tensor) -> tf.Tensor:
    around = tf.range(tf.size(f0))[:, None] + np.arange(len(melody.SMOOTHING), dtype=np.int32)
    windows = tf.gather(tf.pad(f0, [[melody.SMOOTHING_REACH] * 2]), around)  # [T, taps]
    total, weight = (tf.reduce_sum(x * melody.SMOOTHING, 1) for x in (windows, tf.sign(windows)))
    return tf.sign(f0) * total / tf.maximum(weight, 1)


def _median(values: tf.Tensor) -> tf.Tensor:
    """NaN if there are none."""
    count = tf.size(values)
    return tf.reduce_mean(tf.sort(values)[(count - 1) // 2 : count // 2 + 1])
