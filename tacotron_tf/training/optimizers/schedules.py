"""Learning rates. They follow from the settings in force, so no checkpoint can override one."""

import math

from tacotron_tf.training.settings import OptimizerSettings


def learning_rate(settings: OptimizerSettings, step: int, progress: float) -> float:
    """The rate of a stage's `step`, counted from 1, when `progress` of its budget is spent."""
    warm_up = min(1.0, step / settings.warmup_steps) if settings.warmup_steps else 1.0
    floor = settings.final_ratio
    match settings.schedule:
        case "constant":
            decay = 1.0
        case "linear":
            decay = floor + (1 - floor) * (1 - progress)
        case "cosine":
            decay = floor + (1 - floor) * _half_cosine(progress)
        case "cosine_restarts":
            phase = (step - 1) % settings.decay_steps / settings.decay_steps
            decay = floor + (1 - floor) * _half_cosine(phase)
        case "noam":
            decay = min(1.0, math.sqrt(settings.warmup_steps / step))
        case "inverse_root":
            decay = min(1.0, math.sqrt(settings.decay_steps / step))
        case "step":
            decay = settings.decay_rate ** ((step - 1) // settings.decay_steps)
    return settings.learning_rate * warm_up * max(decay, floor)


def _half_cosine(phase: float) -> float:
    return (1 + math.cos(math.pi * phase)) / 2
