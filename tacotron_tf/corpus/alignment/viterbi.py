"""The best path through a left-to-right chain of states."""

import numba
import numpy as np


@numba.njit(nogil=True, cache=True)
def best_path(
    scores: np.ndarray, classes: np.ndarray, skip_from: np.ndarray, entry_cost: np.ndarray
) -> np.ndarray:
    """Returns the state of each frame [T], given each frame's score for each class [T, C].

    A state is reached from itself, from the one before it at its `entry_cost`, or from
    `skip_from`. The chain's first and last states stand for "before" and "after" the audio and
    hold no frame. The caller makes sure that there are enough frames to cross the chain.
    """
    frames, states = len(scores), len(classes)
    moves = np.empty((frames + 1, states), np.int8)
    totals = np.full(states, -np.inf)
    totals[0] = 0.0
    for frame in range(frames + 1):
        row = scores[min(frame, frames - 1)]
        # Going backwards lets one array hold both the old totals and the new.
        for state in range(states - 1, 0, -1):
            best, move = totals[state], 0
            if totals[state - 1] - entry_cost[state] > best:
                best, move = totals[state - 1] - entry_cost[state], 1
            if skip_from[state] >= 0 and totals[skip_from[state]] > best:
                best, move = totals[skip_from[state]], state - skip_from[state]
            totals[state] = best + row[classes[state]]
            moves[frame, state] = move
        totals[0] = totals[states - 1] = -np.inf

    path = np.empty(frames, np.int64)
    state = states - 1
    for frame in range(frames, 0, -1):
        state -= moves[frame, state]
        path[frame - 1] = state
    return path
