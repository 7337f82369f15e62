"""FastPitch's losses. Shapes: B sentences, L symbols, T frames."""

import tensorflow as tf

from tacotron_tf.layers.basic import sequence_mask
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.losses import (
    DISTANCES,
    Loss,
    contour_losses,
    masked_mean,
    real_rows,
    row_mean,
)
from tacotron_tf.models.acoustic import Objective, Tensors, ramp
from tacotron_tf.models.fastpitch.monotonic_alignment import forward_sum


def fastpitch_losses(batch: Tensors, out: Tensors, objective: Objective) -> dict[str, Loss]:
    settings, distance = objective.settings, DISTANCES[objective.settings.distance]
    symbol_mask = sequence_mask(batch["lengths"], batch["symbols"])  # [B, L, 1]
    frame_mask = sequence_mask(batch["frames"], batch["mel"])  # [B, T, 1]
    losses = _aligner_losses(batch, out, frame_mask, objective) if "alignment_logits" in out else {}
    losses["mel"] = masked_mean(distance(out["mel"] - batch["mel"]), frame_mask)

    log_durations = tf.math.log1p(tf.cast(out["durations"], tf.float32))[..., None]
    error = tf.square(out["log_durations"] - log_durations)
    losses["duration"] = masked_mean(error, symbol_mask, settings.duration_weight)
    if "voicing" in out:
        losses |= contour_losses(out, batch["f0"], frame_mask, distance, settings.pitch_weight)
    else:
        error = distance(out["pitch"] - out["true_pitch"])
        losses["pitch"] = masked_mean(error, symbol_mask, settings.pitch_weight)
    if "energy" in out:
        error = tf.square(out["energy"] - out["true_energy"])
        losses["energy"] = masked_mean(error, symbol_mask, settings.energy_weight)
    return losses


def _aligner_losses(
    batch: Tensors, out: Tensors, frame_mask: tf.Tensor, objective: Objective
) -> dict[str, Loss]:
    settings, logits = objective.settings, out["alignment_logits"]  # [B, T, L]
    paths = forward_sum(logits, batch["lengths"], batch["frames"])
    hard = HardAlignment(out["durations"], tf.shape(logits)[1]).matrix
    disagreement = -tf.reduce_sum(hard * tf.nn.log_softmax(logits), axis=-1, keepdims=True)
    weight = ramp(objective) * settings.binarisation_weight
    return {
        "forward_sum": row_mean(paths, real_rows(batch), settings.forward_sum_weight),
        "binarisation": masked_mean(disagreement, frame_mask, weight),
    }
