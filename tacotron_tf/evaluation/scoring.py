"""One sentence, as one voice or the recording says it, with its word errors and other scores."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from tacotron_tf.evaluation.distances import Rendition, distances, word_seconds
from tacotron_tf.evaluation.metrics import MOS, WER, Score
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.scorers import Scorers
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.sentence import Word
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.voice.voice import Voice

VOICE, BASELINE, RECORDINGS = "voice", "baseline", "recordings"  # Who says a sentence.


@dataclass(frozen=True)
class Transcription:
    hypothesis: str  # As the recogniser wrote it.
    words: tuple[str, ...]  # What should have been said.
    missed: frozenset[int]  # Which of those were changed or lost.
    errors: int  # Words changed, lost or added.


def check_words(text: str, hypothesis: str, front_end: FrontEnd) -> Transcription:
    """Both texts go through the front end, so "$5" matches "five dollars"."""
    reference = _words(text, front_end)
    heard = _words(re.sub("[{}]", " ", hypothesis), front_end)
    # Words match by their sound, as no voice can tell "their" from "there", or by their spelling.
    sounds = {word.spoken.casefold(): word.symbols for word in (*heard, *reference)}
    edits = Levenshtein.editops(
        *([sounds[word.spoken.casefold()] for word in words] for words in (reference, heard))
    )
    missed = frozenset(edit.src_pos for edit in edits if edit.tag != "insert")
    # Whisper can repeat itself without end, and one such sentence must not outweigh the rest.
    errors = min(len(edits), len(reference))
    return Transcription(hypothesis, tuple(word.spoken for word in reference), missed, errors)


def _words(text: str, front_end: FrontEnd) -> Sequence[Word]:
    """Digits that are left to eSpeak are spelled out here, to match the same number in words."""
    sentence, settings = front_end.transcript(text), front_end.settings
    if settings.resolved_mode == "espeak" and re.search(r"\d", sentence.spoken):
        in_words = FrontEnd(TextSettings(settings.language, "characters"))
        return front_end.transcript(in_words.transcript(sentence.spoken).spoken).words
    return sentence.words


@dataclass(frozen=True)
class ScoredSpeech:
    utterance: Rendition
    scores: dict[str, Score]
    transcription: Transcription | None


@dataclass(frozen=True)
class Evaluator:
    scorers: Scorers
    front_end: FrontEnd  # The same for every voice, so that they are marked on the same words.

    def score(self, voices: Mapping[str, Voice], prompt: Prompt) -> dict[str, ScoredSpeech]:
        """By each voice's key, and under `RECORDINGS` the prompt's recording if it has one."""
        scored = {system: self._score_voice(voice, prompt) for system, voice in voices.items()}
        if prompt.recording:
            scored[RECORDINGS] = self._score(prompt, prompt.recording, {})
        return scored

    def _score_voice(self, voice: Voice, prompt: Prompt) -> ScoredSpeech:
        speaker = prompt.speaker if prompt.speaker and voice.has_speaker(prompt.speaker) else None
        speech = voice.synthesize(prompt.text, speaker=speaker, ssml=False)
        lengths = word_seconds(speech.symbols, len(speech.mel) / speech.duration)
        utterance = Rendition(speech.audio, speech.sample_rate, lengths)
        scores = distances(utterance, prompt.recording) if prompt.recording else {}
        return self._score(prompt, utterance, scores)

    def _score(self, prompt: Prompt, speech: Rendition, scores: dict[str, Score]) -> ScoredSpeech:
        audio, rate = speech.audio, speech.rate
        transcription = None
        if (hypothesis := self.scorers.transcribe(audio, rate)) is not None:
            transcription = check_words(prompt.text, hypothesis, self.front_end)
            if words := len(transcription.words):
                scores[WER] = Score(100 * transcription.errors / words, words)
        if (mos := self.scorers.predict_mos(audio, rate)) is not None:
            scores[MOS] = Score(mos)
        return ScoredSpeech(speech, scores, transcription)
