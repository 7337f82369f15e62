"""The mean frames of English phonemes, which stand in for what a small corpus lacks.

From a flat start, a minute of speech is learnt by heart, with up to a quarter of its frames under
the wrong phoneme. `scripts/train_alignment_prior.py` makes the means.
"""

from pathlib import Path

import numpy as np

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.alignment.hmm import Inventory

ARRAYS = Path(__file__).with_name("english_prior.npz")  # By sound, [STATES, dimensions].
STATES = 2
SILENCE_NAME = "silence"  # Its array has one row.

_ENOUGH_SECONDS = 600  # A corpus of this length aligns as well without.


def prior_means(inventory: Inventory, mel: MelSettings, frames: int) -> np.ndarray | None:
    """[classes, dimensions], or None for a long corpus, other symbols or other features."""
    is_short = frames < _ENOUGH_SECONDS * mel.frame_rate
    if not (is_short and mel == MelSettings() and inventory.states == STATES):
        return None
    with np.load(ARRAYS) as means:
        if not set(inventory.sounds) <= set(means):
            return None
        return np.concatenate([means[name] for name in (SILENCE_NAME, *inventory.sounds)])
