"""A transcript as a chain of states: a few for each sound, and pauses that may be passed over."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from tacotron_tf.text.symbols import GAP, START, SymbolTable

SILENCE = 0  # The class of every pause's states.
_PAUSE_STATES = 3
# In nats. Without it, the closure of a P, T or K at a word's edge would pass for a pause.
_COST_OF_UNMARKED_PAUSE = 20.0


def sound_of(symbol: str) -> str:
    """Stress and tone barely change a spectrum, so their variants share a model. Schwa differs."""
    return symbol if symbol == "AH0" else re.sub(r"[ˈˌ]|(?<=\D)\d$", "", symbol) or symbol


@dataclass(frozen=True)
class Chain:
    """Each array is [states]. The first and last state stand before and after the audio."""

    classes: np.ndarray
    symbol: np.ndarray  # The position in the transcript.
    skip_from: np.ndarray  # After a pause, the state before it; elsewhere -1.
    entry_cost: np.ndarray


class Inventory:
    """Numbers the classes: silence, then the successive states of each sound."""

    def __init__(self, symbols: Iterable[str], states: int) -> None:
        spoken = {symbol for symbol in symbols if not SymbolTable.is_pause(symbol)}
        self.sounds, self.states = sorted(set(map(sound_of, spoken))), states
        sounds = {sound: index for index, sound in enumerate(self.sounds)}
        self.size = 1 + states * len(sounds)
        self._first = {symbol: 1 + states * sounds[sound_of(symbol)] for symbol in spoken}

    def chain(self, symbols: Sequence[str]) -> Chain:
        rows = [(SILENCE, 0, -1, 0.0)]
        skip_from = -1
        for position, symbol in _steps(symbols):
            if SymbolTable.is_pause(symbol):
                classes, before = [SILENCE] * _PAUSE_STATES, len(rows) - 1
            else:
                first = self._first[symbol]
                classes, before = list(range(first, first + self.states)), -1
            cost = _COST_OF_UNMARKED_PAUSE if symbol == GAP else 0.0
            rows.append((classes[0], position, skip_from, cost))
            rows.extend((later, position, -1, 0.0) for later in classes[1:])
            skip_from = before
        rows.append((SILENCE, 0, skip_from, 0.0))
        return Chain(*map(np.array, zip(*rows, strict=True)))


def _steps(symbols: Sequence[str]) -> list[tuple[int, str]]:
    """Positions and symbols, with one pause at each end and never two together.

    Imported voices read text as it is written. There, silence at an end goes to the outer symbol,
    and of a run such as ", " the first mark takes it all.
    """
    steps: list[tuple[int, str]] = []
    written = [(0, START), *enumerate(symbols), (len(symbols) - 1, START)]
    for pause, group in groupby(written, lambda step: SymbolTable.is_pause(step[1])):
        run = list(group)
        steps += [min(run, key=lambda step: step[1] == GAP)] if pause else run
    return steps
