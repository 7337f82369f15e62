"""All that is needed only to open what earlier releases stored.

Everything here works on plain data, as it is read. The rest of the package knows today's form
alone. `tests/release/` holds files of each release, which test it.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

# By family, what a setting was before it could be chosen. Today's default may be another.
_FORMER_DEFAULTS: dict[str, dict[str, Any]] = {
    "source_filter": {
        "pulse_bursts": False,
        "noise": "gaussian",
        "noise_phase": "zero",
        "voicing_spread": 1,
    },
}


def with_former_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A network's stored settings, with those that its release did not have yet."""
    return _FORMER_DEFAULTS.get(str(settings.get("family")), {}) | dict(settings)


def upgrade_voice(voice: Mapping[str, Any], version: int) -> Mapping[str, Any]:
    """The `voice` section of a `voice.json` of this version, in today's form."""
    if version >= 3:
        return voice
    networks = {
        role: {**network, "settings": with_former_defaults(dict(network["settings"]))}
        for role, network in dict(voice["networks"]).items()
    }
    return {**voice, "networks": networks}


# A file in the folder of an unfinished audiobook, which release e33f957 did not write.
SAMPLED_BOOK = "sampled"


def former_default_voice(unfinished_book: Path) -> str | None:
    """Today's name for what was the default voice when the book was begun, if that has changed."""
    is_earlier = (
        any(unfinished_book.glob("*.flac")) and not (unfinished_book / SAMPLED_BOOK).exists()
    )
    return "en-fast" if is_earlier else None


def checksum_holds(stored: object, computed: object) -> bool:
    """Release a4e641b stored none, and its files open without the check."""
    return not stored or stored == computed
