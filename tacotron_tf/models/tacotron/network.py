"""What both Tacotrons do round their encoder, decoder and postnet.

Shapes: B sentences, L symbols, T frames, S decoder steps of r frames, F channels of the features.
"""

import math
from typing import Any, ClassVar

import keras
import tensorflow as tf

from tacotron_tf.layers.basic import (
    Seed,
    all_steps,
    branch,
    dense,
    dropout_seed,
    embedding,
    round_up,
    sequence_mask,
)
from tacotron_tf.layers.harmonics import harmonic_ripple
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.losses import Loss
from tacotron_tf.layers.pitch import PitchRange
from tacotron_tf.layers.recurrent import swap_time
from tacotron_tf.layers.sharpening import sharpen, sharpen_formants
from tacotron_tf.models.acoustic import AcousticModel, Objective, Tensors
from tacotron_tf.models.conditioning.network import SpeakerConditioning
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.tacotron.decoder import AttentionDecoder, DecoderOutputs, EncodedText
from tacotron_tf.models.tacotron.inference import decode_until_stop, scheduled_sampling
from tacotron_tf.models.tacotron.losses import OVERRUN_FRAMES, tacotron_losses
from tacotron_tf.models.tacotron.settings import AttentionModelSettings, TacotronLossSettings


class AttentionModel(AcousticModel):
    """Teacher-forced where the inputs hold a recording's features, and otherwise free-running.

    Besides an acoustic model's outputs, it gives the features `before_postnet` and the attention's
    `alignment` [B, T, L]. Teacher forcing adds `stop` log-odds [B, T + OVERRUN_FRAMES, 1], the
    encoder's `memory` [B, L, C], and `forced` [B], which is 1 for a row whose attention was.
    """

    loss_settings_class = TacotronLossSettings
    stored_names: ClassVar = {
        "embedding": "symbol_table",
        "conditioning": "identity",
        "encoder": "",
    }

    def __init__(
        self,
        settings: AttentionModelSettings,
        context: ModelContext,
        encoder: keras.Layer,
        residual_decoder: bool,
        **kwargs: Any,
    ) -> None:
        super().__init__(settings, context, **kwargs)
        self.channels, memory = context.mel.width(settings.features), encoder.output_shape[-1]
        self.embedding = embedding(len(context.symbols), settings.embedding, 0.5, name="embedding")
        self.encoder = encoder
        self.conditioning = SpeakerConditioning(settings.identity, context, memory, stddev=0.1)
        outputs = self.channels + 2 * settings.pitch  # Then pitch, and the log-odds of voicing.
        self.decoder = AttentionDecoder(settings, memory, self.channels, outputs, residual_decoder)
        if settings.pitch:
            self.ripple_depth = self.weight((self.channels,), "ones")
        if settings.postnet_context:
            outputs = settings.decoder.frames_per_step * settings.postnet_context
            self.context_projection = dense(memory, outputs, gain=2.0, name="context_projection")
        self.tables = {"symbol_table/rows": "symbols", **self.conditioning.tables}

    def call(
        self,
        inputs: Tensors,
        training: bool = False,
        *,
        seed: Seed = None,
        objective: Objective | None = None,
    ) -> dict[str, tf.Tensor]:
        """In training, `objective` sets the teacher-forcing ratio and attention forcing."""
        settings, seed = self.settings, dropout_seed(training, seed)

        # Encoder
        mask = sequence_mask(inputs["lengths"], inputs["symbols"])  # [B, L, 1]
        memory = self.encoder(self.embedding(inputs["symbols"]), mask, seed=branch(seed, "encoder"))
        speaker = self.conditioning(inputs, seed=seed)
        text = EncodedText(speaker.add_to(memory), mask, speaker)  # [B, L, C]

        # Attention and decoder
        if settings.features in inputs:
            frames, longest = inputs["frames"], tf.shape(inputs[settings.features])[1]
            decoded, forced = self._teacher_force(inputs, text, seed, objective or self.objective)
            stop = _by_frame(decoded.stop, 1)[:, : longest + OVERRUN_FRAMES]
            out = {"stop": stop, "memory": text.memory, "forced": forced}
        else:
            decoded, progress = decode_until_stop(
                self.decoder, text, inputs["lengths"], inputs["seed"], self.context.mel.frame_rate
            )
            frames, longest = progress.frames, tf.maximum(tf.reduce_max(progress.frames), 1)
            out = {"stopped": progress.stopped}
            if "padded_sizes" in inputs:  # A GPU is quicker with few shapes.
                longest = round_up(longest, inputs["padded_sizes"])
                spare = tf.maximum(longest - tf.shape(decoded.frames)[0], 0)
                decoded = DecoderOutputs(
                    *(tf.pad(x, [[0, spare], [0, 0], [0, 0]]) for x in decoded)
                )
        x = _by_frame(decoded.frames, self.decoder.outputs)[:, :longest]  # [B, T, O]
        frame_mask = sequence_mask(frames, x)
        steps = tf.range(longest) // settings.decoder.frames_per_step
        alignment = swap_time(tf.gather(1.0 * decoded.alignment, steps)) * frame_mask  # [B, T, L]
        if settings.pitch:
            x, pitch, voicing = tf.split(x, [self.channels, 1, 1], axis=-1)
            true_f0 = inputs.get("f0") if settings.features in inputs else None
            out |= _pitch_outputs(pitch, voicing, frame_mask, true_f0, text, settings.liveliness)
            x += self._ripple(out["f0"]) / settings.feature_scale

        # Postnet
        postnet_input = x
        if width := settings.postnet_context:
            context = _by_frame(all_steps(self.context_projection, decoded.context), width)
            postnet_input = tf.concat([x, context[:, :longest]], axis=-1)
        streams = self.apply_postnet(
            postnet_input, frame_mask, out.get("f0"), branch(seed, "postnet")
        )
        for name, values in (streams | {"before_postnet": x}).items():
            out[name] = (values * settings.feature_scale + settings.feature_mean) * frame_mask
        durations = attention_durations(alignment, frames)
        return out | {"alignment": alignment, "frames": frames, "durations": durations}

    def apply_postnet(
        self, x: tf.Tensor, mask: tf.Tensor, f0: tf.Tensor | None, seed: Seed
    ) -> dict[str, tf.Tensor]:
        """The decoder's scaled features, then any context -> the finished streams, still scaled."""
        raise NotImplementedError

    def compute_losses(
        self, batch: Tensors, outputs: Tensors, objective: Objective
    ) -> dict[str, Loss]:
        return tacotron_losses(batch, outputs, objective.settings, self.settings, self.context)

    def sharpened(self, mel: tf.Tensor) -> tf.Tensor:
        deepen = sharpen if self.settings.sharpen_harmonics else sharpen_formants
        return deepen(mel, self.settings.sharpening)

    def _teacher_force(
        self, batch: Tensors, text: EncodedText, seed: Seed, objective: Objective
    ) -> tuple[DecoderOutputs, tf.Tensor]:
        """Also gives [B]: 1 for each row whose attention was forced.

        Such a row is fed only its own frames, and is kept in time by reading the text at the
        batch's `durations` (Dou et al., 2019).
        """
        previous = self._decoder_inputs(batch)  # [S, B, F]
        steps, rows, _ = tf.unstack(tf.shape(previous))
        forced, chosen = None, tf.zeros([rows, 1])
        if seed is not None:
            ratio = _teacher_forcing_ratio(objective)
            if share := objective.settings.attention_forcing:
                chosen = _choose_rows(rows, share, branch(seed, "rows"))
                r = self.settings.decoder.frames_per_step
                forced = chosen * _alignment_by_step(batch["durations"], steps, r)
                ratio = (1 - chosen) * (1.0 if ratio is None else ratio)
            if ratio is not None:
                previous = scheduled_sampling(
                    self.decoder, text, previous, ratio, forced, branch(seed, "mixing")
                )
        return self.decoder(previous, forced, text=text, seed=branch(seed, "decoder")), chosen[:, 0]

    def _decoder_inputs(self, batch: Tensors) -> tf.Tensor:
        """[S, B, F]: zeros, and then the recording's last frame of each step."""
        settings = self.settings
        features, r = batch[settings.features], settings.decoder.frames_per_step
        if settings.pitch and "f0" in batch:
            features -= self._ripple(batch["f0"])
        features = tf.stop_gradient((features - settings.feature_mean) / settings.feature_scale)
        last = tf.range(r - 1, tf.shape(features)[1] + OVERRUN_FRAMES - 1, r)
        last = tf.minimum(last[None], tf.maximum(batch["frames"] - 1, 0)[:, None])  # [B, S - 1]
        return swap_time(tf.pad(tf.gather(features, last, batch_dims=1), [[0, 0], [1, 0], [0, 0]]))

    def _ripple(self, f0: tf.Tensor) -> tf.Tensor:
        return self.ripple_depth * harmonic_ripple(f0, self.context.mel)


