"""The Tacotrons' losses, with guided attention, and a score for an alignment.

Shapes: B sentences, L symbols, T frames. An `alignment` is [B, T, L], and zero past a row's end.
"""

import tensorflow as tf

from tacotron_tf.layers.basic import Tensors, sequence_mask
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.losses import (
    DISTANCES,
    Loss,
    contour_losses,
    masked_mean,
    real_rows,
    row_mean,
)
from tacotron_tf.models.acoustic import AcousticModel
from tacotron_tf.models.tacotron.settings import TacotronLossSettings

# Training goes on for this many frames past the end, so that a late stop is still a stop.
OVERRUN_FRAMES = 8


def tacotron_losses(
    network: AcousticModel, batch: Tensors, outputs: Tensors, settings: TacotronLossSettings
) -> dict[str, Loss]:
    """Errors are measured on the network's own scale."""
    model, context = network.settings, network.context
    features, distance = model.features, DISTANCES[settings.distance]
    mask = sequence_mask(batch["frames"], batch[features])  # [B, T, 1]

    def error(predicted: str, true: str) -> tf.Tensor:
        return distance((outputs[predicted] - batch[true]) / model.feature_scale)

    losses: dict[str, Loss] = {features: masked_mean(error(features, features), mask)}
    if "linear" in outputs:
        errors, nyquist = error("linear", "linear"), context.mel.sample_rate / 2
        bins = max(1, int(settings.priority_hz / nyquist * errors.shape[-1]))
        losses["linear"] = masked_mean(errors, mask, 0.5)
        losses["linear_priority"] = masked_mean(errors[..., :bins], mask, 0.5)
    elif getattr(model, "postnet", None):
        losses["before_postnet"] = masked_mean(error("before_postnet", features), mask)
    if model.pitch:
        losses |= contour_losses(outputs, batch["f0"], mask, distance, settings.pitch_weight)
    if model.decoder.stop_token:
        targets = stop_targets(batch, outputs)
        errors = tf.nn.sigmoid_cross_entropy_with_logits(targets, outputs["stop"])
        counted = tf.where(batch["frames"] > 0, batch["frames"] + OVERRUN_FRAMES, 0)
        losses["stop"] = masked_mean(errors, sequence_mask(counted, errors), settings.stop_weight)

    alignment = outputs["alignment"]
    if settings.guide == "durations":
        strayed = off_durations(alignment, batch["durations"])
    else:
        strayed = off_diagonal(alignment, batch["frames"], batch["lengths"], settings.guide_width)
    losses["guide"] = masked_mean(strayed, mask, settings.guide_weight)

    spoken = tf.gather(context.symbols.spoken, batch["symbols"])
    spoken *= sequence_mask(batch["lengths"], spoken)[..., 0]
    # Attention that is told where it stands would look sure of any text.
    unforced = real_rows(batch) * (1 - outputs["forced"])
    scores = alignment_score(alignment, batch["frames"], spoken)
    return losses | {"alignment": row_mean(scores, unforced, weight=0.0)}


def stop_targets(batch: Tensors, out: Tensors) -> tf.Tensor:
    """What the stop token should say: 1 from the last frame on."""
    return 1 - sequence_mask(batch["frames"] - 1, out["stop"])


def off_diagonal(
    alignment: tf.Tensor, frames: tf.Tensor, lengths: tf.Tensor, width: float
) -> tf.Tensor:
    """[B, T, 1]: the share of attention that strays from the diagonal (Tachibana et al., 2017)."""

    def through(axis: int, size: tf.Tensor) -> tf.Tensor:
        places = tf.cast(tf.range(tf.shape(alignment)[axis]), tf.float32) + 0.5
        return places[None] / tf.cast(tf.maximum(size, 1), tf.float32)[:, None]

    gap = through(1, frames)[:, :, None] - through(2, lengths)[:, None, :]
    penalty = 1 - tf.exp(-0.5 * tf.square(gap / width))
    return tf.reduce_sum(alignment * penalty, axis=-1, keepdims=True)


def off_durations(alignment: tf.Tensor, durations: tf.Tensor) -> tf.Tensor:
    """[B, T, 1]: the cross-entropy of attention with each frame's own symbol."""
    wanted = HardAlignment(durations, tf.shape(alignment)[1]).matrix
    return -tf.math.log(tf.reduce_sum(alignment * wanted, axis=-1, keepdims=True) + 1e-6)


def alignment_score(alignment: tf.Tensor, frames: tf.Tensor, spoken: tf.Tensor) -> tf.Tensor:
    """[B], from 0 to 1: focus, times coverage, times order. `spoken` is [B, L]: 1 for a sound.

    A sharp alignment that is stuck, and one that is spread evenly, both score near 0.
    """
    frames = tf.cast(tf.maximum(frames, 1), tf.float32)
    heights = tf.reduce_max(alignment, axis=-1)  # [B, T]
    focus = tf.reduce_sum(heights, axis=1) / frames

    attended = tf.minimum(tf.reduce_sum(alignment, axis=1), 1)  # [B, L]: a frame's worth is enough.
    coverage = tf.math.divide_no_nan(tf.reduce_sum(attended * spoken, 1), tf.reduce_sum(spoken, 1))

    peaks = tf.cast(tf.argmax(alignment, axis=-1), tf.float32)
    moves = (peaks[:, 1:] - peaks[:, :-1]) * tf.sign(heights[:, 1:])
    forward, whole = (tf.reduce_sum(each, axis=1) for each in (tf.nn.relu(moves), tf.abs(moves)))
    return focus * coverage * tf.math.divide_no_nan(forward, whole)
