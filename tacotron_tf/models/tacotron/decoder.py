"""The attention decoder of both Tacotrons: its prenet, its attention, and its cells.

Shapes: B sentences, L symbols, S steps of r frames, F channels that are fed back, O channels
predicted for a frame, C of the encoded text, H of the query, A of the attention. Sequences have
time as their first axis here.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Dropout, Tensors, all_steps, conv1d, dense
from tacotron_tf.layers.recurrent import CELLS, State
from tacotron_tf.layers.scan import Multiply, multiplier, scan
from tacotron_tf.models.conditioning.network import SpeakerVectors
from tacotron_tf.models.conditioning.settings import ConditioningSettings
from tacotron_tf.models.tacotron.settings import AttentionSettings, DecoderSettings, PrenetSettings


class Prenet(Block):
    """A bottleneck with heavy dropout, so that the decoder cannot just copy its last frame."""

    def __init__(self, inputs: int, settings: PrenetSettings) -> None:
        super().__init__()
        self.widths, self.dropout = settings.widths, Dropout(settings.dropout)
        self.dense = [
            dense(before, after, bias=0.0 if settings.bias else None, gain=2.0)
            for before, after in itertools.pairwise([inputs, *settings.widths])
        ]

    def call(
        self,
        x: tf.Tensor,
        offset: tf.Tensor | None = None,
        masks: tf.Tensor | None = None,
        training: bool = False,
    ) -> tf.Tensor:
        """`offset` is added within the first layer. `masks` are dropout masks, side by side."""
        given = None if masks is None else tf.split(masks, self.widths, axis=-1)
        for index, layer in enumerate(self.dense):
            x = all_steps(layer, x)
            x = tf.nn.relu(x if index or offset is None else x + offset)
            x = x * given[index] if given else self.dropout(x, training=training)
        return x


class AttentionState(NamedTuple):
    alignments: tf.Tensor  # [B, L]
    cumulative: tf.Tensor  # [B, L]: the sum of all alignments so far.
    context: tf.Tensor  # [B, C]


@dataclass(frozen=True)
class Memory:
    """One batch of encoded text, with all that the attention's steps share."""

    keys: tf.Tensor  # [B, L, A]
    padding: tf.Tensor  # [B, L], to add to the scores.
    score_kernel: tf.Tensor  # [A, 1]
    location_kernel: tf.Tensor | None  # [taps, 2, A]
    matrices: Tensors  # What a step multiplies by: "query" [H, A], and "values" [B, L, C].

    def initial_state(self) -> AttentionState:
        values = self.matrices["values"]
        nowhere = tf.zeros_like(values[..., 0])
        return AttentionState(nowhere, nowhere, tf.zeros_like(values[:, 0]))


class Attention(Block):
    """One step of additive attention over a `Memory` that `prepare` has made.

    It may also be location-sensitive (Chorowski et al., 2015).

    Args:
        query: H.
        memory: C.
        settings: A, and the location filters.
    """

    def __init__(self, query: int, memory: int, settings: AttentionSettings) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.query_projection = dense(query, width, bias=None)
        self.memory_projection = dense(memory, width, bias=None, gain=2.0)
        self.score_projection = dense(width, 1, bias=None, gain=2.0)
        if filters := settings.location_filters:
            self.location_conv = conv1d(2, filters, settings.location_kernel, bias=None, gain=2.0)
            self.location_projection = dense(filters, width, bias=None, gain=2.0)

    def prepare(self, values: tf.Tensor, mask: tf.Tensor, sharpness: float = 1.0) -> Memory:
        """`values` is [B, L, C], and `mask` [B, L, 1]."""
        location_kernel = None
        if self.settings.location_filters:  # Two linear maps in a row are one.
            kernels = self.location_conv.kernel, self.location_projection.kernel
            location_kernel = tf.matmul(*(tf.cast(each, tf.float32) for each in kernels))
        query_kernel = tf.cast(self.query_projection.kernel, self.compute_dtype)
        return Memory(
            keys=self.memory_projection(values),
            padding=-1e9 * (1 - mask[..., 0]),
            score_kernel=sharpness * tf.cast(self.score_projection.kernel, tf.float32),
            location_kernel=location_kernel,
            matrices={"query": query_kernel, "values": values},
        )

    def call(
        self,
        query: tf.Tensor,
        state: AttentionState,
        *,
        memory: Memory,
        multiply: Multiply | None = None,
        window: tf.Tensor | None = None,
        forced: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, AttentionState]:
        """`query` [B, H] -> the attention's own alignments [B, L], and the next state.

        `window`, a boolean [B, L], narrows the choice. `forced` alignments go into the state in
        the rows where they sum to 1. `multiply` is that of `scan`, within its loop.
        """
        multiply = multiply or multiplier(memory.matrices)
        hidden = memory.keys
        if memory.location_kernel is not None:
            history = tf.stack([state.alignments, state.cumulative], axis=-1)  # [B, L, 2]
            hidden = tf.add_n([hidden, tf.nn.conv1d(history, memory.location_kernel, 1, "SAME")])
        hidden = tf.tanh(hidden + tf.expand_dims(multiply("query", query), 1))  # [B, L, A]
        scores = tf.reshape(hidden, [-1, hidden.shape[-1]]) @ memory.score_kernel
        scores = tf.add_n([tf.reshape(scores, tf.shape(memory.padding)), memory.padding])
        own = tf.nn.softmax(scores if window is None else tf.where(window, scores, -1e9))

        alignments = own
        if forced is not None:
            free = 1 - tf.reduce_sum(tf.stop_gradient(forced), axis=-1, keepdims=True)
            alignments = tf.add_n([forced, free * own])
        context = tf.squeeze(multiply("values", tf.expand_dims(alignments, 1)), 1)  # [B, C]
        return own, AttentionState(alignments, tf.add_n([state.cumulative, alignments]), context)


