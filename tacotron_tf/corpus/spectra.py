"""The streams that few models read, and that are computed only for those."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

import numpy as np

from tacotron_tf.audio.lpc.features import lpc_features
from tacotron_tf.audio.mel import log_linear
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.clips import Take
from tacotron_tf.corpus.streams import Streams, content_key
from tacotron_tf.corpus.workspace import Workspace

VERSION = 1  # Raise it when a result changes, so that stored features are computed again.

ANALYSES: dict[str, Callable[[np.ndarray, MelSettings], np.ndarray]] = {
    "linear": log_linear,
    "lpc": lpc_features,
}


def analyse(
    takes: Sequence[Take], wanted: Collection[str], mel: MelSettings, space: Workspace
) -> None:
    """Stores those of `ANALYSES` that are wanted, from each take's stored waveform."""
    takes = [take for take in takes if "waveform" in take.keys]
    for name in sorted(ANALYSES.keys() & wanted):
        for take in takes:
            take.keys[name] = content_key(name, VERSION, take.keys["mel"])
        todo = [take.keys for take in takes if not space.streams.holds(name, take.keys[name])]
        work = partial(_store, space.streams, name, mel)
        list(space.in_processes(work, todo, f"Computing {name} features"))


def _store(streams: Streams, name: str, mel: MelSettings, keys: dict[str, str]) -> None:
    streams.write(name, keys[name], ANALYSES[name](streams.read("waveform", keys["waveform"]), mel))
