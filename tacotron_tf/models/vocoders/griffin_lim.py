"""Fast Griffin-Lim (Perraudin et al., 2013). Shapes: B rows, T frames, F bins."""

from typing import Any

import tensorflow as tf

from tacotron_tf.audio.mel import emphasis_gains, hann, inverse_filters
from tacotron_tf.dsp.excitation import white_noise
from tacotron_tf.layers import fourier
from tacotron_tf.layers.basic import Tensors, sequence_mask
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.registry import register_model
from tacotron_tf.models.vocoders.base import Vocoder
from tacotron_tf.models.vocoders.settings import GriffinLimSettings


@register_model
class GriffinLim(Vocoder):
    """Finds phases for a spectrogram by iteration. It has no weights.

    Args:
        settings: Its sizes and options.
        context: The features that it reads.
        **kwargs: As for `keras.Model`, such as `name`.

    Example:
        audio = GriffinLim(GriffinLimSettings(), model.context)({"mel": mel})["audio"]
    """

    settings_class = GriffinLimSettings

    def __init__(self, settings: GriffinLimSettings, context: ModelContext, **kwargs: Any) -> None:
        super().__init__(settings, context, **kwargs)
        self.mel = context.mel
        self.streams, self.context_frames = settings.streams, settings.context_frames
        self._window = hann(self.mel.window_size, self.mel.fft_size)

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        size, hop = self.mel.fft_size, self.mel.hop_size
        source = inputs[self.settings.source]
        mask = sequence_mask(inputs["frames"], source)  # [B, T, 1]
        rows, steps = tf.shape(mask)[0], tf.shape(mask)[1]
        magnitudes = self._magnitudes(source) * mask  # [B, T, F]
        overlap = fourier.overlap_add(mask * self._window**2, hop) + 1e-3

        def analyse(audio: tf.Tensor) -> tf.Tensor:
            return tf.stack(fourier.rfft(fourier.split_frames(audio, size, hop) * self._window))

        def synthesise(guess: tf.Tensor) -> tf.Tensor:
            """Keeps the phase of `guess`, [2, B, T, F], and gives it the wanted magnitudes."""
            scale = magnitudes * tf.math.rsqrt(tf.reduce_sum(tf.square(guess), axis=0) + 1e-16)
            frames = fourier.irfft(guess[0] * scale, guess[1] * scale) * self._window
            return fourier.overlap_add(frames, hop) / overlap

        def iterate(audio: tf.Tensor, previous: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            spectrum = analyse(audio)
            return synthesise(spectrum + self.settings.momentum * (spectrum - previous)), spectrum

        hops = tf.range(tf.shape(overlap)[1] // hop)[None]
        start = analyse(tf.reshape(white_noise(inputs["seed"], hops, hop), [rows, -1]))
        shapes = tf.TensorShape([None, None]), tf.TensorShape([2, None, None, size // 2 + 1])
        state, count = (synthesise(start), 0 * start), self.settings.iterations
        audio, _ = tf.while_loop(lambda *_: True, iterate, state, shapes, maximum_iterations=count)
        first = size // 2 - self.mel.first_centre
        audio = tf.pad(audio, [[0, 0], [0, hop]])[:, first : first + steps * hop]
        audio = tf.reshape(tf.reshape(audio, [rows, steps, hop]) * mask, [rows, -1])
        return {"audio": audio, "phases": tf.zeros([rows, steps], tf.int32)}

    def _magnitudes(self, source: tf.Tensor) -> tf.Tensor:
        """Any pre-emphasis is undone here, on the spectrum, which needs no recursive filter."""
        plain = tf.exp(source)
        if self.settings.source == "mel":
            plain = tf.nn.relu(plain @ inverse_filters(self.mel)[None])
        raised = plain**self.settings.power
        loudness, new_loudness = (tf.norm(x, axis=-1, keepdims=True) for x in (plain, raised))
        emphasis = emphasis_gains(self.mel.fft_size, self.mel.preemphasis)
        return raised * loudness / (new_loudness + 1e-12) / emphasis
