"""Errors that a user can mend. Each message names the cause and the remedy."""

import difflib
import importlib.util
from collections.abc import Iterable


class TacotronError(Exception):
    """The base of every error that this package raises on purpose."""


class SettingsError(TacotronError):
    """A flag, preset or setting is unknown, out of range or at odds with another."""


class TextError(TacotronError):
    """Text cannot be spoken."""


class AudioError(TacotronError):
    """Audio cannot be read or written."""


class CorpusError(TacotronError):
    """Recordings, transcripts or prepared features cannot be used."""


class VoiceError(TacotronError):
    """A voice cannot be loaded, or cannot do what was asked of it."""


class TrainingError(TacotronError):
    """A run cannot start or go on."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest valid one, or all of them."""
    valid = sorted(choices)
    if nearest := difflib.get_close_matches(name, valid, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(valid)}."


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def needs_extra(subject: str, extra: str) -> str:
    """The message for a missing extra. It installs by path, because the project is not on PyPI."""
    is_small = extra in ("aac", "espeak", "pdf") and not importlib.util.find_spec("tensorflow")
    target = f"./small[{extra}]" if is_small else f".[{extra}]"  # The small install stays small.
    return f"{subject} needs the '{extra}' extra. In the checkout, run: pip install '{target}'"


def one_line(cause: object) -> str:
    """A cause to quote within a message. It may repeat any amount of a damaged file."""
    text = " ".join(str(cause)[:300].split()).rstrip(".")
    return "".join(each if each.isprintable() else "?" for each in text)


def needs_full_install(subject: str) -> str:
    """The message for what the small install leaves out."""
    return f"{subject} needs the full install, with TensorFlow. In the checkout, run: pip install ."
