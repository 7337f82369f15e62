"""Finds stretches of a list whose transcripts have slipped to other rows, as after a dropped line.

Each clip is weighed against the transcripts of the rows around its own. Viterbi decoding then gives
every clip an offset, at a cost for each change, so that one doubtful clip makes no slip.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tacotron_tf.audio.pitch import viterbi
from tacotron_tf.corpus.alignment.aligner import deviations
from tacotron_tf.corpus.alignment.durations import CorpusAligner
from tacotron_tf.corpus.audit.checks import FEWEST_CLIPS_TO_SKIP
from tacotron_tf.corpus.entries import Clips, Entry
from tacotron_tf.corpus.store import content_key
from tacotron_tf.corpus.workspace import Preparation

VERSION = 1  # Raise it when a result changes, so that slips are looked for again.

_OFFSETS = (0, -1, 1, -2, 2, -3, 3)  # From a clip's row to the row that holds its words.
_FEWEST_CLIPS = 12
_POOR_DEVIATIONS, _NEARBY_ROWS = 3, 4
# Costs are in nats. A wrong transcript's are capped, so that no clip outweighs its neighbours.
_CHANGE_COST, _WRONG_LENGTH_COST, _WRONG_SOUND_COST = 9.0, 2.5, 4.0
_LENGTH_SPREAD = 0.12  # Of the logarithm of a speaker's rate.
_RIGHT_SHORTFALL, _WRONG_SHORTFALL = 0.4, 0.8  # As shares of the shortfall with other words.


class Slip(NamedTuple):
    first: int  # The clips that it covers.
    stop: int
    offset: int | None  # None where no row nearby has their words.


def find_slips(rows: Clips, clips: Clips, states: int, prep: Preparation) -> list[Slip]:
    """`rows` are the list's, in order, and `clips` those of them that have been aligned."""
    if len(clips) < _FEWEST_CLIPS:
        return []
    place = {row: index for index, row in enumerate(rows)}
    nearby = [[rows[(place[clip] + offset) % len(rows)] for offset in _OFFSETS] for clip in clips]
    by_length = _length_costs(clips, nearby)
    guess = _best_path(by_length)
    poor = np.flatnonzero(deviations(np.array([c.fit.overall for c in clips])) > _POOR_DEVIATIONS)
    if not (guess.any() or (np.diff(poor) <= _NEARBY_ROWS).any()):
        return []

    inputs = [(row.keys.get("mel") if row.fit.overall else "", row.sentence) for row in rows]
    key = content_key("slips", VERSION, inputs, [clip.fit for clip in clips])
    if (found := prep.journal.get(key)) is None:
        by_sound = _sound_costs(clips, nearby, guess, states, prep)
        prep.journal.put(key, found := _decode(clips, by_length, by_sound))
    return [Slip(*each) for each in found]


def report_slips(slips: Sequence[Slip], clips: Clips, prep: Preparation) -> Clips:
    """Says where each slip starts, and returns the clips to go on with."""
    slipped = {clip for slip in slips for clip in clips[slip.first : slip.stop]}
    is_sure = len(slipped) < len(clips) or len(clips) >= FEWEST_CLIPS_TO_SKIP
    skipping = prep.corpus.skip_mismatched and is_sure
    for slip in slips:
        covered = clips[slip.first : slip.stop]
        first, last = covered[0].entry, covered[-1].entry
        spans_lists = last.source != first.source
        end = "the end" if slip.stop == len(clips) else _place(last, named=spans_lists)
        where = f"The rows are shifted from {_place(first, named=True)} to {end}"
        reason = f"{where}: {_cause(slip.offset)}. Look there for a line that was dropped or added."
        kind = "rows_slip" if skipping else "all_mismatched"
        prep.findings.warn(replace(first, id="the list", audio=""), kind, reason)
        for clip in covered if skipping else ():
            prep.findings.skip(clip.entry, "slipped", f"{where}.", clip.seconds)
    return [clip for clip in clips if clip not in slipped or not skipping]


def _place(entry: Entry, named: bool) -> str:
    return f"line {entry.line}" + f" of {Path(entry.source).name}" * named


