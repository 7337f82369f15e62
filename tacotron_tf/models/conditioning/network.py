"""Turns a speaker's name, an embedding, a reference clip or token weights into vectors.

Shapes: B sentences, S speakers, R frames of a reference, M bands, K tokens, H heads.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.audio.settings import Speaker
from tacotron_tf.dsp.pitch import PitchRange
from tacotron_tf.layers import images
from tacotron_tf.layers.basic import Block, MaskedBatchNorm, Tensors, dense, embedding
from tacotron_tf.layers.recurrent import GRU
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.models.conditioning.settings import (
    ConditioningSettings,
    ReferenceEncoderSettings,
    StyleSettings,
    VoicePrintSettings,
)
from tacotron_tf.models.context import ModelContext

_MEAN_RATE = 0.05  # Of the speakers' running means.
_SHARPNESS = 20.0  # Of the softmax over cosines that says which speakers an embedding resembles.


class SpeakerVectors(NamedTuple):
    """What the parts of an acoustic model get to know of each row's speaker."""

    text: tf.Tensor | None  # [B, 1, width], to add to each symbol's vector.
    prenet: tf.Tensor | None  # [B, settings.prenet_width]
    decoder: tf.Tensor | None  # [B, settings.decoder_width]
    pitch_mean: tf.Tensor  # [B], in Hz.
    pitch_std: tf.Tensor  # [B]

    @property
    def pitch_range(self) -> PitchRange:
        return PitchRange(self.pitch_mean, self.pitch_std)

    def add_to(self, symbols: tf.Tensor) -> tf.Tensor:
        return symbols if self.text is None else symbols + self.text


class SpeakerConditioning(Block):
    """Turns the choice of a speaker and a style into vectors for an acoustic model.

    A row that is given no embedding, reference or weights gets the mean of its `speaker`.
    A batch that holds its own `mel` and no `reference` is its own reference.

    Args:
        settings: Which kinds of conditioning there are.
        context: The corpus's speakers and features.
        width: Of the vector that is added to the text.
        stddev: About the deviation that this vector starts with.
    """

    def __init__(
        self, settings: ConditioningSettings, context: ModelContext, width: int, stddev: float = 1.0
    ) -> None:
        super().__init__()
        self.settings, self.width = settings, width
        count, bands = len(context.speakers), context.mel.bands
        self.named = settings.table and not (settings.embedding or settings.voice_print)
        self.has_table = self.named and count > 1
        self._speakers = tuple(context.speakers)
        if self.has_table:
            self.speaker_table = embedding(count, width, stddev)
        if size := settings.embedding:
            self.mean_embedding = SpeakerMeans(count, size)
            self.embedding_projection = dense(size, width, bias=None, gain=stddev * size**0.5)
        if settings.voice_print:
            self.voice_print = VoicePrint(bands, settings.voice_print)
            self.mean_print = SpeakerMeans(count, settings.voice_print.size)
        if settings.style:
            self.style = Style(bands, settings.style)
            self.mean_style = SpeakerMeans(count, settings.style.width)
            self.style_projection = dense(settings.style.width, width, bias=None)
        names = named_weights({"identity": self})
        self.tables = {name: "speakers" for name in names if name.endswith("/rows")}
        self.output_shape = (None, 1, width)

    def call(self, inputs: Tensors, training: bool = False) -> SpeakerVectors:
        """In training, the speakers' means follow the batches."""
        settings, speaker, count = self.settings, inputs["speaker"], len(self._speakers)
        parts, prenet, decoder = [], None, None
        # [B, S]: whose pitch range each row has. Without a name or an embedding, everyone's.
        similarity = tf.one_hot(speaker, count, 1.0, 1.0) / count
        if self.named:
            similarity = tf.one_hot(speaker, count)
        if self.has_table and (shares := inputs.get("speaker_shares")) is not None:  # A blend.
            similarity = _choose(_is_given(shares), shares, similarity)
            parts.append(similarity @ self.speaker_table.embeddings)
        elif self.has_table:
            parts.append(self.speaker_table(speaker))
        if settings.embedding:
            vector = self._speaker_embedding(inputs, training)
            parts.append(self.embedding_projection(vector))
            means = images.unit_length(1.0 * self.mean_embedding.rows)
            similarity = tf.nn.softmax(_SHARPNESS * tf.matmul(vector, means, transpose_b=True))
        if settings.voice_print:
            vector = self._encode_reference(self.voice_print, self.mean_print, inputs, training)
            voice_print = images.unit_length(vector) * settings.voice_print.size**0.5
            first, second = tf.split(voice_print, 2, axis=-1)
            prenet = first if settings.prenet_width else None
            decoder = second if settings.decoder_width else None
        if settings.style:
            style = self._encode_reference(self.style, self.mean_style, inputs, training)
            if settings.style.tokens and "style_weights" in inputs:
                weights = inputs["style_weights"]
                style = _choose(_is_given(weights), self.style.tokens.mix(weights), style)
            parts.append(self.style_projection(style))
        text = sum(parts[1:], parts[0])[:, None] if parts else None
        pitch_range = _pitch_range(self._speakers, similarity, is_one_voice=self.named)
        return SpeakerVectors(text, prenet, decoder, *pitch_range)

    def _speaker_embedding(self, inputs: Tensors, training: bool) -> tf.Tensor:
        vector = self.mean_embedding(inputs["speaker"])
        if (given := inputs.get("speaker_embedding")) is not None:
            if training:
                self.mean_embedding.update(inputs["speaker"], given, _is_given(given))
            vector = _choose(_is_given(given), given, vector)
        return images.unit_length(vector)

    def _encode_reference(
        self, encoder: Block, means: "SpeakerMeans", inputs: Tensors, training: bool
    ) -> tf.Tensor:
        speaker = inputs["speaker"]
        if "reference" in inputs:
            mel, frames = inputs["reference"], inputs["reference_frames"]
        elif "mel" in inputs:
            mel, frames = inputs["mel"], inputs["frames"]
        else:
            return means(speaker)
        encoded = encoder(mel, frames, training=training)
        given = tf.cast(frames > 0, tf.float32)[:, None]
        if training and "unpaired" not in inputs:  # That is somebody else's clip.
            means.update(speaker, encoded, given)
        return _choose(given, encoded, means(speaker))


