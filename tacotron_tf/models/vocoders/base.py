"""The base of the models that turn frames into sound. Shapes: B rows, T frames, M mel bands."""

import tensorflow as tf

from tacotron_tf.formats.voice_spec import VOCODER
from tacotron_tf.layers.basic import Tensors, sequence_mask
from tacotron_tf.models.base import SpeechModel


class Vocoder(SpeechModel):
    """Turns frames into sound. A subclass defines `generate`.

    Calling it takes its streams, and perhaps `frames` and `seed`, and gives `audio` [B, T * hop].

    Args:
        settings: Its sizes and options.
        context: The corpus's features.
        **kwargs: As for `keras.Model`, such as `name`.
    """

    role = VOCODER
    streams: tuple[str, ...] = ("mel",)  # What `generate` needs for each frame.
    # How many frames on either side a sample depends on; None if there is no bound.
    context_frames: int | None = None

    def call(self, inputs: Tensors, training: bool = False) -> dict[str, tf.Tensor]:
        rows, frames, _ = tf.unstack(tf.shape(inputs[self.streams[0]]))
        defaults = {"frames": tf.fill([rows], frames), "seed": tf.zeros([rows], tf.int32)}
        return self.generate(self.complete({**defaults, **inputs}))

    def example_inputs(self) -> dict[str, tf.Tensor]:
        widths = {name: self.context.mel.width(name) for name in self.streams}
        return {name: tf.zeros([1, 8, n] if n > 1 else [1, 8]) for name, n in widths.items()}

    def complete(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """Takes `mel` [B, T, M] and `frames` [B], and estimates whichever other stream is absent.

        Run it on whole sentences, before cutting them into chunks.
        """
        return dict(inputs)

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """A pure function of its streams and int32 `frames` [B] and `seed` [B].

        Gives `audio` [B, T * hop], zero past each row's end, and int32 `phases` [B, T].

        To stream, cut chunks with `context_frames` to spare on each side, and add three int32 [B]
        inputs, each 0 if absent: `offset`, the chunk's first frame within the sentence; `anchor`,
        the first frame to be kept, within the chunk; and `phase`, what the chunk before gave in
        `phases` for that same frame.
        """
        raise NotImplementedError


class MelVocoder(Vocoder):
    """One that needs only a mel, and has no phase to carry on. A subclass defines `waveform`."""

    def generate(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        # One more frame, which counts for nothing, spares every layer the case of no frames.
        mel = inputs["mel"]
        rows, frames = tf.shape(mel)[0], tf.shape(mel)[1]
        mel = tf.pad(mel, [[0, 0], [0, 1 - tf.sign(frames)], [0, 0]])
        audio = self.waveform({**inputs, "mel": mel})
        audio = audio[:, : tf.shape(audio)[1] * tf.sign(frames)]
        return {"audio": audio, "phases": tf.zeros([rows, frames], tf.int32)}

    def waveform(self, inputs: Tensors) -> tf.Tensor:
        """[B, T * hop], zero past each row's end. T is at least 1."""
        raise NotImplementedError


def masked(x: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """[B, steps, channels], with zeros past each row's length."""
    return x * sequence_mask(lengths, x)


def frame_numbers(inputs: Tensors) -> tf.Tensor:
    """[B, T]: each frame's place in its sentence, on which its noise depends."""
    offset = inputs.get("offset", 0 * inputs["frames"])
    return offset[:, None] + tf.range(tf.shape(inputs["mel"])[1])[None]
