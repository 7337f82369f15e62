"""All that a voice is, apart from its weights."""

import dataclasses
import json
import logging
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.config import changes, from_dict, require, to_dict
from tacotron_tf.errors import TacotronError, VoiceError, one_line
from tacotron_tf.formats.migrations import upgrade_voice
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

logger = logging.getLogger(__name__)

FORMAT = "tacotron_tf voice"
# 2 added quantised weights. 3 lets a ready voice name the package's one copy of the universal
# vocoder's weights, and has settings that earlier releases lack.
VERSION = 3
ROLES = ACOUSTIC, VOCODER, ENCODER = "acoustic", "vocoder", "encoder"
GRIFFIN_LIM = "griffin_lim"

MAX_JSON_BYTES, _MAX_JSON_VALUES = 16 << 20, 500_000
MAX_NUMBER = 100_000  # In a network's settings, of which lists are made before any weight is.

# Mel settings that change the features a little and leave their meaning alone, with the effect.
_TOLERATED_FIELDS = {
    "floor": (logging.WARNING, "which may add a little noise"),
    "framing": (logging.INFO, "which only moves the sound by half a hop"),
}


@dataclass(frozen=True)
class NetworkSpec:
    """One network's settings as plain data, and the features that it was trained on."""

    settings: Mapping[str, Any]
    mel: MelSettings

    @property
    def family(self) -> str:
        return str(self.settings.get("family"))


@dataclass(frozen=True)
class SpeakerNotes:
    """What is known of a speaker beyond what training measured."""

    sex: Literal["female", "male"] | None = None
    synthetic: bool | None = None  # Whether it learnt from another synthesiser's speech.
    mos: float | None = None  # Distill-MOS, from 1 to 5.


class SpeakerDetails(NamedTuple):
    """What helps to choose a speaker. None is unknown, as it is in a voice of one's own."""

    sex: str | None
    pitch_hz: int
    synthetic: bool | None
    mos: float | None  # Distill-MOS, from 1 to 5.

    @property
    def summary(self) -> str:
        """Such as "female, 204 Hz, synthetic, Distill-MOS 4.59"."""
        kind, score = self.synthetic and "synthetic", self.mos and f"Distill-MOS {self.mos:.2f}"
        return ", ".join(str(x) for x in (self.sex, f"{self.pitch_hz} Hz", kind, score) if x)


@dataclass(frozen=True)
class VoiceSpec:
    text: TextSettings
    symbols: SymbolTable
    speakers: tuple[Speaker, ...]
    # By role. A voice without a vocoder speaks by one that needs no training, and the encoder
    # turns a reference clip into the speaker embedding that the acoustic model takes.
    networks: Mapping[str, NetworkSpec]
    # Whose recordings these were, and on what terms. It travels with every export.
    credit: str = ""
    speaker_notes: Mapping[str, SpeakerNotes] = field(default_factory=dict)  # By name.
    # Hashes of the sentences that it learnt, so that `evaluate` can leave those out.
    trained_on: str = ""

    @property
    def speaker_names(self) -> tuple[str, ...]:
        return tuple(speaker.name for speaker in self.speakers)

    @property
    def speaker_details(self) -> dict[str, SpeakerDetails]:
        """By name: the default speaker, and then the others, best first."""
        details = []
        for speaker in self.speakers:
            notes, pitch = self.speaker_notes.get(speaker.name, SpeakerNotes()), speaker.pitch_mean
            described = SpeakerDetails(notes.sex, round(pitch), notes.synthetic, notes.mos)
            details.append((speaker.name, described))
        return dict(details[:1] + sorted(details[1:], key=lambda pair: -(pair[1].mos or 0)))

    @property
    def mel(self) -> MelSettings:
        """The features that the acoustic model predicts, or that a standalone network reads."""
        return next(self.networks[role].mel for role in ROLES if role in self.networks)

    @property
    def vocoder(self) -> NetworkSpec:
        return self.networks[VOCODER]

    def with_vocoder(self, vocoder: NetworkSpec) -> "VoiceSpec":
        check_features(self.mel, vocoder.mel)
        return dataclasses.replace(self, networks={**self.networks, VOCODER: vocoder})


def join_credits(*credits: str) -> str:
    """The credit of what is made from several things: each line of theirs, once."""
    return "\n".join(dict.fromkeys(line for each in credits for line in each.splitlines() if line))