class SpeakerMeans(Block):
    """For each speaker, a running mean of the vectors that training has seen."""

    def __init__(self, speakers: int, width: int) -> None:
        super().__init__()
        self.rows = self.weight((speakers, width), "zeros", trainable=False)

    def call(self, speaker: tf.Tensor) -> tf.Tensor:
        return tf.gather(1.0 * self.rows, speaker)

    def update(self, speaker: tf.Tensor, vectors: tf.Tensor, given: tf.Tensor) -> None:
        rows = 1.0 * self.rows
        members = tf.one_hot(speaker, rows.shape[0]) * given  # [B, S]
        counts = tf.reduce_sum(members, axis=0)[:, None]
        means = tf.matmul(members, vectors, transpose_a=True) / tf.maximum(counts, 1)
        rate = _choose(_is_given(rows), _MEAN_RATE, 1.0) * tf.minimum(counts, 1)
        self.rows.assign(tf.stop_gradient(rows + rate * (means - rows)))


def _pitch_range(
    speakers: Sequence[Speaker], similarity: tf.Tensor, is_one_voice: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    """The mean and deviation of a mixture of speakers, with weights [B, S]."""
    means, stds = np.array([(s.pitch_mean, s.pitch_std) for s in speakers], np.float32).T
    mean = tf.reduce_sum(similarity * means, axis=1)
    if is_one_voice:  # A blend has one pitch, so the gaps between its parts do not widen it.
        return mean, tf.reduce_sum(similarity * stds, axis=1)
    variances = stds**2 + tf.square(mean[:, None] - means)
    return mean, tf.sqrt(tf.reduce_sum(similarity * variances, axis=1))


def _is_given(vectors: tf.Tensor) -> tf.Tensor:
    """[B, 1]: 0 for a row of zeros, and otherwise 1."""
    return tf.cast(tf.reduce_max(tf.abs(vectors), axis=1, keepdims=True) > 0, tf.float32)


def _choose(given: tf.Tensor, value: tf.Tensor | float, default: tf.Tensor | float) -> tf.Tensor:
    return given * value + (1 - given) * default


class Style(Block):
    """Encodes a reference's style (Wang et al., 2018): [B, R, M] -> [B, settings.width]."""

    def __init__(self, bands: int, settings: StyleSettings) -> None:
        super().__init__()
        sizes = ReferenceEncoderSettings(settings.widths, settings.size)
        self.reference_encoder = ReferenceEncoder(bands, sizes)
        self.tokens: Any = StyleTokens(settings) if settings.tokens else None

    def call(self, mel: tf.Tensor, frames: tf.Tensor, training: bool = False) -> tf.Tensor:
        encoded = self.reference_encoder(mel, frames, training=training)
        return encoded if self.tokens is None else self.tokens(encoded)


class ReferenceEncoder(Block):
    """Sums up a mel by strided convolutions and a GRU: [B, R, M] -> [B, size]."""

    def __init__(self, bands: int, settings: ReferenceEncoderSettings) -> None:
        super().__init__()
        widths = settings.widths
        self.convs = images.halving_convs(widths, bias=False)
        self.norms = [MaskedBatchNorm(width) for width in widths]
        self.gru = GRU(images.halved(bands, len(widths)) * widths[-1], settings.size)
        self.projection = dense(settings.size, settings.size)

    def call(self, mel: tf.Tensor, frames: tf.Tensor, training: bool = False) -> tf.Tensor:
        x = images.as_image(mel, frames)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x, frames = conv(x), images.halved(frames)
            mask = images.column_mask(frames, x)
            x = tf.nn.relu(norm(x, tf.tile(mask, [1, 1, x.shape[2], 1]), training=training)) * mask
        states = self.gru(images.as_sequence(x), training=training)
        last = tf.one_hot(frames - 1, tf.shape(states)[1])[:, None] @ states  # [B, 1, size]
        return tf.tanh(self.projection(last))[:, 0]


class StyleTokens(Block):
    """[B, size] -> [B, H * token_width]: each head attends to the same tokens."""

    def __init__(self, settings: StyleSettings) -> None:
        super().__init__()
        self.settings = settings
        depth = settings.attention_width // settings.heads
        spread = keras.initializers.TruncatedNormal(stddev=0.5)
        self.values = self.weight((settings.tokens, settings.token_width), spread)
        self.query_projection = dense(settings.size, settings.attention_width)
        self.key_projection = dense(settings.token_width, settings.attention_width)
        if settings.attention == "additive":
            self.direction = self.weight((depth,), spread)
            self.gain = self.weight((1,), "ones")

    def call(self, reference: tf.Tensor) -> tf.Tensor:
        heads, values = self.settings.heads, tf.tanh(self.values)
        depth = self.settings.attention_width // heads
        query = tf.reshape(self.query_projection(reference), [-1, heads, 1, depth])
        keys = tf.reshape(self.key_projection(values), [1, -1, heads, depth])
        keys = tf.transpose(keys, [0, 2, 1, 3])  # [1, H, K, depth]
        if self.settings.attention == "additive":
            terms = tf.tanh(query + keys) * (self.gain * images.unit_length(1.0 * self.direction))
        else:
            terms = query * keys * depth**-0.5
        weights = tf.nn.softmax(tf.reduce_sum(terms, axis=-1))  # [B, H, K]
        mixed = tf.reshape(weights, [-1, self.settings.tokens]) @ values
        return tf.reshape(mixed, [-1, self.settings.width])

    def mix(self, weights: tf.Tensor) -> tf.Tensor:
        """The style in which every head gives the tokens these weights, [B, K]."""
        return tf.tile(weights @ tf.tanh(self.values), [1, self.settings.heads])


class VoicePrint(Block):
    """A ResCNN that encodes a reference's speaker: [B, R, M] -> [B, size], of unit length."""

    def __init__(self, bands: int, settings: VoicePrintSettings) -> None:
        super().__init__()
        widths = settings.widths
        self.convs = images.halving_convs(widths, kernel=5, weight_norm=True)
        self.stages = [[Bottleneck(width) for _ in range(settings.blocks)] for width in widths]
        self.activation = PReLU(widths[-1])
        self.projection = dense(images.halved(bands, len(widths)) * widths[-1], settings.size)

    def call(self, mel: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        x = images.as_image(mel, frames)
        for conv, blocks in zip(self.convs, self.stages, strict=True):
            x, frames = conv(x), images.halved(frames)
            mask = images.column_mask(frames, x)
            for block in blocks:
                x = block(x, mask)
            x *= mask
        total = tf.reduce_sum(self.activation(x), axis=1, keepdims=True)
        mean = total / tf.maximum(tf.reduce_sum(mask, axis=1, keepdims=True), 1)
        return images.unit_length(self.projection(images.as_sequence(mean))[:, 0])


class Bottleneck(Block):
    def __init__(self, width: int) -> None:
        super().__init__()
        narrow = width // 4
        shapes = [(width, narrow, 1), (narrow, narrow, 3), (narrow, width, 1)]
        self.activations = [PReLU(inputs) for inputs, _, _ in shapes]
        self.convs = [images.SymmetricConv2D(*shape, weight_norm=True) for shape in shapes]

    def call(self, x: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        narrowed = self.convs[0](self.activations[0](x))
        mixed = self.convs[1](self.activations[1](narrowed) * mask)
        return x + self.convs[2](self.activations[2](mixed))


class PReLU(Block):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.slopes = self.weight((width,), "zeros")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        positive = tf.nn.relu(x)
        return positive + (x - positive) * self.slopes
