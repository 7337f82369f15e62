"""Reads an SSML document into passages whose spans point into the document itself."""

import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from xml.parsers import expat

from tacotron_tf.errors import TextError, suggest
from tacotron_tf.text.frontend.passage import LONGEST_NOTATION, Passage, Phonemes, SayAs, normalise
from tacotron_tf.text.language import table, words
from tacotron_tf.text.sentence import FULL_STOP, ORDINARY, PARAGRAPH, Prosody, Silence
from tacotron_tf.text.speaker_names import is_speaker

logger = logging.getLogger(__name__)

LONGEST_DOCUMENT = 200_000  # characters
DEEPEST_NESTING = 32
LONGEST_BREAK = 60.0  # seconds
MOST_SILENCE = 600.0  # seconds, over all of a document's breaks

_ATTRIBUTES = table("""
    speak version, p|s|token|w, break time strength, prosody rate pitch volume, emphasis level,
    say-as interpret-as format detail, sub alias, phoneme ph alphabet, voice name""")
_UNSPOKEN = {"metadata", "desc"}  # With all that is in them.
# XML lets a declaration, comments and instructions stand before the root.
_PROLOGUE = r"(?s)(?>\ufeff|\s+|<\?.*?\?>|<!--.*?-->)*+"
_DOCUMENT = re.compile(rf"{_PROLOGUE}<(?:!DOCTYPE\s+)?speak\b")
# These replace their text, by way of this attribute.
_REPLACING = {"say-as": "interpret-as", "sub": "alias", "phoneme": "ph"}
_BOUNDARIES = {"p": PARAGRAPH, "s": FULL_STOP}
_KINDS = {"characters", "digits", "cardinal", "ordinal", "fraction", "telephone", "date"}
_KINDS_READ_ANYWAY = {"time", "currency", "unit", "address"}
_SYNONYMS = {"spell-out": "characters", "verbatim": "characters", "number": "cardinal"}

# What the named values of attributes mean.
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


def is_document(text: object) -> bool:
    """Whether a text starts as a whole SSML document does."""
    return isinstance(text, str) and bool(_DOCUMENT.match(text))


def ssml_passages(text: str | Iterable[str], speakers: Sequence[str] = ()) -> list[Passage]:
    """Checks the whole document first. The <speak> round it may be left out."""
    source = ""
    for chunk in [text] if isinstance(text, str) else text:
        source += chunk
        if len(source) > LONGEST_DOCUMENT:
            raise TextError(f"The SSML is over {LONGEST_DOCUMENT:,} characters. Send it in parts.")
    if re.search(r"<!(?:DOCTYPE|ENTITY)", source, re.IGNORECASE):
        raise TextError("SSML with a DOCTYPE declaration is refused. Remove the declaration.")
    return _Reader(source, speakers).read()


@dataclass
class _SsmlElement:
    name: str
    attributes: dict[str, str]
    prosody: Prosody
    # Its text and where that stands, gathered if the element replaces it.
    text: str
    start: int
    end: int