@dataclass(frozen=True)
class EncodedText:
    memory: tf.Tensor  # [B, L, C]
    mask: tf.Tensor  # [B, L, 1]
    speaker: SpeakerVectors


class DecoderOutputs(NamedTuple):
    frames: tf.Tensor  # [S, B, r * O]
    stop: tf.Tensor  # [S, B, r] log-odds; zeros without a stop token.
    alignment: tf.Tensor  # [S, B, L]
    context: tf.Tensor  # [S, B, C]


class AttentionDecoder(Block):
    """Predicts frames step by step: prenet, attention RNN, attention, decoder RNNs, projections.

    Calling it is teacher forcing; `DecoderStep` runs it on its own output.

    Args:
        settings: Its sizes and options.
        identity: Says whether a voice print enters here, and how wide it is.
        memory: C.
        fed: F.
        outputs: O.
        residual: Tacotron's upper cells are. Tacotron 2's are not, and the context goes round them.
    """

    def __init__(
        self,
        settings: DecoderSettings,
        identity: ConditioningSettings,
        memory: int,
        fed: int,
        outputs: int,
        residual: bool,
    ) -> None:
        super().__init__()
        self.settings = settings
        self.fed, self.outputs, self._residual = fed, outputs, residual
        query, width = settings.attention_cell_width, settings.width
        cell = partial(CELLS[settings.cell], dropout=settings.dropout, zoneout=settings.zoneout)
        self.prenet = Prenet(fed, settings.prenet)
        self.attention_cell = cell(settings.prenet.widths[-1], query, memory)
        self.attention = Attention(query, memory, settings.attention)
        if residual:
            self.input_projection = dense(query + memory, width)
        widths = [width if residual else query + memory, *[width] * (settings.layers - 1)]
        self.cells = [cell(inputs, width) for inputs in widths]
        top = width if residual else width + memory
        self.frame_projection = dense(top, settings.frames_per_step * outputs)
        if settings.stop_token:
            self.stop_projection = dense(top, settings.frames_per_step, bias=-4.0)
        if size := identity.prenet_width:
            self.prenet_speaker_projection = dense(size, settings.prenet.widths[0], bias=None)
        if size := identity.decoder_width:
            self.speaker_projection = dense(size, query + memory, bias=None)
        self.output_shape = (None, None, outputs)

    def call(
        self,
        previous: tf.Tensor,
        forced: tf.Tensor | None,
        *,
        text: EncodedText,
        training: bool = False,
    ) -> DecoderOutputs:
        """Decodes with each step's `previous` frame, [S, B, F], known beforehand.

        Nothing then flows back down from the upper cells, so each layer runs on its own.
        `forced` is [S, B, L], as for `Attention`.
        """
        memory = self.attention.prepare(text.memory, text.mask)
        x = self.prenet(previous, self.prenet_offset(text), training=training)

        def step(inputs: Tensors, last: tuple[State, AttentionState], multiply: Multiply) -> tuple:
            cell, attention = last
            cell = self.attention_cell.step(inputs, cell, multiply, [attention.context])
            alignments, attention = self.attention(
                cell[0], attention, memory=memory, multiply=multiply, forced=inputs.get("forced")
            )
            outputs = {"query": cell[0], "context": attention.context, "alignments": alignments}
            return (cell, attention), outputs

        inputs = self.attention_cell.prepare(x, training)
        if forced is not None:
            inputs["forced"] = forced
        attended = scan(
            step,
            inputs,
            (self.attention_cell.start(x[0]), memory.initial_state()),
            {**self.attention_cell.matrices(), **memory.matrices},
            learning=training,
        )

        def run_cell(index: int, x: tf.Tensor) -> tf.Tensor:
            cell = self.cells[index]
            return cell.run(cell.prepare(x, training), cell.matrices(), training)

        frames, stop = self.project(text, attended["query"], attended["context"], run_cell)
        return DecoderOutputs(frames, stop, attended["alignments"], attended["context"])

    def prenet_offset(self, text: EncodedText) -> tf.Tensor | None:
        vector = text.speaker.prenet
        return None if vector is None else self.prenet_speaker_projection(vector)[None]

    def project(
        self,
        text: EncodedText,
        query: tf.Tensor,
        context: tf.Tensor,
        run_cell: Callable[[int, tf.Tensor], tf.Tensor],
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """All that lies above the attention: the upper cells, the frames and the stop token."""
        x = tf.concat([query, context], axis=-1)
        if text.speaker.decoder is not None:
            x += self.speaker_projection(text.speaker.decoder)[None]
        if self._residual:
            x = all_steps(self.input_projection, x)
        for index in range(len(self.cells)):
            x = x + run_cell(index, x) if self._residual else run_cell(index, x)
        if not self._residual:
            x = tf.concat([x, context], axis=-1)
        frames = all_steps(self.frame_projection, x)
        if self.settings.stop_token:
            return frames, all_steps(self.stop_projection, x)
        return frames, tf.zeros_like(frames[..., : self.settings.frames_per_step])
