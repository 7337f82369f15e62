"""What both Tacotrons do round their encoder, decoder and post-net.

Shapes: B sentences, L symbols, T frames, S decoder steps of r frames, F channels of the features.
"""

import abc

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Conv, Seed, Table, branch, sequence_mask
from tacotron_tf.layers.harmonics import harmonic_ripple
from tacotron_tf.layers.length_regulator import LengthRegulator
from tacotron_tf.layers.pitch import PitchRange
from tacotron_tf.layers.recurrent import swap_time
from tacotron_tf.layers.sharpening import sharpen
from tacotron_tf.models.conditioning.network import Identity
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.interfaces import Tensors
from tacotron_tf.models.tacotron import free_running
from tacotron_tf.models.tacotron.decoder import Decoded, Decoder, Text
from tacotron_tf.models.tacotron.settings import AttentionModelSettings

# Training goes on for this many frames past the end, so that a late stop is still a stop.
OVERRUN_FRAMES = 8


class AttentionModel(Block, abc.ABC):
    has_horizon = False

    def __init__(
        self, settings: AttentionModelSettings, context: ModelContext, memory: int, residual: bool
    ) -> None:
        """`memory` is the width that `encode` gives."""
        super().__init__()
        self.settings, self.context = settings, context
        self.controls, self.streams = settings.controls, settings.streams
        self.channels = context.mel.width(settings.features)
        self.symbol_table = Table(len(context.symbols), settings.embedding, spread=0.5)
        self.identity = Identity(settings.identity, context, memory, spread=0.1)
        self.tables = {"symbol_table/rows": "symbols"}
        self.tables |= {f"identity/{name}": kind for name, kind in self.identity.tables.items()}
        outputs = self.channels + 2 * settings.pitch  # Then pitch, and the log-odds of voicing.
        self.decoder = Decoder(settings, memory, self.channels, outputs, residual)
        if settings.pitch:
            self.ripple_depth = self.weight((self.channels,), "ones")
        if settings.postnet_context:
            outputs = settings.decoder.frames_per_step * settings.postnet_context
            self.context_projection = Conv(memory, outputs, gain=2.0)

    @abc.abstractmethod
    def encode(self, x: tf.Tensor, valid: tf.Tensor, seed: Seed) -> tf.Tensor:
        """Embedded symbols [B, L, E] -> [B, L, memory]."""

    @abc.abstractmethod
    def refine(self, x: tf.Tensor, valid: tf.Tensor, seed: Seed) -> dict[str, tf.Tensor]:
        """The decoder's scaled features, then any context -> the finished streams, still scaled."""

    def infer(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        out = self.speak(inputs)
        return {name: out[name] for name in (*self.streams, "frames", "durations", "stopped")}

    def speak(self, inputs: Tensors) -> dict[str, tf.Tensor]:
        """Runs freely. Gives all that `infer` does, and the `alignment`."""
        text = self._read(inputs, None)
        decoded, progress = free_running.speak(
            self.decoder, text, inputs["lengths"], inputs["seed"], self.context.mel.frame_rate
        )
        longest = tf.maximum(tf.reduce_max(progress.frames), 1)
        out = self._finish(text, decoded, progress.frames, longest, None, None)
        if "mel" in out:
            out["mel"] = self.sharpened(out["mel"])
        return out | {
            "frames": progress.frames,
            "durations": attention_durations(out["alignment"], progress.frames),
            "stopped": progress.stopped,
        }

    def sharpened(self, mel: tf.Tensor) -> tf.Tensor:
        return sharpen(mel, self.settings.sharpening)

    def predict(
        self,
        batch: Tensors,
        seed: Seed = None,
        teacher_forcing: tf.Tensor | None = None,
        attention_forcing: float = 0.0,
    ) -> dict[str, tf.Tensor]:
        """Follows a recording's features. With no seed, all dropout is off and it is repeatable.

        Gives the streams, `coarse` features from before the post-net, `alignment` [B, T, L],
        `stop` log-odds [B, T + OVERRUN_FRAMES, 1], the encoder's `memory` [B, L, C], and
        `forced` [B], which is 1 for a row whose attention was.
        `teacher_forcing` is the chance that a step hears the recording and not itself.
        `attention_forcing` is the chance that a row hears only itself, and is kept in time by
        reading the text at the batch's `durations` (Dou et al., 2019).
        """
        features, r = batch[self.settings.features], self.settings.decoder.frames_per_step
        f0 = batch.get("f0") if self.settings.pitch else None
        text, longest = self._read(batch, seed), tf.shape(features)[1]

        envelope = self.scaled(features if f0 is None else features - self._ripple(f0))
        envelope = tf.stop_gradient(envelope)
        heard = tf.range(r - 1, longest + OVERRUN_FRAMES - 1, r)  # Each step's last frame.
        heard = tf.minimum(heard[None], tf.maximum(batch["frames"] - 1, 0)[:, None])  # [B, S - 1]
        previous = tf.pad(tf.gather(envelope, heard, batch_dims=1), [[0, 0], [1, 0], [0, 0]])
        previous = swap_time(previous)  # [S, B, F]
        forced, chance, chosen = None, teacher_forcing, tf.zeros_like(features[:, 0, :1])
        if seed is not None and attention_forcing:
            chosen = _choose_rows(tf.shape(features)[0], attention_forcing, branch(seed, "rows"))
            forced = chosen * _shares(batch["durations"], tf.shape(previous)[0], r)
            chance = (1 - chosen) * (1.0 if chance is None else chance)
        if seed is not None and chance is not None:
            previous = free_running.mix_in_own_frames(
                self.decoder, text, previous, chance, forced, branch(seed, "mixing")
            )
        decoded = self.decoder.follow(text, previous, forced, branch(seed, "decoder"))
        stop = _by_frame(decoded.stop, 1)[:, : longest + OVERRUN_FRAMES]
        out = self._finish(text, decoded, batch["frames"], longest, f0, seed)
        return out | {"stop": stop, "memory": text.memory, "forced": chosen[:, 0]}

    def scaled(self, features: tf.Tensor) -> tf.Tensor:
        return (features - self.settings.feature_mean) / self.settings.feature_scale

    def _read(self, inputs: Tensors, seed: Seed) -> Text:
        valid = sequence_mask(inputs["lengths"], inputs["symbols"])
        memory = self.encode(self.symbol_table(inputs["symbols"]), valid, branch(seed, "encoder"))
        who = self.identity(inputs, seed=branch(seed, "identity"))
        return Text(memory if who.text is None else memory + who.text, valid, who)

    def _finish(
        self,
        text: Text,
        decoded: Decoded,
        frames: tf.Tensor,
        longest: tf.Tensor,
        true_f0: tf.Tensor | None,
        seed: Seed,
    ) -> dict[str, tf.Tensor]:
        settings = self.settings
        x = _by_frame(decoded.frames, self.decoder.outputs)[:, :longest]  # [B, T, O]
        valid = sequence_mask(frames, x)
        by_step = tf.range(longest) // settings.decoder.frames_per_step
        out = {"alignment": swap_time(tf.gather(1.0 * decoded.alignment, by_step)) * valid}
        if settings.pitch:
            x, out["pitch"], out["voicing"] = tf.split(x, [self.channels, 1, 1], axis=-1)
            pitch_range = PitchRange(text.who.pitch_mean, text.who.pitch_std)
            if true_f0 is None:
                voiced = tf.cast(out["voicing"] > 0, tf.float32) * valid
                out["f0"] = tf.stop_gradient(pitch_range.to_hz(out["pitch"]) * voiced)[..., 0]
            else:
                out["f0"], out["true_pitch"] = true_f0, pitch_range.standardise(true_f0[..., None])
            x += self._ripple(out["f0"]) / settings.feature_scale
        heard = x
        if width := settings.postnet_context:
            context = _by_frame(self.context_projection(decoded.context), width)[:, :longest]
            heard = tf.concat([x, context], axis=-1)
        finished = self.refine(heard, valid, branch(seed, "postnet")) | {"coarse": x}
        return out | {
            name: (values * settings.feature_scale + settings.feature_mean) * valid
            for name, values in finished.items()
        }

    def _ripple(self, f0: tf.Tensor) -> tf.Tensor:
        return self.ripple_depth * harmonic_ripple(f0, self.context.mel)


def attention_durations(alignment: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
    """[B, T, L] -> int32 [B, L]: how many of each row's frames peak on each symbol."""
    peaks = tf.one_hot(tf.argmax(alignment, axis=-1), tf.shape(alignment)[2])
    return tf.cast(tf.reduce_sum(peaks * sequence_mask(frames, peaks), axis=1), tf.int32)


def _choose_rows(rows: tf.Tensor, share: float, seed: tf.Tensor) -> tf.Tensor:
    """[B, 1]: 1 for that share of the rows, as nearly as they divide, and else 0."""
    draws = (tf.random.stateless_uniform([], seed) + tf.linspace(0.0, 1.0, rows + 1)[:-1]) % 1
    return tf.cast(draws < share, tf.float32)[:, None]


def _shares(durations: tf.Tensor, steps: tf.Tensor, r: int) -> tf.Tensor:
    """[S, B, L]: the share of each step's frames that belong to each symbol."""
    frames = LengthRegulator(durations, steps * r).alignment
    return swap_time(tf.reduce_mean(tf.reshape(frames, [-1, steps, r, tf.shape(frames)[2]]), 2))


def _by_frame(steps: tf.Tensor, channels: int) -> tf.Tensor:
    """[S, B, r * channels] -> [B, S * r, channels]."""
    return tf.reshape(swap_time(steps), [tf.shape(steps)[1], -1, channels])
