"""The attention decoder of both Tacotrons.

Shapes: B sentences, L symbols, S steps of r frames, F channels that are fed back, O channels
predicted for a frame. Sequences have time as their first axis here.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Conv, Seed, branch
from tacotron_tf.layers.recurrent import CELLS, State
from tacotron_tf.layers.scan import Multiply, Tensors, multiplier, scan
from tacotron_tf.models.conditioning.network import Who
from tacotron_tf.models.tacotron.attention import Attention, Gaze, Reader
from tacotron_tf.models.tacotron.blocks import Prenet
from tacotron_tf.models.tacotron.settings import AttentionModelSettings


class Text(NamedTuple):
    """What the decoder reads."""

    memory: tf.Tensor  # [B, L, C]
    valid: tf.Tensor  # [B, L, 1]
    who: Who


class Decoded(NamedTuple):
    frames: tf.Tensor  # [S, B, r * O]
    stop: tf.Tensor  # [S, B, r] log-odds; zeros without a stop token.
    alignment: tf.Tensor  # [S, B, L]
    context: tf.Tensor  # [S, B, C]


class Decoder(Block):
    """Prenet, attention cell, attention, upper cells, projections.

    Tacotron's upper cells are `residual`. Tacotron 2's are plain, and the context goes round them.
    """

    def __init__(
        self, model: AttentionModelSettings, memory: int, fed: int, outputs: int, residual: bool
    ) -> None:
        super().__init__()
        settings = self.settings = model.decoder
        self.fed, self.outputs, self._residual = fed, outputs, residual
        query, width = settings.attention_cell_width, settings.width
        cell = partial(CELLS[settings.cell], dropout=settings.dropout, zoneout=settings.zoneout)

        self.prenet = Prenet(fed, settings.prenet)
        self.attention_cell = cell(settings.prenet.widths[-1], query, memory)
        self.attention = Attention(query, memory, settings.attention)
        if residual:
            self.input_projection = Conv(query + memory, width)
        widths = [width if residual else query + memory, *[width] * (settings.layers - 1)]
        self.cells = [cell(inputs, width) for inputs in widths]
        top = width if residual else width + memory
        self.frame_projection = Conv(top, settings.frames_per_step * outputs)
        if settings.stop_token:
            self.stop_projection = Conv(top, settings.frames_per_step, bias=-4.0)
        if size := model.identity.prenet_width:
            self.lower_print = Conv(size, settings.prenet.widths[0], bias=None)
        if size := model.identity.decoder_width:
            self.upper_print = Conv(size, query + memory, bias=None)

    def follow(
        self, text: Text, previous: tf.Tensor, forced: tf.Tensor | None, seed: Seed
    ) -> Decoded:
        """Decodes with each step's `previous` frame, [S, B, F], known beforehand.

        Nothing then flows back down from the upper cells, so each layer runs on its own.
        `forced` is [S, B, L], as for `Reader.look`.
        """
        reader = Reader(self.attention, text.memory, text.valid)
        x = self.prenet(previous, self.prenet_offset(text), seed=branch(seed, "prenet"))

        def step(inputs: Tensors, last: tuple[State, Gaze], multiply: Multiply) -> tuple:
            state = self.attention_cell.step(inputs, last[0], multiply, [last[1].context])
            own = reader.weigh(state[0], last[1], multiply)
            gaze = reader.look(own, last[1], multiply, inputs.get("forced"))
            return (state, gaze), {"query": state[0], "context": gaze.context, "weights": own}

        inputs = self.attention_cell.prepare(x, branch(seed, "attention"))
        if forced is not None:
            inputs["forced"] = forced
        seen = scan(
            step,
            inputs,
            (self.attention_cell.start(x[0]), reader.start()),
            self.attention_cell.matrices() | reader.matrices,
            learning=seed is not None,
        )

        def through(index: int, x: tf.Tensor) -> tf.Tensor:
            cell = self.cells[index]
            return cell.run(cell.prepare(x, branch(seed, index)), cell.matrices(), seed)

        frames, stop = self.top(text, seen["query"], seen["context"], through)
        return Decoded(frames, stop, seen["weights"], seen["context"])

    def prenet_offset(self, text: Text) -> tf.Tensor | None:
        return None if text.who.prenet is None else self.lower_print(text.who.prenet[None])

    def top(
        self,
        text: Text,
        query: tf.Tensor,
        context: tf.Tensor,
        through: Callable[[int, tf.Tensor], tf.Tensor],
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """All that lies above the attention. `through(index, x)` runs one of the upper cells."""
        x = tf.concat([query, context], axis=-1)
        if text.who.decoder is not None:
            x += self.upper_print(text.who.decoder[None])
        if self._residual:
            x = self.input_projection(x)
        for index in range(len(self.cells)):
            x = x + through(index, x) if self._residual else through(index, x)
        if not self._residual:
            x = tf.concat([x, context], axis=-1)
        frames = self.frame_projection(x)
        if self.settings.stop_token:
            return frames, self.stop_projection(x)
        return frames, tf.zeros_like(frames[..., : self.settings.frames_per_step])


class Position(NamedTuple):
    """All that one step of free running hands to the next."""

    previous: tf.Tensor  # [B, F]
    attention: State
    gaze: Gaze
    upper: tuple[State, ...]


class Stepper:
    """Runs a decoder one step at a time, on its own output."""

    def __init__(self, decoder: Decoder, text: Text, sharpness: float = 1.0) -> None:
        self._decoder, self._text = decoder, text
        self._reader = Reader(decoder.attention, text.memory, text.valid, sharpness)
        self._offset = decoder.prenet_offset(text)
        self._lower = multiplier(decoder.attention_cell.matrices() | self._reader.matrices)
        self._upper = [multiplier(cell.matrices()) for cell in decoder.cells]

    def start(self) -> Position:
        decoder, gaze = self._decoder, self._reader.start()
        silence = tf.zeros([tf.shape(gaze.context)[0], decoder.fed])
        upper = tuple(cell.start(silence) for cell in decoder.cells)
        return Position(silence, decoder.attention_cell.start(silence), gaze, upper)

    def step(
        self,
        last: Position,
        kept: tf.Tensor | None,
        allowed: tf.Tensor | None = None,
        forced: tf.Tensor | None = None,
    ) -> tuple[Position, Decoded]:
        """`kept` is the prenet's masks, [1, B, all its widths]. The result has S = 1."""
        decoder, upper = self._decoder, list(last.upper)
        x = decoder.prenet(last.previous[None], self._offset, kept)
        inputs = _only_step(decoder.attention_cell.prepare(x))
        state = decoder.attention_cell.step(
            inputs, last.attention, self._lower, [last.gaze.context]
        )
        weights = self._reader.weigh(state[0], last.gaze, self._lower, allowed)
        gaze = self._reader.look(weights, last.gaze, self._lower, forced)

        def through(index: int, x: tf.Tensor) -> tf.Tensor:
            cell = decoder.cells[index]
            upper[index] = cell.step(_only_step(cell.prepare(x)), upper[index], self._upper[index])
            return upper[index][0][None]

        frames, stop = decoder.top(self._text, state[0][None], gaze.context[None], through)
        previous = frames[0, :, -decoder.outputs :][:, : decoder.fed]
        position = Position(previous, state, gaze, tuple(upper))
        return position, Decoded(frames, stop, weights[None], gaze.context[None])


def _only_step(inputs: Tensors) -> Tensors:
    return {name: values[0] for name, values in inputs.items()}
