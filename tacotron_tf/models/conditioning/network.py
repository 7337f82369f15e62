"""Turns a speaker's name, an embedding, a reference clip or token weights into vectors.

Shapes: B sentences, S speakers, R frames of a reference, M bands.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.settings import Speaker
from tacotron_tf.layers.basic import Block, Conv, Seed, Table
from tacotron_tf.layers.images import unit_length
from tacotron_tf.models.conditioning.settings import ConditioningSettings
from tacotron_tf.models.conditioning.style import Style
from tacotron_tf.models.conditioning.voice_print import VoicePrint
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.interfaces import Tensors

_FOLLOWING_RATE = 0.05
_SHARPNESS = 20.0  # Of the softmax over cosines that says which speakers an embedding resembles.


class Who(NamedTuple):
    text: tf.Tensor | None  # [B, 1, width], to add to each symbol's vector.
    prenet: tf.Tensor | None  # [B, settings.prenet_width]
    decoder: tf.Tensor | None  # [B, settings.decoder_width]
    pitch_mean: tf.Tensor  # [B], in Hz.
    pitch_std: tf.Tensor  # [B]


class Identity(Block):
    """A row that is given no embedding, reference or weights speaks as its `speaker` usually does.

    A batch that holds its own `mel` and no `reference` is its own reference.
    """

    def __init__(
        self, settings: ConditioningSettings, context: ModelContext, width: int, spread: float = 1.0
    ) -> None:
        """`spread` is about the deviation that `Who.text` starts with."""
        super().__init__()
        self.settings, self.width = settings, width
        count, bands = len(context.speakers), context.mel.bands
        self.named = settings.table and not (settings.embedding or settings.voice_print)
        self.has_table = self.named and count > 1
        self._speakers = tuple(context.speakers)
        tables = []
        if self.has_table:
            self.speaker_table = Table(count, width, spread)
            tables.append("speaker_table")
        if size := settings.embedding:
            self.usual_embedding = Usual(count, size)
            self.embedding_projection = Conv(size, width, bias=None, gain=spread * size**0.5)
            tables.append("usual_embedding")
        if settings.voice_print:
            self.voice_print = VoicePrint(bands, settings.voice_print)
            self.usual_print = Usual(count, settings.voice_print.size)
            tables.append("usual_print")
        if settings.style:
            self.style = Style(bands, settings.style)
            self.usual_style = Usual(count, settings.style.width)
            self.style_projection = Conv(settings.style.width, width, bias=None)
            tables.append("usual_style")
        self.tables = {f"{name}/rows": "speakers" for name in tables}

    def __call__(self, inputs: Tensors, seed: Seed = None) -> Who:
        """A `seed` marks training, in which the speakers' usual vectors follow the batches."""
        settings, speaker = self.settings, inputs["speaker"]
        parts, prenet, decoder = [], None, None
        likeness = tf.one_hot(speaker, len(self._speakers)) if self.named else None  # [B, S]
        if self.has_table:
            parts.append(self.speaker_table(speaker)[:, None])
        if settings.embedding:
            embedding = self._embedding(inputs, seed)
            parts.append(self.embedding_projection(embedding[:, None]))
            usual = unit_length(1.0 * self.usual_embedding.rows)
            likeness = tf.nn.softmax(_SHARPNESS * tf.matmul(embedding, usual, transpose_b=True))
        if settings.voice_print:
            voice_print = self._heard(self.voice_print, self.usual_print, inputs, seed)
            voice_print = unit_length(voice_print) * settings.voice_print.size**0.5
            first, second = tf.split(voice_print, 2, axis=-1)
            prenet = first if settings.prenet_width else None
            decoder = second if settings.decoder_width else None
        if settings.style:
            style = self._heard(self.style, self.usual_style, inputs, seed)
            if settings.style.tokens and "style_weights" in inputs:
                weights = inputs["style_weights"]
                style = _choose(_is_given(weights), self.style.tokens.mix(weights), style)
            parts.append(self.style_projection(style[:, None]))
        if likeness is None:
            likeness = tf.one_hot(speaker, len(self._speakers), 1.0, 1.0) / len(self._speakers)
        text = sum(parts[1:], parts[0]) if parts else None
        return Who(text, prenet, decoder, *_pitch_range(self._speakers, likeness))

    def _embedding(self, inputs: Tensors, seed: Seed) -> tf.Tensor:
        embedding = self.usual_embedding(inputs["speaker"])
        if (given := inputs.get("speaker_embedding")) is not None:
            if seed is not None:
                self.usual_embedding.follow(inputs["speaker"], given, _is_given(given))
            embedding = _choose(_is_given(given), given, embedding)
        return unit_length(embedding)

    def _heard(self, listener: Block, usual: "Usual", inputs: Tensors, seed: Seed) -> tf.Tensor:
        speaker = inputs["speaker"]
        if "reference" in inputs:
            mel, frames = inputs["reference"], inputs["reference_frames"]
        elif "mel" in inputs:
            mel, frames = inputs["mel"], inputs["frames"]
        else:
            return usual(speaker)
        heard = listener(mel, frames, seed=seed)
        given = tf.cast(frames > 0, tf.float32)[:, None]
        if seed is not None and "unpaired" not in inputs:  # That is somebody else's clip.
            usual.follow(speaker, heard, given)
        return _choose(given, heard, usual(speaker))


class Usual(Block):
    """For each speaker, a running mean of the vectors that training has seen."""

    def __init__(self, speakers: int, width: int) -> None:
        super().__init__()
        self.rows = self.add_weight(
            shape=(speakers, width), initializer="zeros", trainable=False, autocast=False
        )

    def call(self, speaker: tf.Tensor) -> tf.Tensor:
        return tf.gather(1.0 * self.rows, speaker)

    def follow(self, speaker: tf.Tensor, vectors: tf.Tensor, given: tf.Tensor) -> None:
        rows = 1.0 * self.rows
        members = tf.one_hot(speaker, rows.shape[0]) * given  # [B, S]
        counts = tf.reduce_sum(members, axis=0)[:, None]
        means = tf.matmul(members, vectors, transpose_a=True) / tf.maximum(counts, 1)
        rate = _choose(_is_given(rows), _FOLLOWING_RATE, 1.0) * tf.minimum(counts, 1)
        self.rows.assign(tf.stop_gradient(rows + rate * (means - rows)))


def _pitch_range(speakers: Sequence[Speaker], likeness: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The mean and deviation of a mixture of speakers, with weights [B, S]."""
    means, stds = np.array([(s.pitch_mean, s.pitch_std) for s in speakers], np.float32).T
    mean = tf.reduce_sum(likeness * means, axis=1)
    variances = stds**2 + tf.square(mean[:, None] - means)
    return mean, tf.sqrt(tf.reduce_sum(likeness * variances, axis=1))


def _is_given(vectors: tf.Tensor) -> tf.Tensor:
    """[B, 1]: 0 for a row of zeros, and otherwise 1."""
    return tf.cast(tf.reduce_max(tf.abs(vectors), axis=1, keepdims=True) > 0, tf.float32)


def _choose(given: tf.Tensor, value: tf.Tensor | float, default: tf.Tensor | float) -> tf.Tensor:
    return given * value + (1 - given) * default
