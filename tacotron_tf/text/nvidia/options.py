"""From NVIDIA's own text options and files to our settings."""

import re
import string
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tacotron_tf.config import require
from tacotron_tf.errors import TextError
from tacotron_tf.io.text import read_lines
from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.symbols import NVIDIA_PHONEMES

_SYMBOL_SETS = {
    "english_basic": (),
    "english_basic_lowercase": (*"_-!'\"(),.:;? ", *string.ascii_lowercase, *NVIDIA_PHONEMES),
}
# The commonest words that had several pronunciations in CMUdict 0.7b, and so stayed in letters.
_ONCE_AMBIGUOUS = ("of", "one")


def text_settings(version: float, options: Mapping[str, Any]) -> dict[str, Any]:
    """The plain data of a `TextSettings`. `options` are named as FastPitch's flags are."""
    cleaners = options.get("text_cleaners") or ["english_cleaners"]
    cleaners = [cleaners] if isinstance(cleaners, str) else cleaners
    require(len(cleaners) == 1, f"text_cleaners must name one cleaner, not {len(cleaners)}.")
    name = options.get("symbol_set", "english_basic")
    require(name in _SYMBOL_SETS, f"symbol_set must be {' or '.join(_SYMBOL_SETS)}, not {name}.")
    nvidia = {
        "version": version,
        "arpabet": options.get("p_arpabet", 0) >= 0.5,  # A voice trained on a mix reads either.
        "leading_space": bool(options.get("prepend_space_to_text")),
        "trailing_space": bool(options.get("append_space_to_text")),
        "symbols": _SYMBOL_SETS[name],
    }
    return {"cleaners": cleaners[0], "nvidia": nvidia}


def dictionary_changes(cmudict: Path | None, heteronyms: Path | None) -> list[str]:
    """`NvidiaText.words`: how NVIDIA's two files differ from the dictionary that we ship."""
    changes: dict[str, tuple[str, ...]] = {} if cmudict else dict.fromkeys(_ONCE_AMBIGUOUS, ())
    if cmudict:
        lines = cmudict.read_text("latin-1").splitlines()
        if not any(re.match(r"[A-Z]+  [A-Z]", line) for line in lines):
            example = "HELLO  HH AH0 L OW1"
            raise TextError(f"{cmudict} has no lines like '{example}'. Give cmudict-0.7b.")
        theirs, ours = _sole_sounds(lines), _sole_sounds(dictionary.lines())
        words = sorted(theirs.keys() | ours.keys())
        changes = {word: theirs[word] for word in words if theirs[word] != ours[word]}
    if heteronyms:
        # The original lowers each word before it looks, so capitals and phrases never match.
        listed = map(str.strip, read_lines(heteronyms))
        changes |= {word: () for word in listed if re.fullmatch("[a-z']+", word)}
    return [" ".join((word, *sounds)) for word, sounds in changes.items()]


def _sole_sounds(lines: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """For the words that the original would look up. One with several, or with none, has ()."""
    sounds: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for line in lines:
        if found := re.match(r"([A-Za-z]+(?:'[A-Za-z]{1,2})?)(?:\(\d+\))? +([A-Z\d ]+)", line):
            word = found[1].lower()
            sounds[word] = () if word in sounds else tuple(found[2].split())
    return sounds
