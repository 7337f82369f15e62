"""The base of both Tacotrons, which runs their attention decoder.

Shapes: B sentences, L symbols, T frames, S decoder steps of r frames, F channels of the features.
"""

import math
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tacotron_tf.dsp.pitch import harmonic_template
from tacotron_tf.dsp.sharpening import sharpen
from tacotron_tf.layers import basic
from tacotron_tf.layers.basic import Block, Tensors, dense, embedding, sequence_mask
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.losses import Loss
from tacotron_tf.layers.random import next_seed
from tacotron_tf.layers.recurrent import swap_time
from tacotron_tf.models.acoustic import AcousticModel, Objective
from tacotron_tf.models.conditioning.network import SpeakerConditioning
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.tacotron.decoder import AttentionDecoder, DecoderOutputs, EncodedText
from tacotron_tf.models.tacotron.inference import decode_until_stop, scheduled_sampling
from tacotron_tf.models.tacotron.losses import OVERRUN_FRAMES, tacotron_losses
from tacotron_tf.models.tacotron.settings import AttentionModelSettings, TacotronLossSettings


@dataclass(frozen=True)
class Decoded:
    """The decoder's work, frame by frame."""

    features: tf.Tensor  # [B, T, F], on the network's own scale.
    postnet_input: tf.Tensor  # The same, and then any `postnet_context`.
    mask: tf.Tensor  # [B, T, 1]
    outputs: dict[str, tf.Tensor]  # Those of the model's outputs that no postnet changes.


class AttentionModel(AcousticModel):
    """The base of models whose decoder attends to the text. A subclass adds a postnet and `call`.

    It is teacher-forced where the inputs hold a recording's features, and otherwise runs free.
    In training, the `objective` of `call` sets the teacher-forcing ratio and attention forcing.

    Besides an acoustic model's outputs, it gives the features `before_postnet` and the attention's
    `alignment` [B, T, L]. Teacher forcing adds `stop` log-odds [B, T + OVERRUN_FRAMES, 1], the
    encoder's `memory` [B, L, C], and `forced` [B], which is 1 for a row whose attention was.
    """

    loss_settings_class = TacotronLossSettings
    residual_decoder: bool  # As for `AttentionDecoder`.

    def __init__(
        self, settings: AttentionModelSettings, context: ModelContext, encoder: Block, **kwargs: Any
    ) -> None:
        super().__init__(settings, context, **kwargs)
        self.channels, memory = context.mel.width(settings.features), encoder.output_shape[-1]
        self.embedding = embedding(len(context.symbols), settings.embedding, 0.5)
        self.encoder = encoder
        self.conditioning = SpeakerConditioning(settings.identity, context, memory, stddev=0.1)
        outputs = self.channels + 2 * settings.pitch  # Then pitch, and the log-odds of voicing.
        sizes = memory, self.channels, outputs, self.residual_decoder
        self.decoder = AttentionDecoder(settings.decoder, settings.identity, *sizes)
        if settings.pitch:
            self.harmonic_depth = self.weight((self.channels,), "ones")
        if settings.postnet_context:
            outputs = settings.decoder.frames_per_step * settings.postnet_context
            self.context_projection = dense(memory, outputs, gain=2.0)
        self.tables = {"symbol_table/rows": "symbols", **self.conditioning.tables}

    def decode(
        self, inputs: Tensors, text: EncodedText, training: bool, objective: Objective | None
    ) -> Decoded:
        """Runs the attention decoder, and lays its steps out as frames."""
        settings, is_teacher_forced = self.settings, self.settings.features in inputs
        if is_teacher_forced:
            steps, length, out = self._teacher_force(inputs, text, training, objective)
        else:
            steps, length, out = self._run_free(inputs, text)
        x = _by_frame(steps.frames, self.decoder.outputs)[:, :length]  # [B, T, O]
        mask = sequence_mask(out["frames"], x)
        alignment = tf.repeat(swap_time(steps.alignment), settings.decoder.frames_per_step, axis=1)
        out["alignment"] = alignment[:, :length] * mask  # [B, T, L]
        out["durations"] = attention_durations(out["alignment"], out["frames"])

        if settings.pitch:
            x, out["pitch"], out["voicing"] = tf.split(x, [self.channels, 1, 1], axis=-1)
            pitch_range = text.speaker.pitch_range
            if is_teacher_forced and "f0" in inputs:
                out["f0"] = inputs["f0"]
                out["true_pitch"] = pitch_range.standardise(inputs["f0"][..., None])
            else:
                hz = pitch_range.to_hz(out["pitch"] * settings.liveliness)
                voiced = tf.cast(out["voicing"] > 0, tf.float32) * mask
                out["f0"] = tf.stop_gradient(hz * voiced)[..., 0]
            x += self._harmonics(out["f0"]) / settings.feature_scale
        if not (width := settings.postnet_context):
            return Decoded(x, x, mask, out)
        context = _by_frame(basic.all_steps(self.context_projection, steps.context), width)
        return Decoded(x, tf.concat([x, context[:, :length]], axis=-1), mask, out)

    def rescaled(self, decoded: Decoded, streams: Tensors) -> dict[str, tf.Tensor]:
        """All the model's outputs, with these streams brought back to the recordings' scale."""
        scale, mean = self.settings.feature_scale, self.settings.feature_mean
        streams = {**streams, "before_postnet": decoded.features}
        return decoded.outputs | {n: (x * scale + mean) * decoded.mask for n, x in streams.items()}

    def compute_losses(
        self, batch: Tensors, outputs: Tensors, objective: Objective
    ) -> dict[str, Loss]:
        return tacotron_losses(self, batch, outputs, objective.settings)

    def sharpened(self, mel: tf.Tensor) -> tf.Tensor:
        return sharpen(mel, self.settings.sharpening, self.settings.sharpen_harmonics)

    def _run_free(
        self, inputs: Tensors, text: EncodedText
    ) -> tuple[DecoderOutputs, tf.Tensor, dict[str, tf.Tensor]]:
        """Gives the decoder's steps, T, and the model's outputs so far."""
        steps, progress = decode_until_stop(
            self.decoder, text, inputs["lengths"], inputs["seed"], self.context.mel.frame_rate
        )
        length = tf.maximum(tf.reduce_max(progress.frames), 1)
        if "padded_sizes" in inputs:  # A GPU is quicker with few shapes.
            length = basic.round_up(length, inputs["padded_sizes"])
            spare = tf.maximum(length - tf.shape(steps.frames)[0], 0)
            steps = DecoderOutputs(*(tf.pad(x, [[0, spare], [0, 0], [0, 0]]) for x in steps))
        return steps, length, {"frames": progress.frames, "stopped": progress.stopped}

    def _teacher_force(
        self, batch: Tensors, text: EncodedText, training: bool, objective: Objective | None
    ) -> tuple[DecoderOutputs, tf.Tensor, dict[str, tf.Tensor]]:
        """Gives what `_run_free` does. In training, some rows may have their attention forced.

        Such a row is fed only its own frames, and is kept in time by reading the text at the
        batch's `durations` (Dou et al., 2019).
        """
        previous = self._decoder_inputs(batch)  # [S, B, F]
        steps, rows, _ = tf.unstack(tf.shape(previous))
        forced, chosen = None, tf.zeros([rows, 1])
        if training:
            objective = objective or self.objective
            ratio = _teacher_forcing_ratio(objective)
            if share := objective.settings.attention_forcing:
                chosen = _choose_rows(rows, share)
                r = self.settings.decoder.frames_per_step
                forced = chosen * _alignment_by_step(batch["durations"], steps, r)
                ratio = (1 - chosen) * (1.0 if ratio is None else ratio)
            if ratio is not None:
                previous = scheduled_sampling(self.decoder, text, previous, ratio, forced)
        decoded = self.decoder(previous, forced, text=text, training=training)
        length = tf.shape(batch[self.settings.features])[1]
        stop = _by_frame(decoded.stop, 1)[:, : length + OVERRUN_FRAMES]
        out = {"frames": batch["frames"], "stop": stop, "memory": text.memory}
        return decoded, length, out | {"forced": chosen[:, 0]}

    def _decoder_inputs(self, batch: Tensors) -> tf.Tensor:
        """[S, B, F]: zeros, and then the recording's last frame of each step."""
        settings = self.settings
        features, r = batch[settings.features], settings.decoder.frames_per_step
        if settings.pitch and "f0" in batch:
            features -= self._harmonics(batch["f0"])
        features = tf.stop_gradient((features - settings.feature_mean) / settings.feature_scale)
        last = tf.range(r - 1, tf.shape(features)[1] + OVERRUN_FRAMES - 1, r)
        last = tf.minimum(last[None], tf.maximum(batch["frames"] - 1, 0)[:, None])  # [B, S - 1]
        return swap_time(tf.pad(tf.gather(features, last, batch_dims=1), [[0, 0], [1, 0], [0, 0]]))

    def _harmonics(self, f0: tf.Tensor) -> tf.Tensor:
        return self.harmonic_depth * harmonic_template(f0, self.context.mel)


