"""Pairs passages with stretches between pauses by their lengths alone, before any model exists.

The guess need only be right more often than chance: the aligner trained on it does the rest.
"""

import numba
import numpy as np

from tacotron_tf.corpus.segmentation.analysis import RecordingFeatures, to_frames

_SHORTEST_PAUSE = to_frames(0.1)
_MOST_STRETCHES = 24  # In one passage.
_MOST_PASSAGES = 3  # Between two pauses.
# Scores are log odds against a chance pairing.
_SKIP_COST = 1.5  # Free at the ends: prefaces and credits are often in only one of the two.
_JOIN_COST = 1.5


def guess_pairs(analysis: RecordingFeatures, lengths: np.ndarray) -> list[tuple[range, range]]:
    """Returns (passages, frames) pairs, given how many frames of speech each passage needs."""
    pauses = analysis.pauses(_SHORTEST_PAUSE)
    silent = pauses[:, 1] - pauses[:, 0]
    # Frames of speech before each pause, and the log odds that a passage ends there.
    spoken = (pauses[:, 0] - np.cumsum(silent) + silent).astype(np.float64)
    inner = max(1 - spoken[-1] / lengths.mean() / len(pauses), 0)  # The share within passages.
    typical = max(np.quantile(silent, inner), _SHORTEST_PAUSE)
    ending = np.clip(1.5 * np.log(np.maximum(silent, 1) / typical), -1.5, 1.5)
    steps = _best_pairing(spoken, ending, np.r_[0, np.cumsum(lengths)])

    pairs, pause, passage = [], len(pauses) - 1, len(lengths)
    while pause or passage:
        stretches, passages = map(int, steps[pause, passage])
        if stretches and passages:
            before, after = pauses[pause - stretches], pauses[pause]
            start = max(before[0], before[1] - _SHORTEST_PAUSE)
            stop = min(after[1], after[0] + _SHORTEST_PAUSE)
            pairs.append((range(passage - passages, passage), range(start, stop)))
        pause, passage = pause - stretches, passage - passages
    return pairs[::-1]


@numba.njit(nogil=True, cache=True)
def _best_pairing(spoken: np.ndarray, ending: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """For each (pause, passage), how many of each the best path's last step took."""
    pauses, passages = len(spoken), len(expected)
    scores = np.full((pauses, passages), -np.inf, np.float32)
    steps = np.zeros((pauses, passages, 2), np.int8)
    scores[0, 0] = 0
    for i in range(pauses):
        for j in range(passages):
            best, step = scores[i, j], (0, 0)
            cost = 0 if j in (0, passages - 1) else _SKIP_COST
            if i and scores[i - 1, j] - cost > best:
                best, step = scores[i - 1, j] - cost, (1, 0)
            cost = 0 if i in (0, pauses - 1) else _SKIP_COST
            if j and scores[i, j - 1] - cost > best:
                best, step = scores[i, j - 1] - cost, (0, 1)
            for joined in range(1, min(j, _MOST_PASSAGES) + 1):
                wanted = expected[j] - expected[j - joined] + 1
                variance = 0.006 + 1.5 / wanted  # Of the log ratio: short passages vary more.
                gain = ending[i] - 0.5 * np.log(variance) - _JOIN_COST * (joined - 1)
                for back in range(1, min(i, _MOST_STRETCHES) + 1):
                    heard = spoken[i] - spoken[i - back] + 1
                    if heard > 2 * wanted:
                        break
                    error = 2 * (heard - wanted) / (heard + wanted)
                    score = scores[i - back, j - joined] + gain - 0.5 * error**2 / variance
                    if score > best:
                        best, step = score, (back, joined)
            scores[i, j] = best
            steps[i, j, 0], steps[i, j, 1] = step
    return steps
