"""Speaks subtitles so that the result lies beside their film: each cue at its time."""

import logging
import math
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest

import numpy as np

from tacotron_tf.audio.io.subtitles import Cue, clock
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.frontend.front_end import NothingToSay, report_dropped
from tacotron_tf.voice.options import LIMITS, Options
from tacotron_tf.voice.sound import silence
from tacotron_tf.voice.speech import Speech

logger = logging.getLogger(__name__)

MOST_HASTE = 1.5  # A factor on pace. Faster speech is hard to follow.

_TRIES = 3  # Pauses and rounding do not shrink quite as the pace says.
_SILENT = 10 ** (-35 / 20)  # Of a cue's loudest frame.
_UNNOTICED = 0.05  # Seconds.


def dub(
    script: Document,
    speak: Callable[[Document, Options], Iterable[Speech]],
    options: Options,
    mel: MelSettings,
    can_hurry: bool,
) -> Iterator[Speech]:
    """No word is cut and no cue is late, so one that cannot fit is heard under the next.

    Args:
        script: Subtitles.
        speak: Gives the speech of one cue.
        options: Those of `Voice.synthesize`.
        mel: The voice's frames.
        can_hurry: Whether the voice obeys a pace.
    """
    parts, dropped = script.timed_parts(), list[str]()
    fastest = min(options.pace * MOST_HASTE, LIMITS["pace"][1]) if can_hurry else options.pace
    held: Speech | None = None  # The latest speech, which may reach into the next cue.
    frame = 0  # Where that starts.
    for (cue, part), following in zip_longest(parts, parts[1:]):
        end = min(cue.end, following[0].start) if following else cue.end
        try:
            speech = _fitted(cue._replace(end=end), partial(speak, part), options, fastest)
        except NothingToSay as error:
            dropped += error.dropped
            continue
        start = round(cue.start * mel.frame_rate)
        streams = ["lpc"] * (speech.lpc is not None)
        if held:
            yield _frames(held, 0, start - frame)
        yield from silence(start - frame - (len(held.mel) if held else 0), mel, streams)
        if held and start - frame < len(held.mel):
            speech = _mixed(speech, _frames(held, start - frame, len(held.mel)))
        held, frame = _delayed(speech, start / mel.frame_rate), start
    if not held:
        raise NothingToSay(dropped)
    yield held
    last = math.ceil(max(cue.end for cue, _ in parts) * mel.frame_rate)
    yield from silence(last - frame - len(held.mel), mel, streams)
    report_dropped(dropped, options.strict)


def _fitted(
    cue: Cue, speak: Callable[[Options], Iterable[Speech]], options: Options, fastest: float
) -> Speech:
    seconds = cue.end - cue.start
    for _ in range(_TRIES):
        speech = _trimmed(Speech.join(speak(options)))
        if speech.duration <= seconds or options.pace == fastest:
            break
        pace = 1.02 * options.pace * speech.duration / max(seconds, _UNNOTICED)
        options = replace(options, pace=min(pace, fastest))
    if (over := speech.duration - seconds) > _UNNOTICED:
        logger.warning(
            'The cue at %s (line %d) does not fit: "%s" is %.1f s too long. Shorten it, or give it '
            "more time.",
            *(clock(cue.start), cue.line, textwrap.shorten(cue.text, 50, placeholder="..."), over),
        )
    return speech


def _trimmed(speech: Speech) -> Speech:
    """Without the silence that the model leaves at either end, less a frame."""
    levels = speech.audio.reshape(len(speech.mel), -1).std(axis=1)  # [frames]
    heard = np.flatnonzero(levels >= _SILENT * levels.max())
    first = max(heard[0] - 1, 0)
    lead = first * speech.duration / len(levels)
    return _delayed(_frames(speech, first, heard[-1] + 2), -lead)


def _frames(speech: Speech, first: int, stop: int) -> Speech:
    hop = len(speech.audio) // len(speech.mel)
    lpc = None if speech.lpc is None else speech.lpc[first:stop]
    audio = speech.audio[first * hop : stop * hop]
    return replace(speech, audio=audio, mel=speech.mel[first:stop], lpc=lpc)


def _delayed(speech: Speech, seconds: float) -> Speech:
    words = (
        replace(word, start=max(word.start + seconds, 0), end=max(word.end + seconds, 0))
        for word in speech.words
    )
    return replace(speech, words=tuple(words))


def _mixed(speech: Speech, other: Speech) -> Speech:
    """`speech`, with the sound of `other` added from its start."""
    short, long = sorted((speech, other), key=lambda each: len(each.mel))
    audio, mel = long.audio.copy(), long.mel.copy()
    audio[: len(short.audio)] += short.audio
    mel[: len(short.mel)] = np.logaddexp(mel[: len(short.mel)], short.mel)
    return replace(speech, audio=audio.clip(-1, 1), mel=mel, lpc=long.lpc)
