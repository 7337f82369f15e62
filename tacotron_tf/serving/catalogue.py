"""The voices that a server offers, and which of them a request means."""

import threading
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tacotron_tf.errors import suggest
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.serving.refusal import Refusal
from tacotron_tf.text.languages.identify import likely_language
from tacotron_tf.text.speaker_names import is_speaker
from tacotron_tf.voice.voice import Voice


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


class Choice(NamedTuple):
    voice: str
    speaker: str | None = None


class Catalogue:
    """`voices` are by name, and the first is the default."""

    def __init__(self, voices: Mapping[str, Voice | StandbyVoice]) -> None:
        self.voices = voices

    def load(self, name: str) -> Voice:
        voice = self.voices[name]
        return voice.loaded() if isinstance(voice, StandbyVoice) else voice

    def choose(
        self, voice: str | None, speaker: str | None, language: str | None, text: str
    ) -> Choice:
        """The first voice that fits all that is given. If nothing is, the text's language decides.

        `voice` may also be VOICE/SPEAKER.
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
        return Choice(names[0], speaker or None)

    def speakers(self) -> Iterator[tuple[Choice, str]]:
        """Each voice's speakers, best first, with a description."""
        for name, voice in self.voices.items():
            for speaker, details in voice.speaker_details.items():
                yield Choice(name, speaker), details.summary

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
