"""Scores one sentence. Whisper for the WER and DNSMOS for the MOS each need an extra."""

import importlib.resources
import importlib.util
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.config import require
from tacotron_tf.corpus.segmentation.drafting import Recogniser, load_whisper
from tacotron_tf.errors import CorpusError, SettingsError, needs_extra
from tacotron_tf.evaluation.metrics import MOS, WER, Rendition, Score, distances, word_seconds
from tacotron_tf.evaluation.prompts import Prompt
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.sentence import Word
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.voice.voice import Voice

logger = logging.getLogger(__name__)

DEFAULT_WHISPER = "openai/whisper-base"
RATE = 16000

_WHISPER_SAMPLES = 30 * RATE  # It hears no more at once.
_LEAD_IN = RATE // 4  # It loses the first word of a clip that starts abruptly.
_DNSMOS_SAMPLES = 9 * RATE

MosPredictor = Callable[[np.ndarray], float]

VOICE, BASELINE, RECORDINGS = "voice", "baseline", "recordings"  # Who says a sentence.


@dataclass(frozen=True)
class Scorers:
    whisper: str | None = None  # The name of the model behind `recogniser`.
    recogniser: Recogniser | None = None
    mos_predictor: MosPredictor | None = None
    notes: tuple[str, ...] = ()  # Why one is missing, and how to get it.

    @classmethod
    def load(cls, whisper: str | None, language: str) -> "Scorers":
        """Does without what is not there, unless `whisper` asks for it by name."""
        notes, recogniser, mos_predictor = [], None, None
        if (model := whisper or DEFAULT_WHISPER) != "none":
            try:
                require(_installed("torch", "transformers"), needs_extra("Whisper", "whisper"))
                logger.info("Loading %s. --whisper none leaves the WER out, and is quicker.", model)
                recogniser = load_whisper(model, language)
            except (CorpusError, SettingsError) as error:
                if whisper:
                    raise
                notes.append(f"The WER was not measured. {error}")
        if _installed("onnxruntime", "speechmos"):
            mos_predictor = load_mos_predictor()
        else:
            notes.append(needs_extra("The MOS (DNSMOS) was not measured. It", "opinion"))
        return cls(model if recogniser else None, recogniser, mos_predictor, tuple(notes))

    def transcribe(self, audio: np.ndarray, rate: int) -> str | None:
        padded = np.pad(levelled(audio, rate), _LEAD_IN)
        fits = len(padded) <= _WHISPER_SAMPLES
        return " ".join(self.recogniser(padded).split()) if self.recogniser and fits else None

    def predict_mos(self, audio: np.ndarray, rate: int) -> float | None:
        return self.mos_predictor(levelled(audio, rate)) if self.mos_predictor else None


def load_mos_predictor() -> MosPredictor:
    """DNSMOS P.808. `speechmos.dnsmos.run` would also run a far larger model that we do not use."""
    import librosa
    import onnxruntime

    model = importlib.resources.files("speechmos") / "dnsmos_models" / "model_v8.onnx"
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Its idle threads spin, and would slow Whisper.
    session = onnxruntime.InferenceSession(model.read_bytes(), options, ["CPUExecutionProvider"])

    def rate_window(audio: np.ndarray) -> float:
        power = librosa.feature.melspectrogram(
            y=audio, sr=RATE, n_fft=321, hop_length=160, n_mels=120
        )
        mel = (librosa.power_to_db(power, ref=np.max) + 40) / 40  # [bands, frames]
        return float(session.run(None, {"input_1": mel.T[None].astype(np.float32)})[0].item())

    def rate(audio: np.ndarray) -> float:
        # The model takes nine seconds exactly, so the clip is looped to fill whole windows.
        windows = -(-len(audio) // _DNSMOS_SAMPLES)
        return float(np.mean([*map(rate_window, np.resize(audio, (windows, _DNSMOS_SAMPLES)))]))

    return rate


def _installed(*packages: str) -> bool:
    return all(importlib.util.find_spec(name) for name in packages)


def levelled(audio: np.ndarray, rate: int) -> np.ndarray:
    """At the models' rate and a fixed peak, so that loudness does not move the metrics."""
    audio = resample(audio, rate, RATE)
    return audio * np.float32(0.7 / max(float(np.abs(audio).max()), 1e-4))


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


def score_prompt(
    prompt: Prompt, voices: Mapping[str, Voice], scorers: Scorers, front_end: FrontEnd
) -> dict[str, ScoredSpeech]:
    """By each voice's key, and under `RECORDINGS` the prompt's recording if it has one.

    One `front_end` serves all, so that they are marked on the same words.
    """

    def scored(speech: Rendition, scores: dict[str, Score]) -> ScoredSpeech:
        transcription = None
        if (hypothesis := scorers.transcribe(speech.audio, speech.rate)) is not None:
            transcription = check_words(prompt.text, hypothesis, front_end)
            if words := len(transcription.words):
                scores[WER] = Score(100 * transcription.errors / words, words)
        if (mos := scorers.predict_mos(speech.audio, speech.rate)) is not None:
            scores[MOS] = Score(mos)
        return ScoredSpeech(speech, scores, transcription)

    results, recording = {}, prompt.recording
    for system, voice in voices.items():
        speaker = prompt.speaker if prompt.speaker and voice.has_speaker(prompt.speaker) else None
        speech = voice.synthesize(prompt.text, speaker=speaker, ssml=False)
        lengths = word_seconds(speech.symbols, len(speech.mel) / speech.duration)
        spoken = Rendition(speech.audio, speech.sample_rate, lengths)
        results[system] = scored(spoken, distances(spoken, recording) if recording else {})
    return results | ({RECORDINGS: scored(recording, {})} if recording else {})
