"""A recording that says who should speak, or how, made ready as `prepare` readies a clip."""

from pathlib import Path

import numpy as np

from tacotron_tf.audio import conditioning
from tacotron_tf.audio.io.reading import open_audio
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.errors import AudioError
from tacotron_tf.formats.voice_folder import PathLike

SHORTEST_SECONDS = 0.5
LONGEST_SECONDS = 30.0  # More tells nothing new, and costs memory.


def read_reference(path: PathLike, mel: MelSettings) -> np.ndarray:
    """[frames, bands]: the log-mel of the speech at the file's start, trimmed and levelled."""
    with open_audio(Path(path)) as source:
        audio = source.read_mono(mel.sample_rate, LONGEST_SECONDS)
    return reference_mel(audio, mel, path)


def reference_mel(audio: np.ndarray, mel: MelSettings, path: PathLike = "The audio") -> np.ndarray:
    """The same for samples at the mel's rate. `path` names them in errors."""
    rate = mel.sample_rate
    _require_length(path, len(audio) / rate)
    audio = conditioning.remove_rumble(audio, rate)
    if conditioning.loud_level(conditioning.step_levels(audio, rate)) < conditioning.SILENT_DB:
        raise AudioError(
            f"{path} is silent, for its first {len(audio) / rate:.3g} s at least. "
            "Give a recording that starts with a few seconds of speech."
        )
    start, stop = conditioning.speech_bounds(audio, rate)
    _require_length(path, (stop - start) / rate)
    margin = round(CorpusSettings.margin_seconds * rate)
    audio = conditioning.cut(audio, start - margin, stop + margin, rate)
    audio = conditioning.set_level(audio, rate, CorpusSettings.level_db)
    return log_mel(audio, mel).astype(np.float32)


def _require_length(path: PathLike, seconds: float) -> None:
    if seconds < SHORTEST_SECONDS:
        raise AudioError(
            f"{path} is too short: it has {seconds:.2f} s of sound, and at least "
            f"{SHORTEST_SECONDS:g} s is needed. Give a few seconds of speech."
        )