class _Reader:
    def __init__(self, source: str, speakers: Sequence[str]) -> None:
        self._source, self._speakers = source, speakers
        self._after_tag = False
        self._passages = [Passage()]
        self._open: list[_SsmlElement] = []
        self._warnings: dict[str, None] = {}
        self._silence = 0.0

        body = source.lstrip("\ufeff \t\r\n")
        whole = body.startswith("<?xml") or is_document(body)
        opening, closing = ("", "") if whole else ("<speak>", "</speak>")
        self._bytes = (opening + body + closing).encode(errors="replace")
        self._byte, self._character = 0, len(source) - len(body) - len(opening)

        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._text

    def read(self) -> list[Passage]:
        try:
            self._parser.Parse(self._bytes, True)
        except expat.ExpatError as error:
            raise TextError(
                f"SSML {self._where(self._parser.ErrorByteIndex)}: {expat.ErrorString(error.code)}."
                " Close each tag, and write & as &amp; and < as &lt;."
            ) from None
        except TextError as error:
            raise TextError(f"SSML {self._where(self._byte)}: {error}") from None
        for warning in list(self._warnings)[:10]:
            logger.warning("%s", warning)
        return self._passages

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        at = self._position(self._parser.CurrentByteIndex)
        if len(self._open) == DEEPEST_NESTING:
            raise TextError(f"tags are nested over {DEEPEST_NESTING} deep. Flatten them.")
        prosody = self._open[-1].prosody if self._open else ORDINARY
        self._note_tag()
        if name not in _UNSPOKEN and not self._within(_UNSPOKEN):
            self._check(name, attributes)
            if name == "voice" and "name" in attributes:
                prosody = self._with_speaker(prosody, attributes["name"])
            elif name == "prosody":
                prosody = _with_prosody(prosody, attributes)
            elif name == "emphasis":
                prosody = _with_emphasis(prosody, attributes)
            elif name == "break":
                self._pause(attributes, at)
            self._boundary(name, at)
        self._open.append(_SsmlElement(name, attributes, prosody, "", at, at))

    def _end(self, name: str) -> None:
        element = self._open.pop()
        self._note_tag()
        if self._within(_UNSPOKEN):
            return
        self._boundary(name, self._position(self._parser.CurrentByteIndex))
        if name not in _REPLACING or self._replacing():
            return
        origin = (element.start, element.end, element.prosody)
        text = normalise(element.text).strip()
        if name == "sub":
            self._add(element.attributes["alias"], *origin)
            self._note_tag()
        elif name == "phoneme":
            self._passages[-1].insert(Phonemes(text, _notation(element.attributes)), *origin)
        elif text:
            self._passages[-1].insert(self._say_as(text, element.attributes), *origin)

    def _text(self, text: str) -> None:
        if self._within(_UNSPOKEN):
            return
        start = self._position(self._parser.CurrentByteIndex)
        entity = re.match(r"&#?\w+;", self._source[start : start + 16]) if len(text) == 1 else None
        end = start + (entity.end() if entity else len(text))
        if element := self._replacing():
            if text.strip():
                if not element.text.strip():
                    element.start = start + len(text) - len(text.lstrip())
                element.end = end - (len(text) - len(text.rstrip()))
            element.text += text
        else:
            self._add(text, start, end if entity else None, self._open[-1].prosody)

    def _note_tag(self) -> None:
        """A tag parts words, unless it stands within a <token>."""
        self._after_tag |= not self._within({"token", "w"})

    def _add(self, text: str, start: int, end: int | None, prosody: Prosody) -> None:
        passage = self._passages[-1]
        if self._after_tag and re.fullmatch(r"[\w.,;:?!]\w", passage.text[-1:] + text[:1]):
            passage.add(" ", start, start, prosody)
        passage.add(text, start, end, prosody)
        self._after_tag = False

    def _within(self, names: set[str]) -> bool:
        return any(element.name in names for element in self._open)

    def _with_speaker(self, prosody: Prosody, names: str) -> Prosody:
        """`names` is one speaker or blend, or several in order of preference."""
        for name in (names, *names.split()):
            if name in self._speakers or ("+" in name and is_speaker(name, self._speakers)):
                return replace(prosody, speaker=name)
        if len(self._speakers) > 1:
            remedy = suggest(names[:100], self._speakers)
            raise TextError(f"this voice has no speaker {names[:100]!r}. {remedy}")
        self._warnings["SSML's <voice> changes nothing: this voice has one speaker."] = None
        return prosody

    def _replacing(self) -> _SsmlElement | None:
        return next((element for element in self._open if element.name in _REPLACING), None)

    def _check(self, name: str, attributes: dict[str, str]) -> None:
        if name not in _ATTRIBUTES:
            self._warnings[f"SSML's <{name[:40]}> is not supported: only its text is read."] = None
            return
        if name in _REPLACING and _REPLACING[name] not in attributes:
            raise TextError(f'<{name}> needs {_REPLACING[name]}="...".')
        for other in attributes.keys() - words(_ATTRIBUTES[name]):
            if not other.startswith(("xml", "xsi:")):
                self._warnings[f"SSML's <{name}> has no use for {other[:40]!r}."] = None

    def _boundary(self, name: str, at: int) -> None:
        if name in _BOUNDARIES:
            self._passages[-1].insert(_BOUNDARIES[name], at, at)
            self._passages.append(Passage())

    def _pause(self, attributes: dict[str, str], at: int) -> None:
        seconds = _break_seconds(attributes)
        self._silence += seconds
        if self._silence > MOST_SILENCE:
            raise TextError(f"the breaks come to over {MOST_SILENCE:g} seconds. Shorten them.")
        if seconds or attributes.get("strength") == "none":  # That removes punctuation's pause.
            self._passages[-1].insert(Silence(seconds), at, at)
        else:
            self._passages[-1].add(" ", at, at)

    def _say_as(self, text: str, attributes: dict[str, str]) -> SayAs:
        kind, layout = attributes["interpret-as"], attributes.get("format", "")
        kind = layout if kind == "number" and layout in _KINDS else _SYNONYMS.get(kind, kind)
        if kind not in _KINDS | _KINDS_READ_ANYWAY:
            self._warnings[f"SSML's say-as {kind[:40]!r} is unknown: it is read as usual."] = None
        return SayAs(text, kind, layout)

    def _position(self, byte: int) -> int:
        """Expat counts bytes, and only ever forwards."""
        self._character += len(self._bytes[self._byte : byte].decode(errors="ignore"))
        self._byte = max(byte, self._byte)
        return min(max(self._character, 0), len(self._source))

    def _where(self, byte: int) -> str:
        lines = self._source[: self._position(byte)].split("\n")
        return f"line {len(lines)}, column {len(lines[-1]) + 1}"


def _with_prosody(outer: Prosody, attributes: Mapping[str, str]) -> Prosody:
    """A name such as "slow" is absolute. A number changes what the enclosing element has."""
    pace, pitch, volume = outer.pace, outer.pitch, outer.volume
    if (value := attributes.get("rate")) is not None:
        pace = _RATES[value] if value in _RATES else pace * _rate(value)
    if (value := attributes.get("pitch")) is not None:
        pitch = _PITCHES[value] if value in _PITCHES else pitch + _semitones(value)
    if (value := attributes.get("volume")) is not None:
        volume = _VOLUMES[value] if value in _VOLUMES else volume * _gain(value)
    return _within_limits(replace(outer, pace=pace, pitch=pitch, volume=volume))


def _with_emphasis(outer: Prosody, attributes: Mapping[str, str]) -> Prosody:
    level = attributes.get("level", "moderate")
    if level not in _EMPHASES:
        raise _unreadable("level", level, *_EMPHASES)
    extra = _EMPHASES[level]
    pace, volume = outer.pace * extra.pace, outer.volume * extra.volume
    return _within_limits(replace(outer, pace=pace, pitch=outer.pitch + extra.pitch, volume=volume))


def _break_seconds(attributes: Mapping[str, str]) -> float:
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


def _notation(attributes: Mapping[str, str]) -> str:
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
