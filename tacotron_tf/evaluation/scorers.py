"""Whisper for the WER, and DNSMOS for the MOS. Each needs an extra."""

import importlib.resources
import importlib.util
import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tacotron_tf.audio.io.reading import resample
from tacotron_tf.corpus.segmentation.drafting import Recogniser, load_whisper
from tacotron_tf.errors import CorpusError, SettingsError, needs_extra

logger = logging.getLogger(__name__)

DEFAULT_WHISPER = "openai/whisper-base"
RATE = 16000

_WHISPER_SAMPLES = 30 * RATE  # It hears no more at once.
_LEAD_IN = RATE // 4  # It loses the first word of a clip that starts abruptly.
_DNSMOS_SAMPLES = 9 * RATE

MosPredictor = Callable[[np.ndarray], float]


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
        if whisper != "none":
            try:
                recogniser = _load_recogniser(whisper or DEFAULT_WHISPER, language)
            except (CorpusError, SettingsError) as error:
                if whisper:
                    raise
                notes.append(f"The WER was not measured. {error}")
        if _installed("onnxruntime", "speechmos"):
            mos_predictor = load_mos_predictor()
        else:
            notes.append(needs_extra("The MOS (DNSMOS) was not measured. It", "opinion"))
        return cls(
            (whisper or DEFAULT_WHISPER) if recogniser else None,
            recogniser,
            mos_predictor,
            (*notes,),
        )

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


def _load_recogniser(model: str, language: str) -> Recogniser:
    if not _installed("torch", "transformers"):
        raise SettingsError(needs_extra("Whisper", "whisper"))
    logger.info("Loading %s. --whisper none goes without the WER, and is quicker.", model)
    return load_whisper(model, language)


def _installed(*packages: str) -> bool:
    return all(importlib.util.find_spec(name) for name in packages)


def levelled(audio: np.ndarray, rate: int) -> np.ndarray:
    """At the models' rate and a fixed peak, so that loudness does not move the metrics."""
    audio = resample(audio, rate, RATE)
    return audio * np.float32(0.7 / max(float(np.abs(audio).max()), 1e-4))