def _cause(offset: int | None) -> str:
    if offset is None:
        return "no clip fits its transcript, nor one within three rows"
    distance = ("one row", "two rows", "three rows")[abs(offset) - 1]
    side = "below" if offset > 0 else "above"
    return f"each clip goes with the transcript {distance} {side} its own"


def _length_costs(clips: Clips, nearby: list[Clips]) -> np.ndarray:
    """[clips, offsets]: how odd a rate of speech each transcript would mean."""
    sounds = np.array([[row.sounds for row in rows] for rows in nearby])
    rates = np.log(sounds / np.array([[clip.sound.samples] for clip in clips]))
    speakers = np.array([clip.entry.speaker for clip in clips])
    for own in (speakers == name for name in set(speakers)):
        rates[own] -= np.median(rates[own])
    return np.minimum(0.5 * np.square(rates / _LENGTH_SPREAD), _WRONG_LENGTH_COST)


def _sound_costs(
    clips: Clips, nearby: list[Clips], guess: np.ndarray, states: int, prep: Preparation
) -> np.ndarray:
    """[clips, offsets]: 0 where the transcript fits the sound, and up to 1 where it does not.

    An aligner learns each half of the clips with the guessed transcripts and judges the other
    half, since it would know its own by heart.
    """
    paired = []
    for clip, rows, choice in zip(clips, nearby, guess, strict=True):
        has_room = clip.frames >= states * rows[choice].sounds
        paired.append(replace(clip, symbols=rows[choice].symbols) if has_room else clip)
    aligner = CorpusAligner(paired, states, prep, {row for rows in nearby for row in rows})
    halves = aligner.sample[::2], aligner.sample[1::2]
    models = [aligner.train(half)[0] for half in halves]
    in_first = {clip.entry for clip in halves[0]}

    def shares(index: int) -> np.ndarray:
        clip, texts = clips[index], [row.symbols for row in nearby[index]]
        others = list({*texts, clip.symbols[::-1]})
        values = aligner.shortfalls(models[clip.entry in in_first], clip, others)
        wrong = np.percentile(values[np.isfinite(values)], 50, method="higher")
        return values[[others.index(text) for text in texts]] / max(wrong, 1e-3)

    found = prep.space.in_threads(shares, range(len(clips)), "Looking for slipped rows")
    return np.interp(np.array(list(found)), [_RIGHT_SHORTFALL, _WRONG_SHORTFALL], [0, 1])


def _decode(clips: Clips, by_length: np.ndarray, by_sound: np.ndarray) -> list[Slip]:
    costs = by_length / 2 + _WRONG_SOUND_COST * by_sound
    # One more state is for words that are nowhere near. Bad sound or a bad aligner looks the same.
    can_tell = np.array([not c.faults for c in clips]) & (np.mean(by_sound.min(axis=1) < 0.2) > 0.2)
    lost = np.where(can_tell, _WRONG_SOUND_COST / 2, costs[:, 0]) + _WRONG_LENGTH_COST / 4
    path = _best_path(np.column_stack([costs, lost]))

    slips: list[Slip] = []
    for state, group in groupby(range(len(clips)), path.__getitem__):
        covered = list(group)
        first, stop = covered[0], covered[-1] + 1
        if state:
            # Its edges take in clips whose words are in no row, or in their own and the next too.
            fits_shifted = by_sound[:, state] < 0.5 if state < len(_OFFSETS) else False
            is_doubtful = (by_sound[:, 0] > 0.5) | fits_shifted
            while first > (slips[-1].stop if slips else 0) and is_doubtful[first - 1]:
                first -= 1
            while stop < len(clips) and not path[stop] and is_doubtful[stop]:
                stop += 1
            # Among several takes of one sentence it could start anywhere, so take the middle.
            first += int(np.argmax(by_sound[first:stop, 0] > 0.5)) // 2
            slips.append(Slip(first, stop, (*_OFFSETS, None)[state]))
    return slips


def _best_path(costs: np.ndarray) -> np.ndarray:
    """[clips, states] -> [clips]: the cheapest states, starting from state 0."""
    change = _CHANGE_COST * (1 - np.eye(costs.shape[1]))
    return viterbi(change[0] + costs[0], change + costs[1:, :, None])
