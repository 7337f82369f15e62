"""Follows a text through a long recording, though either may hold what the other lacks.

This is Viterbi decoding by token passing. Between two passages lies a rest, which takes silence
at its own score and any other sound at a fixed shortfall; a rest can also jump over passages.
Only a window of passages is alive, so the time is linear in the recording's length.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numba
import numpy as np

from tacotron_tf.corpus.alignment.hmm import SILENCE, Chain

# Costs are in frames of sound that nothing explains, so that they scale with the model.
_PASSAGE_COST = 4.0
_JUMP_COST = 0.7  # For each passage that is not heard.
_BEAM = 600.0
# Passages. The window is wide at the start, to get past a preface, and widens again when lost.
_AHEAD = 40
_MOST_AHEAD = 600
_OPENING_FRAMES = 4000
_LOST_FRAMES_A_PASSAGE = 12


class _Network(NamedTuple):
    """All the passages' states in one row, without the pauses at their ends."""

    firsts: np.ndarray  # [passages + 1]
    classes: np.ndarray  # This and the next two are [states], as in a `Chain`.
    skip_back: np.ndarray
    entry_cost: np.ndarray


class _Tokens(NamedTuple):
    """The best path into each state and each rest. A link is a row of the list of matches."""

    score: np.ndarray  # [states]
    origin: np.ndarray  # [states, 2]: the frame at which the passage began, and the link before.
    rest_score: np.ndarray  # [passages + 1]
    rest_match: np.ndarray  # [passages + 1, 4]: the last passage, its start and stop, and link.
    window: np.ndarray  # The first passage that is alive, and the one after the last.


def find_passages(
    chains: Sequence[Chain], scores: Iterable[np.ndarray], unexplained: float
) -> list[tuple[int, range]]:
    """Returns (passage, frames) for each that is heard. `scores` are blocks of [T, classes]."""
    network = _network(chains)
    states, rests = len(network.classes), len(chains) + 1
    tokens = _Tokens(
        np.full(states, -np.inf),
        np.zeros((states, 2), np.int64),
        np.r_[0.0, np.full(rests - 1, -np.inf)],
        np.tile([-1, 0, 0, -1], (rests, 1)),
        np.zeros(2, np.int64),
    )
    links, frame = np.zeros((0, 4), np.int64), 0
    for block in scores:
        shortfalls = (block.max(axis=1, keepdims=True) - block) / np.float32(unexplained)
        added = _advance(network, tokens, shortfalls, frame, len(links), unexplained)
        links, frame = _collect(tokens, np.vstack([links, added])), frame + len(block)

    found = []
    passage, start, stop, link = tokens.rest_match[tokens.rest_score.argmax()]
    while passage >= 0:
        found.append((int(passage), range(start, stop)))
        passage, start, stop, link = links[link]
    return found[::-1]


def _network(chains: Sequence[Chain]) -> _Network:
    parts = []
    for chain in chains:
        first, last = np.flatnonzero(chain.classes != SILENCE)[[0, -1]]
        states = np.arange(len(chain.classes))
        back = np.where(chain.skip_from >= first, states - chain.skip_from, 0)
        parts.append([part[first : last + 1] for part in (chain.classes, back, chain.entry_cost)])
    firsts = np.cumsum([0, *(len(part[0]) for part in parts)])
    return _Network(firsts, *map(np.concatenate, zip(*parts, strict=True)))


def _collect(tokens: _Tokens, links: np.ndarray) -> np.ndarray:
    """Drops the links that no living path leads back to, and renumbers the rest."""
    states, rests = np.isfinite(tokens.score), np.isfinite(tokens.rest_score)
    alive = np.zeros(len(links) + 1, bool)  # The spare slot takes -1, which is no link.
    alive[tokens.origin[states, 1]] = alive[tokens.rest_match[rests, 3]] = True
    _mark_ancestors(alive, links)
    numbers = np.r_[np.cumsum(alive[:-1]) - 1, -1]
    tokens.origin[states, 1] = numbers[tokens.origin[states, 1]]
    tokens.rest_match[rests, 3] = numbers[tokens.rest_match[rests, 3]]
    links = links[alive[:-1]]
    links[:, 3] = numbers[links[:, 3]]
    return links


@numba.njit(nogil=True, cache=True)
def _mark_ancestors(alive: np.ndarray, links: np.ndarray) -> None:
    for link in range(len(links) - 1, -1, -1):
        if alive[link]:
            alive[links[link, 3]] = True


@numba.njit(nogil=True, cache=True)
def _advance(
    network: _Network,
    tokens: _Tokens,
    shortfalls: np.ndarray,
    first_frame: int,
    first_link: int,
    unit: float,
) -> np.ndarray:
    """Moves the tokens through a block of frames, and returns the links that it made."""
    firsts, classes, skip_back, entry_cost = network
    score, origin, rest_score, rest_match, window = tokens
    links = [(-1, 0, 0, -1)]
    for offset, shortfall in enumerate(shortfalls):
        frame, (low, high) = first_frame + offset, window
        leader = low + np.argmax(rest_score[low : high + 1])
        lost = (frame - rest_match[leader, 2]) // _LOST_FRAMES_A_PASSAGE
        ahead = _MOST_AHEAD if frame < _OPENING_FRAMES else min(max(_AHEAD, lost), _MOST_AHEAD)
        reach = min(leader + ahead, len(firsts) - 1)
        score[firsts[reach] : firsts[high]] = -np.inf
        rest_score[reach + 1 : high + 1] = -np.inf
        while low < leader:
            states = score[firsts[low] : firsts[low + 1]]
            if max(rest_score[low], states.max()) > rest_score[leader] - _BEAM:
                break
            states[:] = rest_score[low] = -np.inf
            low += 1
        window[0], window[1] = low, reach

        for rest in range(low + 1, reach + 1):
            if rest_score[rest - 1] - _JUMP_COST > rest_score[rest]:
                rest_score[rest] = rest_score[rest - 1] - _JUMP_COST
                rest_match[rest] = rest_match[rest - 1]
        for passage in range(low, reach):
            first = firsts[passage]
            for state in range(firsts[passage + 1] - 1, first, -1):
                source, best = state, score[state]
                if score[state - 1] - entry_cost[state] / unit > best:
                    source, best = state - 1, score[state - 1] - entry_cost[state] / unit
                if score[state - skip_back[state]] > best:
                    source, best = state - skip_back[state], score[state - skip_back[state]]
                score[state] = best - shortfall[classes[state]]
                origin[state, 0], origin[state, 1] = origin[source, 0], origin[source, 1]
            if rest_score[passage] - _PASSAGE_COST > score[first]:
                score[first] = rest_score[passage] - _PASSAGE_COST
                match = rest_match[passage]
                if links[-1] != (match[0], match[1], match[2], match[3]):
                    links.append((match[0], match[1], match[2], match[3]))
                origin[first, 0], origin[first, 1] = frame, first_link + len(links) - 1
            score[first] -= shortfall[classes[first]]

        rest_score[low : reach + 1] -= min(shortfall[SILENCE], 1.0)
        for passage in range(low, reach):
            last = firsts[passage + 1] - 1
            if score[last] > rest_score[passage + 1]:
                rest_score[passage + 1] = score[last]
                rest_match[passage + 1] = passage, origin[last, 0], frame + 1, origin[last, 1]
    return np.array(links)
