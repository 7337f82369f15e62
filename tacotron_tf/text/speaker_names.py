"""How a speaker is named: `heart`, or a blend such as `heart+kathleen` or `heart:3+kathleen`."""

import re
from collections import defaultdict
from collections.abc import Sequence

from tacotron_tf.errors import VoiceError, suggest

_WEIGHTED = re.compile(r"(.+):(\d{1,6}(?:\.\d{1,6})?|\.\d{1,6})")


def speaker_shares(name: str, known: Sequence[str]) -> dict[int, float]:
    """Each part's index in `known`, with shares that sum to 1. A speaker's own name wins.

    Spaces may stand for the pluses, since a URL's query delivers them so.
    """
    if name in known:
        return {known.index(name): 1.0}
    name = str(name)
    weights: dict[int, float] = defaultdict(float)
    for part in map(str.strip, name.split("+" if "+" in name else " ")):
        weighted = None if part in known else _WEIGHTED.fullmatch(part)
        speaker, weight = weighted.groups() if weighted else (part, 1)
        if speaker not in known:
            unknown = (speaker if "+" in name else name)[:100]
            raise VoiceError(f"This voice has no speaker '{unknown}'. {suggest(unknown, known)}")
        weights[known.index(speaker)] += float(weight)
    if not (total := sum(weights.values())):
        raise VoiceError(f"The blend '{name[:100]}' needs a weight above 0.")
    return {index: weight / total for index, weight in weights.items() if weight}


def is_speaker(name: str, known: Sequence[str]) -> bool:
    """Whether it names one of `known`, or a blend of them."""
    try:
        return bool(speaker_shares(name, known))
    except VoiceError:
        return False
