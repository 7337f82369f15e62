"""The loops in which a decoder is fed its own output. Shapes are as in `decoder.py`."""

import statistics
from dataclasses import replace
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.dsp.excitation import white_noise
from tacotron_tf.layers.basic import Tensors
from tacotron_tf.layers.random import dropout, next_seed
from tacotron_tf.layers.recurrent import State
from tacotron_tf.layers.scan import Multiply, multiplier, scan
from tacotron_tf.models.tacotron.decoder import (
    AttentionDecoder,
    AttentionState,
    DecoderOutputs,
    EncodedText,
)

DWELL_SECONDS = 0.2  # On the last symbol, after which a model with no stop token has finished.
LAST_SYMBOLS = 4  # A stop token counts only once attention has come among these.


class DecoderState(NamedTuple):
    """All that one step hands to the next."""

    previous: tf.Tensor  # [B, F]
    attention_cell: State
    attention: AttentionState
    cells: tuple[State, ...]


class DecoderStep:
    """Runs a decoder one step at a time, on its own output."""

    def __init__(
        self, decoder: AttentionDecoder, text: EncodedText, sharpness: float = 1.0
    ) -> None:
        self._decoder, self._text = decoder, text
        self._memory = decoder.attention.prepare(text.memory, text.mask, sharpness)
        self._offset = decoder.prenet_offset(text)
        self._lower = multiplier(decoder.attention_cell.matrices())
        self._upper = [multiplier(cell.matrices()) for cell in decoder.cells]

    def initial_state(self) -> DecoderState:
        decoder, attention = self._decoder, self._memory.initial_state()
        silence = tf.zeros([tf.shape(attention.context)[0], decoder.fed])
        cells = tuple(cell.start(silence) for cell in decoder.cells)
        return DecoderState(silence, decoder.attention_cell.start(silence), attention, cells)

    def __call__(
        self,
        last: DecoderState,
        dropout_masks: tf.Tensor | None,
        window: tf.Tensor | None = None,
        forced: tf.Tensor | None = None,
    ) -> tuple[DecoderState, DecoderOutputs]:
        """`dropout_masks` are the prenet's, [1, B, all its widths]. The result has S = 1."""
        decoder, cells = self._decoder, list(last.cells)
        x = decoder.prenet(last.previous[None], self._offset, dropout_masks, training=False)
        inputs = _only_step(decoder.attention_cell.prepare(x))
        lower = decoder.attention_cell.step(
            inputs, last.attention_cell, self._lower, [last.attention.context]
        )
        alignments, attention = decoder.attention(
            lower[0], last.attention, memory=self._memory, window=window, forced=forced
        )

        def run_cell(index: int, x: tf.Tensor) -> tf.Tensor:
            cell = decoder.cells[index]
            cells[index] = cell.step(_only_step(cell.prepare(x)), cells[index], self._upper[index])
            return cells[index][0][None]

        context = attention.context[None]
        frames, stop = decoder.project(self._text, lower[0][None], context, run_cell)
        previous = frames[0, :, -decoder.outputs :][:, : decoder.fed]
        state = DecoderState(previous, lower, attention, tuple(cells))
        return state, DecoderOutputs(frames, stop, alignments[None], context)


class Progress(NamedTuple):
    """How far each row has come. Each is [B]."""

    reached: tf.Tensor  # The furthest symbol that attention has peaked on.
    dwelt: tf.Tensor  # Frames since that was the last symbol.
    frames: tf.Tensor
    running: tf.Tensor
    stopped: tf.Tensor  # By itself, and not at the limit.


