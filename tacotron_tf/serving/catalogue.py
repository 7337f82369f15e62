"""The voices that a server offers, and which voice and speaker a request means."""

import functools
import math
import threading
from collections.abc import Callable, Mapping

from tacotron_tf.errors import suggest
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.serving.requests import Refusal
from tacotron_tf.text.languages.identify import likely_language
from tacotron_tf.text.speaker_names import is_speaker
from tacotron_tf.voice.voice import Voice

# OpenAI's names for voices, which programs have built in. Each has the sex that it is heard as, and
# a pitch in Hz that only says which are lower and which higher. The best known choose first.
_CHARACTERS = {
    "onyx": ("male", 90),
    "nova": ("female", 190),
    "echo": ("male", 115),
    "shimmer": ("female", 165),
    "fable": ("male", 135),
    "coral": ("female", 215),
    "ash": ("male", 105),
    "sage": ("female", 205),
    "ballad": ("male", 150),
    "marin": ("female", 195),
    "verse": ("male", 140),
    "cedar": ("male", 125),
}
_DEFAULTS = ("alloy", "default", "")
STOCK_VOICES = (*_DEFAULTS, *_CHARACTERS)

_LOWEST_FEMALE_HZ = 160  # For speakers whose sex is not known.


class StandbyVoice:
    """Describes itself as a `Voice` does, but takes no memory until it is first asked to speak."""

    def __init__(
        self, spec: VoiceSpec, controls: tuple[str, ...], load: Callable[[], Voice]
    ) -> None:
        self.language, self.sample_rate = spec.text.language, spec.mel.sample_rate
        self.speakers, self.speaker_details = spec.speaker_names, spec.speaker_details
        self.controls, self.credit = controls, spec.credit
        self._load, self._lock = load, threading.Lock()
        self._voice: Voice | None = None

    def has_speaker(self, name: str) -> bool:
        return is_speaker(name, self.speakers)

    def loaded(self) -> Voice:
        with self._lock:
            self._voice = self._voice or self._load()
            return self._voice


class Catalogue:
    """`voices` are by name, and the first is the default."""

    def __init__(self, voices: Mapping[str, Voice | StandbyVoice]) -> None:
        self.voices = voices

    def load(self, name: str) -> Voice:
        voice = self.voices[name]
        return voice.loaded() if isinstance(voice, StandbyVoice) else voice

    def choose(
        self, voice: str | None, speaker: str | None, language: str | None, text: str
    ) -> tuple[str, str | None]:
        """The first voice that fits all that is given, and the speaker if one is named.

        If nothing is given, the text's language decides. `voice` may also be VOICE/SPEAKER.
        """
        names = list(self.voices)
        if voice:
            name, _, its_speaker = voice.partition("/")
            if name not in self.voices:
                raise Refusal(400, f"There is no voice '{name}'. {suggest(name, self.voices)}")
            names, speaker = [name], speaker or its_speaker
        if not (speaker or language) and len(names) > 1:
            language = likely_language(text, [self.voices[name].language for name in names])
        if language:
            names = self._speaking(language, names)
        if speaker:  # If none has the speaker, the first voice will say whom it has.
            names = [name for name in names if self.voices[name].has_speaker(speaker)] or names
        return names[0], speaker or None

    def _speaking(self, language: str, names: list[str]) -> list[str]:
        """Those of its region come first."""
        wanted = _subtags(language)
        spoken = {name: _subtags(self.voices[name].language) for name in names}
        if fitting := [name for name in names if spoken[name][0] == wanted[0]]:
            return sorted(fitting, key=lambda name: spoken[name] != wanted)
        offered = ", ".join(f"{name} speaks {self.voices[name].language}" for name in names)
        raise Refusal(400, f"No voice on offer speaks '{language}': {offered}.")


def _subtags(language: str) -> list[str]:
    return language.lower().replace("_", "-").split("-")


@functools.lru_cache
def stock_speakers(voice: Voice) -> dict[str, str]:
    """For each stock voice, the nearest in pitch of the best free speakers of its sex."""
    details = voice.speaker_details
    sexes = {
        speaker: each.sex or ("female" if each.pitch_hz >= _LOWEST_FEMALE_HZ else "male")
        for speaker, each in details.items()
    }
    chosen = dict.fromkeys(_DEFAULTS, voice.speakers[0])
    for name, (sex, pitch_hz) in _CHARACTERS.items():
        fitting = [speaker for speaker in details if sexes[speaker] == sex] or list(details)
        free = [speaker for speaker in fitting if speaker not in chosen.values()]
        waiting = [
            other for other, (s, _) in _CHARACTERS.items() if s == sex and other not in chosen
        ]
        distances = {
            speaker: abs(math.log(max(details[speaker].pitch_hz, 1) / pitch_hz))
            for speaker in free[: len(waiting)] or fitting
        }
        chosen[name] = min(distances, key=distances.__getitem__)
    return chosen