def attention_durations(alignment: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
    """[B, T, L] -> int32 [B, L]: how many of each row's frames peak on each symbol."""
    peaks = tf.one_hot(tf.argmax(alignment, axis=-1), tf.shape(alignment)[2])
    return tf.cast(tf.reduce_sum(peaks * sequence_mask(frames, peaks), axis=1), tf.int32)


def _pitch_outputs(
    pitch: tf.Tensor,
    voicing: tf.Tensor,
    mask: tf.Tensor,
    true_f0: tf.Tensor | None,
    text: EncodedText,
    liveliness: float,
) -> dict[str, tf.Tensor]:
    """`f0` [B, T] is the recording's, if there is one."""
    pitch_range = PitchRange(text.speaker.pitch_mean, text.speaker.pitch_std)
    out = {"pitch": pitch, "voicing": voicing}
    if true_f0 is not None:
        return out | {"f0": true_f0, "true_pitch": pitch_range.standardise(true_f0[..., None])}
    voiced = tf.cast(voicing > 0, tf.float32) * mask
    return out | {"f0": tf.stop_gradient(pitch_range.to_hz(pitch * liveliness) * voiced)[..., 0]}


def _teacher_forcing_ratio(objective: Objective) -> tf.Tensor | None:
    """None if it is always 1."""
    schedule = objective.settings.teacher_forcing
    if schedule.final == 1:
        return None
    fallen = tf.nn.relu(objective.progress - schedule.start) / (1 - schedule.start)
    return schedule.final + (1 - schedule.final) * (1 + tf.cos(math.pi * fallen)) / 2


def _choose_rows(rows: tf.Tensor, share: float, seed: tf.Tensor) -> tf.Tensor:
    """[B, 1]: 1 for that share of the rows, as nearly as they divide, and else 0."""
    draws = (tf.random.stateless_uniform([], seed) + tf.linspace(0.0, 1.0, rows + 1)[:-1]) % 1
    return tf.cast(draws < share, tf.float32)[:, None]


def _alignment_by_step(durations: tf.Tensor, steps: tf.Tensor, r: int) -> tf.Tensor:
    """[S, B, L]: the share of each step's frames that belong to each symbol."""
    frames = HardAlignment(durations, steps * r).matrix
    return swap_time(tf.reduce_mean(tf.reshape(frames, [-1, steps, r, tf.shape(frames)[2]]), 2))


def _by_frame(steps: tf.Tensor, channels: int) -> tf.Tensor:
    """[S, B, r * channels] -> [B, S * r, channels]."""
    return tf.reshape(swap_time(steps), [tf.shape(steps)[1], -1, channels])
