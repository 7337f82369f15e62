"""The streams that few models read, and that are computed only for those."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np

from tacotron_tf.audio.lpc.features import lpc_features
from tacotron_tf.audio.mel import log_linear
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.entries import PendingClip
from tacotron_tf.corpus.streams import Streams, content_key
from tacotron_tf.corpus.workspace import Workspace

VERSION = 1  # Raise it when a result changes, so that stored features are computed again.

ANALYSES: dict[str, Callable[[np.ndarray, MelSettings], np.ndarray]] = {
    "linear": log_linear,
    "lpc": lpc_features,
}


def analyse(
    clips: Sequence[PendingClip], wanted: Collection[str], mel: MelSettings, space: Workspace
) -> None:
    """Stores those of `ANALYSES` that are wanted, from each clip's stored waveform."""
    clips = [clip for clip in clips if "waveform" in clip.keys]
    for name in sorted(ANALYSES.keys() & wanted):
        for clip in clips:
            clip.keys[name] = content_key(name, VERSION, clip.keys["mel"])
        todo = [clip.keys for clip in clips if not space.streams.holds(name, clip.keys[name])]
        work = partial(_store, space.streams, name, mel)
        list(space.in_processes(work, todo, f"Computing {name} features"))


def _store(streams: Streams, name: str, mel: MelSettings, keys: dict[str, str]) -> None:
    streams.write(name, keys[name], ANALYSES[name](streams.read("waveform", keys["waveform"]), mel))