def decode_until_stop(
    decoder: AttentionDecoder,
    text: EncodedText,
    lengths: tf.Tensor,
    seeds: tf.Tensor,
    frame_rate: float,
) -> tuple[DecoderOutputs, Progress]:
    """Decodes until each row has stopped or met its limit. Takes at least one step."""
    settings = decoder.settings
    advance = DecoderStep(decoder, text, settings.attention.sharpness)
    r, reach = settings.frames_per_step, settings.attention.window
    seconds = 1 + settings.max_seconds_per_symbol * tf.cast(lengths, tf.float32)
    limit = tf.cast(seconds * frame_rate, tf.int32)
    symbols = tf.range(tf.shape(text.memory)[1])[None]

    def step(index: tf.Tensor, last: DecoderState, so_far: Progress, steps: list) -> tuple:
        ahead = symbols - so_far.reached[:, None]
        window = (ahead >= -1) & (ahead <= reach) if reach else None
        state, decoded = advance(last, _prenet_masks(decoder, seeds, index), window)
        reached = tf.maximum(so_far.reached, tf.argmax(state.attention.alignments, -1, tf.int32))
        dwelt = so_far.dwelt + r * tf.cast(reached >= lengths - 1, tf.int32)
        if settings.stop_token:
            ends = (decoded.stop[0] > 0) & (reached >= lengths - LAST_SYMBOLS)[:, None]  # [B, r]
        else:
            ends = dwelt[:, None] + tf.range(1 - r, 1) >= round(DWELL_SECONDS * frame_rate)
        kept = tf.reduce_min(tf.where(ends, tf.range(1, r + 1), r), axis=1)
        frames = so_far.frames + tf.where(so_far.running, kept, 0)
        stopped = so_far.stopped | (so_far.running & tf.reduce_any(ends, axis=1))
        running = so_far.running & ~stopped & (frames < limit)
        steps = [array.write(index, part[0]) for array, part in zip(steps, decoded, strict=True)]
        return index + 1, state, Progress(reached, dwelt, frames, running, stopped), steps

    zeros = tf.zeros_like(lengths)
    *_, progress, steps = tf.while_loop(
        lambda index, _, so_far, __: (index < 1) | tf.reduce_any(so_far.running),
        step,
        (
            tf.constant(0),
            advance.initial_state(),
            Progress(zeros, zeros, zeros, lengths > 0, lengths <= 0),
            [tf.TensorArray(tf.float32, 0, dynamic_size=True) for _ in DecoderOutputs._fields],
        ),
    )
    return DecoderOutputs(*(array.stack() for array in steps)), progress


def scheduled_sampling(
    decoder: AttentionDecoder,
    text: EncodedText,
    previous: tf.Tensor,
    teacher_forcing_ratio: tf.Tensor,
    forced: tf.Tensor | None,
) -> tf.Tensor:
    """Keeps each true `previous` frame at its row's ratio, [B, 1], or else the decoder's own.

    It is a pass of its own, so that the pass which learns can still run layer by layer.
    """
    speaker = tf.nest.map_structure(lambda x: x if x is None else tf.stop_gradient(x), text.speaker)
    text = replace(text, memory=tf.stop_gradient(text.memory), speaker=speaker)
    advance, prenet = DecoderStep(decoder, text), decoder.prenet
    steps, rows = tf.shape(previous)[0], tf.shape(previous)[1]
    inputs = {
        "true": previous,
        "coin": tf.random.stateless_uniform([steps, rows, 1], next_seed()),
        "masks": dropout(tf.ones([steps, 1, rows, sum(prenet.widths)]), prenet.dropout.rate),
    }
    if forced is not None:
        inputs["forced"] = forced

    def step(own: Tensors, last: DecoderState, _: Multiply) -> tuple[DecoderState, Tensors]:
        fed = tf.where(own["coin"] < teacher_forcing_ratio, own["true"], last.previous)
        state = advance(last._replace(previous=fed), own["masks"], forced=own.get("forced"))[0]
        return state, {"fed": fed}

    return tf.stop_gradient(scan(step, inputs, advance.initial_state(), {}, learning=False)["fed"])


def _prenet_masks(
    decoder: AttentionDecoder, seeds: tf.Tensor, index: tf.Tensor
) -> tf.Tensor | None:
    """Its dropout at synthesis. That follows from each row's own seed, not from its place."""
    prenet = decoder.prenet
    if not (decoder.settings.dropout_at_synthesis and prenet.dropout.rate):
        return None
    noise = white_noise(seeds, index + tf.zeros_like(seeds)[:, None], sum(prenet.widths))
    kept = noise[None, :, 0] > statistics.NormalDist().inv_cdf(prenet.dropout.rate)
    return tf.cast(kept, tf.float32) / (1 - prenet.dropout.rate)


def _only_step(inputs: Tensors) -> Tensors:
    return {name: values[0] for name, values in inputs.items()}
