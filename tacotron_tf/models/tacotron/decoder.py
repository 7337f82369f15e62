"""The attention decoder of both Tacotrons.

Shapes: B sentences, L symbols, S steps of r frames, F channels that are fed back, O channels
predicted for a frame. Sequences have time as their first axis here.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.layers.basic import Block, all_steps, dense
from tacotron_tf.layers.recurrent import CELLS, State
from tacotron_tf.layers.scan import Multiply, Tensors, multiplier, scan
from tacotron_tf.models.conditioning.network import SpeakerVectors
from tacotron_tf.models.conditioning.settings import ConditioningSettings
from tacotron_tf.models.tacotron.attention import Attention, AttentionState
from tacotron_tf.models.tacotron.blocks import Prenet
from tacotron_tf.models.tacotron.settings import DecoderSettings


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


def _only_step(inputs: Tensors) -> Tensors:
    return {name: values[0] for name, values in inputs.items()}
