"""One sentence, as one voice or the recording says it, with its scores."""

from dataclasses import dataclass

from tacotron_tf.evaluation.distances import Rendition, distances, word_seconds
from tacotron_tf.evaluation.metrics import MOS, WER, Score
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.evaluation.scorers import Scorers
from tacotron_tf.evaluation.words import Transcription, check_words
from tacotron_tf.text.front_end import FrontEnd
from tacotron_tf.voice.voice import Voice


@dataclass(frozen=True)
class ScoredSpeech:
    utterance: Rendition
    scores: dict[str, Score]
    transcription: Transcription | None


@dataclass(frozen=True)
class Evaluator:
    scorers: Scorers
    front_end: FrontEnd  # The same for every voice, so that they are marked on the same words.

    def score_voice(self, voice: Voice, prompt: Prompt) -> ScoredSpeech:
        speaker = prompt.speaker if prompt.speaker in voice.speakers else None
        speech = voice.synthesize(prompt.text, speaker=speaker, ssml=False)
        lengths = word_seconds(speech.symbols, len(speech.mel) / speech.duration)
        utterance = Rendition(speech.audio, speech.sample_rate, lengths)
        scores = distances(utterance, prompt.recording) if prompt.recording else {}
        return self._score(prompt, utterance, scores)

    def score_recording(self, prompt: Prompt) -> ScoredSpeech | None:
        return self._score(prompt, prompt.recording, {}) if prompt.recording else None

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
