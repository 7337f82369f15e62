"""Each row's options, and what may be wrong with a row."""

from collections.abc import Mapping

import tensorflow as tf

from tacotron_tf.backends.graphs import Graphs
from tacotron_tf.models.interfaces import Tensors
from tacotron_tf.voice.options import LIMITS, NEUTRAL_CONTROLS

OK = "ok"
CONTROLS = ("pace", "pitch_shift")
OPTIONS = {
    "speaker": (tf.string, ()),
    "seed": (tf.int32, ()),
    **dict.fromkeys(CONTROLS, (tf.float32, ())),
}


def neutral_options(rows: tf.Tensor) -> Tensors:
    """`rows` is the shape [B]."""
    controls = {name: tf.fill(rows, NEUTRAL_CONTROLS[name]) for name in CONTROLS}
    return {"speaker": tf.fill(rows, ""), "seed": tf.zeros(rows, tf.int32), **controls}


def check_options(graphs: Graphs, options: Tensors) -> tuple[Tensors, dict[str, tf.Tensor]]:
    """Options that are safe to run, with the speaker as an index; and each row's faults."""
    names = [speaker.name for speaker in graphs.spec.speakers]
    is_named = options["speaker"][:, None] == names  # [B, speakers]
    is_known = tf.reduce_any(is_named, axis=1) | (options["speaker"] == "")
    safe = {"speaker": tf.argmax(tf.cast(is_named, tf.int32), 1, tf.int32)}
    faults = {"unknown_speaker": ~is_known}
    for name in ("seed", *CONTROLS):
        value, neutral = options[name], NEUTRAL_CONTROLS.get(name, 0)
        is_obeyed = name == "seed" or name in graphs.acoustic.controls
        low, high = LIMITS[name] if is_obeyed else (neutral, neutral)
        faults[f"bad_{name}"] = ~((low <= value) & (value <= high))
        safe[name] = tf.where(faults[f"bad_{name}"], neutral, value)
    return safe, faults


def status_of(faults: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """[B]: the name of each row's first fault."""
    status = tf.constant(OK)
    for name in reversed(list(faults)):
        status = tf.where(faults[name], name, status)
    return status
