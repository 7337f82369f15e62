"""One sentence, as one voice or the recording says it, with its scores."""

from dataclasses import dataclass

from tacotron_tf.evaluation.distances import Rendition, distances, word_seconds
from tacotron_tf.evaluation.figures import Score, Scores
from tacotron_tf.evaluation.listeners import Listeners
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.words import Transcription, check_words
from tacotron_tf.text.front_end import FrontEnd
from tacotron_tf.voice.voice import Voice


@dataclass(frozen=True)
class Trial:
    utterance: Rendition
    scores: Scores
    hearing: Transcription | None


@dataclass(frozen=True)
class Examiner:
    listeners: Listeners
    front_end: FrontEnd  # The same for every voice, so that they are marked on the same words.

    def try_voice(self, voice: Voice, prompt: Prompt) -> Trial:
        speaker = prompt.speaker if prompt.speaker in voice.speakers else None
        speech = voice.synthesize(prompt.text, speaker=speaker, ssml=False)
        lengths = word_seconds(speech.symbols, len(speech.mel) / speech.duration)
        utterance = Rendition(speech.audio, speech.sample_rate, lengths)
        scores = distances(utterance, prompt.recording) if prompt.recording else {}
        return self._listen(prompt.text, utterance, scores)

    def try_recording(self, prompt: Prompt) -> Trial | None:
        return self._listen(prompt.text, prompt.recording, {}) if prompt.recording else None

    def _listen(self, text: str, utterance: Rendition, scores: dict[str, Score]) -> Trial:
        hearing = None
        if (heard := self.listeners.hear(utterance.audio, utterance.rate)) is not None:
            hearing = check_words(text, heard, self.front_end)
            if words := len(hearing.words):
                scores["word_errors"] = Score(100 * hearing.errors / words, words)
        if (opinion := self.listeners.rate(utterance.audio, utterance.rate)) is not None:
            scores["opinion_score"] = Score(opinion)
        return Trial(utterance, scores, hearing)