def attention_durations(alignment: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
    """[B, T, L] -> int32 [B, L]: how many of each row's frames peak on each symbol."""
    peaks = tf.one_hot(tf.argmax(alignment, axis=-1), tf.shape(alignment)[2])
    return tf.cast(tf.reduce_sum(peaks * sequence_mask(frames, peaks), axis=1), tf.int32)


def _teacher_forcing_ratio(objective: Objective) -> tf.Tensor | None:
    """None if it is always 1."""
    schedule = objective.settings.teacher_forcing
    if schedule.final == 1:
        return None
    fallen = tf.nn.relu(objective.progress - schedule.start) / (1 - schedule.start)
    return schedule.final + (1 - schedule.final) * (1 + tf.cos(math.pi * fallen)) / 2


def _choose_rows(rows: tf.Tensor, share: float) -> tf.Tensor:
    """[B, 1]: 1 for that share of the rows, as nearly as they divide, and else 0."""
    start = tf.random.stateless_uniform([], next_seed())
    draws = (start + tf.linspace(0.0, 1.0, rows + 1)[:-1]) % 1
    return tf.cast(draws < share, tf.float32)[:, None]


def _alignment_by_step(durations: tf.Tensor, steps: tf.Tensor, r: int) -> tf.Tensor:
    """[S, B, L]: the share of each step's frames that belong to each symbol."""
    frames = HardAlignment(durations, steps * r).matrix
    return swap_time(tf.reduce_mean(tf.reshape(frames, [-1, steps, r, tf.shape(frames)[2]]), 2))


def _by_frame(steps: tf.Tensor, channels: int) -> tf.Tensor:
    """[S, B, r * channels] -> [B, S * r, channels]."""
    return tf.reshape(swap_time(steps), [tf.shape(steps)[1], -1, channels])