def sentence_hash(text: str) -> str:
    """Names a sentence without giving it away, whatever its case and punctuation."""
    letters = "".join(filter(str.isalnum, text.casefold()))
    return f"{zlib.crc32(letters.encode()):08x}"


def trained_on(texts: Iterable[str], earlier: str = "") -> str:
    """What a voice records of the sentences that it has learnt: their hashes, parted by spaces."""
    return " ".join(sorted({*map(sentence_hash, filter(None, texts)), *earlier.split()}))


def check_features(acoustic: MelSettings, vocoder: MelSettings, quiet: bool = False) -> None:
    """Refuses a pair whose spectrograms differ in meaning: it would run, and make noise."""
    differences = {}
    for name, values in changes(to_dict(acoustic), to_dict(vocoder)).items():
        made, expected = (f"{each:g}" if isinstance(each, float) else each for each in values)
        differences[name] = f"mel.{name} is {made} in the voice and {expected} in the vocoder"
    if refused := [text for name, text in differences.items() if name not in _TOLERATED_FIELDS]:
        raise VoiceError(f"{'; '.join(refused)}. Use a vocoder trained on the same features.")
    for name in () if quiet else differences:
        level, effect = _TOLERATED_FIELDS[name]
        logger.log(level, "%s, %s.", differences[name], effect)


def encode_spec(spec: VoiceSpec, **extras: Any) -> bytes:
    """JSON. `extras` are what the container adds, such as the name of its weights file."""
    voice = to_dict(spec) | {"symbols": list(spec.symbols.symbols)}
    document = {"format": FORMAT, "version": VERSION, **extras, "voice": voice}
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    # A speaker is named after a folder, whose name need not be valid Unicode.
    return text.encode("utf-8", "backslashreplace")


def decode_spec(content: bytes, source: object) -> tuple[VoiceSpec, dict[str, Any]]:
    """The spec, and the whole document for the container's extras. `source` is for errors."""
    try:
        document = _parse(content)
        is_newer = document["version"] > VERSION
        if not is_newer:
            voice = dict(upgrade_voice(document["voice"], document["version"]))
            spec = from_dict(VoiceSpec, voice | {"symbols": {"symbols": voice["symbols"]}})
            _check_spec(spec)
            return spec, document
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError, TacotronError) as error:
        fault = one_line(error)
        if isinstance(error, KeyError):
            fault += " is missing"
        elif isinstance(error, RecursionError):
            fault = "it is nested too deeply"
        raise VoiceError(f"Cannot read {source}: {fault}. Copy or export it again.") from error
    raise VoiceError(
        f"{source} has format version {document['version']}, and this release reads up to "
        f"{VERSION}. Upgrade tacotron-tf."
    )


def check_numbers(settings: Any, path: str) -> None:
    """Refuses a network's settings, as plain data, if a number in them is vast or not finite."""
    if isinstance(settings, Mapping):
        for key, value in settings.items():
            check_numbers(value, f"{path}.{key}")
    elif isinstance(settings, list):
        for value in settings:
            check_numbers(value, path)
    elif isinstance(settings, int | float):
        message = f"{path} is {settings}, and the limit is {MAX_NUMBER:,}."
        require(abs(settings) <= MAX_NUMBER, message)


def _parse(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_JSON_BYTES:
        raise ValueError(f"it is larger than {MAX_JSON_BYTES >> 20} MB")
    if sum(map(content.count, (b",", b"[", b"{"))) > _MAX_JSON_VALUES:
        raise ValueError(f"it holds over {_MAX_JSON_VALUES:,} values")
    document = json.loads(content)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("it is another program's file")
    if type(document["version"]) is not int or not isinstance(document.get("voice", {}), dict):
        raise ValueError("its version must be a whole number, and its voice a group of settings")
    return document


def _check_spec(spec: VoiceSpec) -> None:
    if not spec.networks or spec.networks.keys() - set(ROLES):
        raise ValueError(f"its networks must be among {', '.join(ROLES)}")
    for role, network in spec.networks.items():
        check_numbers(network.settings, role)
    if ACOUSTIC in spec.networks:
        if not spec.speakers:
            raise ValueError("its list of speakers is empty")
        if not all(each.pitch_mean and each.pitch_std for each in spec.speakers):
            raise ValueError("a speaker's pitch_mean or pitch_std is 0")
        if VOCODER in spec.networks:
            check_features(spec.mel, spec.vocoder.mel, quiet=True)
