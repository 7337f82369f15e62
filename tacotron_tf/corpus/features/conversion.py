"""From one clip's arrays, as keithito's and NVIDIA's scripts save them, to this store's streams."""

import math
from pathlib import Path

import numpy as np

from tacotron_tf.audio.lpc import envelope
from tacotron_tf.audio.mel import mel_filters
from tacotron_tf.audio.settings import LPC_WIDTH, MelSettings
from tacotron_tf.corpus.entries import Arrays
from tacotron_tf.corpus.settings import CorpusSettings
from tacotron_tf.errors import CorpusError
from tacotron_tf.formats.pytorch.files import CheckpointError, load_array

Converted = dict[str, np.ndarray]

_VOICED_CORRELATION = 0.35
_PITCH_HZ = (20, 4000)


def read_arrays(arrays: Arrays) -> Converted:
    """Each file by what it holds, with time first and its values as they were saved."""
    loaded = [_load(Path(path)) for path in arrays.paths]
    shapes = " and ".join(str(each.shape) for each in loaded)
    if arrays.toolkit == "nvidia":
        names = {1: ["mel"], 2: ["mel", "f0"], 3: ["mel", "durations", "symbol_pitch"]}
        loaded = [loaded[0].T, *(each.ravel() for each in loaded[1:])]
    else:
        names = {1: ["lpc"], 2: ["mel", "linear"]}
        loaded.sort(key=lambda each: each.shape[-1])  # The forks differ in which comes first.
    found = dict(zip(names.get(len(loaded), ()), loaded, strict=False))
    if not found or loaded[0].ndim != 2 or ("lpc" in found and loaded[0].shape[1] != LPC_WIDTH):
        raise CorpusError(f"Arrays of shape {shapes} are not keithito's, NVIDIA's or LPC features.")
    return found


def convert(arrays: Arrays, mel: MelSettings, corpus: CorpusSettings) -> Converted:
    streams = read_arrays(arrays)
    frames = len(next(iter(streams.values())))
    if "durations" in streams:
        streams["f0"] = _spread_pitch(streams["durations"], streams.pop("symbol_pitch"), arrays)
        streams["durations"] = streams["durations"].astype(np.int32)
    for name in sorted(streams.keys() - {"durations"}):
        expected = (frames,) if name == "f0" else (frames, mel.width(name))
        if streams[name].shape != expected:
            raise CorpusError(f"The {name} array has shape {streams[name].shape}, not {expected}.")
    if "f0" in streams:
        voiced = streams["f0"][streams["f0"] != 0]
        if ((voiced < _PITCH_HZ[0]) | (voiced > _PITCH_HZ[1])).any():
            raise CorpusError("The pitch is not in Hz, or its statistics are another corpus's.")
    if "linear" in streams:
        return {name: _from_decibels(values, corpus) for name, values in streams.items()}
    return streams | _from_lpc(streams["lpc"], mel) if "lpc" in streams else streams


def _load(path: Path) -> np.ndarray:
    try:
        if path.suffix.lower() == ".pt":
            values = load_array(path)
        else:
            # Mapping checks the length before any memory is taken, and refuses pickles.
            values = np.lib.format.open_memmap(path, "r")
    except CheckpointError as error:
        raise CorpusError(str(error)) from error
    except OSError as error:
        raise CorpusError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:  # NumPy's parser of headers fails in many ways.
        raise CorpusError(f"{path} is damaged, or is not a NumPy array of numbers.") from error
    if values.dtype.kind not in "fiu" or not (values.ndim and values.size):
        raise CorpusError(f"{path} holds no array of numbers.")
    if not np.isfinite(values := np.array(values, np.float32)).all():
        raise CorpusError(f"{path} holds values that are not finite.")
    return values


def _from_decibels(values: np.ndarray, corpus: CorpusSettings) -> np.ndarray:
    """keithito maps a range of decibels to [0, 1]; a stream holds natural logarithms."""
    if values.min() < 0 or values.max() > 1:
        raise CorpusError(
            f"The spectrogram spans {values.min():.1f} to {values.max():.1f}, and keithito's span "
            "0 to 1. Give the recordings as --input."
        )
    return ((1 - values) * corpus.min_level_db + corpus.ref_level_db) * (math.log(10) / 20)


def _spread_pitch(durations: np.ndarray, pitch: np.ndarray, arrays: Arrays) -> np.ndarray:
    """Each symbol's standardised pitch -> each frame's in Hz, which averages back to the same."""
    assert arrays.pitch  # The list's reader insists on it.
    whole = (durations >= 0) & (durations < 1e5) & (durations % 1 == 0)
    if len(durations) != len(pitch) or not whole.all():
        raise CorpusError("Expected whole durations, then a pitch, for each symbol.")
    mean, deviation = arrays.pitch
    return np.repeat(np.where(pitch == 0, 0, mean + deviation * pitch), durations.astype(int))


def _from_lpc(features: np.ndarray, mel: MelSettings) -> Converted:
    """The pitch, and a mel with no harmonics, which is enough to align and to look at."""
    levels = np.minimum((features[:, : envelope.BANDS] + envelope.OFFSET) @ envelope.DCT.T, 20)
    magnitudes = 10 ** (levels @ envelope.TRIANGLES.T / 2) * (envelope.WINDOW / envelope.FULL_SCALE)
    bins = np.linspace(0, magnitudes.shape[1] - 1, mel.width("linear")).round().astype(int)
    period = np.maximum(100 + 50 * features[:, envelope.PERIOD], envelope.SHORTEST_PERIOD)
    voiced = features[:, envelope.CORRELATION] + 0.5 > _VOICED_CORRELATION
    bands = np.maximum(magnitudes[:, bins] @ mel_filters(mel), mel.floor)
    return {"mel": np.log(bands, dtype=np.float32), "f0": voiced * mel.sample_rate / period}
