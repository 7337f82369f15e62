"""What the values of SSML's attributes mean."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

from tacotron_tf.errors import TextError
from tacotron_tf.text.frontend.passage import LONGEST_NOTATION
from tacotron_tf.text.sentence import Prosody

LONGEST_BREAK = 60.0  # seconds

_RATES = {"x-slow": 0.5, "slow": 0.75, "medium": 1.0, "fast": 1.3, "x-fast": 1.75, "default": 1.0}
_PITCHES = {"x-low": -6.0, "low": -3.0, "medium": 0.0, "high": 3.0, "x-high": 6.0, "default": 0.0}
_VOLUMES = {"silent": 0.0, "x-soft": 0.25, "soft": 0.5, "medium": 1.0, "loud": 1.4, "x-loud": 2.0}
_VOLUMES["default"] = 1.0
_BREAKS = {"none": 0.0, "x-weak": 0.1, "weak": 0.2, "medium": 0.4, "strong": 0.7, "x-strong": 1.2}
_EMPHASES = {
    "strong": Prosody(pace=0.75, pitch=2.5, volume=1.4),
    "moderate": Prosody(pace=0.85, pitch=1.5, volume=1.2),
    "none": Prosody(),
    "reduced": Prosody(pace=1.15, pitch=-1.0, volume=0.75),
}


def with_prosody(outer: Prosody, attributes: Mapping[str, str]) -> Prosody:
    """A name such as "slow" is absolute. A number changes what the enclosing element has."""
    pace, pitch, volume = outer.pace, outer.pitch, outer.volume
    if (value := attributes.get("rate")) is not None:
        pace = _RATES[value] if value in _RATES else pace * _rate(value)
    if (value := attributes.get("pitch")) is not None:
        pitch = _PITCHES[value] if value in _PITCHES else pitch + _semitones(value)
    if (value := attributes.get("volume")) is not None:
        volume = _VOLUMES[value] if value in _VOLUMES else volume * _gain(value)
    return _within_limits(replace(outer, pace=pace, pitch=pitch, volume=volume))


def with_emphasis(outer: Prosody, attributes: Mapping[str, str]) -> Prosody:
    level = attributes.get("level", "moderate")
    if level not in _EMPHASES:
        raise _unreadable("level", level, *_EMPHASES)
    extra = _EMPHASES[level]
    pace, volume = outer.pace * extra.pace, outer.volume * extra.volume
    return _within_limits(replace(outer, pace=pace, pitch=outer.pitch + extra.pitch, volume=volume))


def break_seconds(attributes: Mapping[str, str]) -> float:
    if (time := attributes.get("time")) is None:
        strength = attributes.get("strength", "medium")
        if strength not in _BREAKS:
            raise _unreadable("strength", strength, *_BREAKS)
        return _BREAKS[strength]
    _, number, unit = _measure(time)
    seconds = number * {"s": 1.0, "ms": 0.001}.get(unit, math.nan)
    if not 0 <= seconds <= LONGEST_BREAK:
        raise _unreadable("time", time, "250ms", f"1.5s, up to {LONGEST_BREAK:g}s")
    return seconds


def notation(attributes: Mapping[str, str]) -> str:
    """A <phoneme>'s sounds as they are written in braces, where slashes mark the IPA."""
    alphabet = attributes.get("alphabet", "").lower()
    if not re.fullmatch(r"|ipa|.*arpabet|.*pinyin", alphabet):
        raise _unreadable("alphabet", alphabet, "ipa", "arpabet", "pinyin")
    if len(attributes["ph"]) > LONGEST_NOTATION:
        raise TextError(f"ph is over {LONGEST_NOTATION} characters. Give each word its own tag.")
    sounds = attributes["ph"].strip("/ ")
    return f"/{sounds}/" if alphabet == "ipa" else sounds.upper() if "arpa" in alphabet else sounds


def _rate(value: str) -> float:
    signed, number, unit = _measure(value)
    if unit not in ("%", ""):
        raise _unreadable("rate", value, "80%", "+20%", "1.5", *_RATES)
    return signed + number / (100 if unit else 1)


def _semitones(value: str) -> float:
    signed, number, unit = _measure(value)
    if unit == "st":
        return number
    if unit != "%" or number <= -100:
        raise _unreadable("pitch", value, "+2st", "-10%", *_PITCHES)
    return 12 * math.log2(1 + number / 100 if signed or number < 50 else number / 100)


def _gain(value: str) -> float:
    signed, number, unit = _measure(value)
    if unit not in ("db", "%", "") or (unit == "db" and number > 100):
        raise _unreadable("volume", value, "-6dB", "+20%", *_VOLUMES)
    return 10 ** (number / 20) if unit == "db" else signed + number / 100


def _measure(value: str) -> tuple[bool, float, str]:
    """Whether it has a sign, its number and its unit, which is "?" if it is no measure."""
    found = re.fullmatch(r"([-+]?)(\d{1,9}\.?\d*|\.\d+) ?([a-z%]*)", value.strip().lower())
    return (bool(found[1]), float(found[1] + found[2]), found[3]) if found else (False, 0, "?")


def _within_limits(prosody: Prosody) -> Prosody:
    for name, value, low, high, limits in (
        ("rate", prosody.pace, 0.25, 4, "25% to 400%"),
        ("pitch", prosody.pitch, -24, 24, "-24st to +24st"),
        ("volume", prosody.volume, 0, 10, "silent to +20dB"),
    ):
        if not low <= value <= high:
            raise TextError(f"the {name}, with that of enclosing tags, must be from {limits}.")
    return prosody


def _unreadable(name: str, value: str, *examples: str) -> TextError:
    return TextError(f"{name} cannot be {value[:40]!r}. Write one like: {', '.join(examples)}.")
