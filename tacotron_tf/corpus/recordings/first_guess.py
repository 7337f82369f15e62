"""Pairs passages with stretches between pauses by their lengths alone, before any model exists.

The guess need only be right more often than chance: the aligner trained on it does the rest.
"""

import numba
import numpy as np

from tacotron_tf.corpus.recordings.listening import Hearing, to_frames

_SHORTEST_PAUSE = to_frames(0.1)
# How many sounds are said in a second, relative to what the two totals suggest.
_RATES = (0.55, 0.7, 0.8, 0.9, 1.0, 1.1, 1.25, 1.45, 1.8)
_MOST_STRETCHES = 24  # In one passage.
_MOST_PASSAGES = 3  # Between two pauses.
# Scores are log odds against a chance pairing.
_SKIP_COST = 1.5
_EDGE_SKIP_COST = 0.3  # Prefaces and credits are often in only one of the two.
_JOIN_COST = 1.5


def guess_pairs(hearing: Hearing, sounds: np.ndarray) -> list[tuple[range, range]]:
    """Returns (passages, frames) pairs, given the number of sounds in each passage."""
    pauses = hearing.pauses(_SHORTEST_PAUSE)
    lengths = pauses[:, 1] - pauses[:, 0]
    # Frames of speech before each pause, and the log odds that a passage ends there.
    spoken = (pauses[:, 0] - np.cumsum(lengths) + lengths).astype(np.float64)
    rank = max(len(pauses) - len(sounds), 0) / len(pauses)
    typical = max(np.quantile(lengths, rank), _SHORTEST_PAUSE)
    ending = np.clip(1.5 * np.log(np.maximum(lengths, 1) / typical), -1.5, 1.5)
    expected = np.r_[0, np.cumsum(sounds)] * spoken[-1] / sounds.sum()
    paths = (_best_pairing(spoken, ending, expected / rate) for rate in _RATES)
    _, steps = max(paths, key=lambda path: path[0])

    pairs, pause, passage = [], len(pauses) - 1, len(sounds)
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
def _best_pairing(
    spoken: np.ndarray, ending: np.ndarray, expected: np.ndarray
) -> tuple[float, np.ndarray]:
    """The best score, and for each (pause, passage) how many of each its last step took."""
    pauses, passages = len(spoken), len(expected)
    scores = np.full((pauses, passages), -np.inf, np.float32)
    steps = np.zeros((pauses, passages, 2), np.int8)
    scores[0, 0] = 0
    for i in range(pauses):
        for j in range(passages):
            best, step = scores[i, j], (0, 0)
            cost = _EDGE_SKIP_COST if j in (0, passages - 1) else _SKIP_COST
            if i and scores[i - 1, j] - cost > best:
                best, step = scores[i - 1, j] - cost, (1, 0)
            cost = _EDGE_SKIP_COST if i in (0, pauses - 1) else _SKIP_COST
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
    return scores[-1, -1], steps
