"""Clips that come as keithito's or NVIDIA's arrays, whose shapes tell their settings."""

import contextlib
import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tacotron_tf.audio import lpc
from tacotron_tf.audio.mel import frame_energy, mel_filters
from tacotron_tf.audio.settings import LPC_HOP, LPC_RATE, LPC_WIDTH, MelSettings
from tacotron_tf.corpus.entries import Arrays, Clips, Entry, PendingClip, Sound
from tacotron_tf.corpus.features.extraction import voiced_sums
from tacotron_tf.corpus.settings import CorpusSettings, FeatureSettings
from tacotron_tf.corpus.store import content_key, file_key
from tacotron_tf.corpus.workspace import Preparation
from tacotron_tf.errors import CorpusError, TacotronError
from tacotron_tf.formats.pytorch import load_array
from tacotron_tf.io.arrays import decode_array
from tacotron_tf.io.text import read_bytes
from tacotron_tf.text.settings import NvidiaText, TextSettings

log = logging.getLogger(__name__)

VERSION = 1  # Raise it when a result changes, so that stored features are converted again.
KEITHITO = MelSettings(20000, 2048, 1000, 250, high_hz=10000.0, preemphasis=0.97)
_LPC = MelSettings(LPC_RATE, window_size=4 * LPC_HOP, hop_size=LPC_HOP)
_CLIPS_CONSULTED = 9
_VOICED_CORRELATION = 0.35
_PITCH_HZ = (20, 4000)

Converted = dict[str, np.ndarray]


def recipe_for(entries: Sequence[Entry], recipe: FeatureSettings) -> FeatureSettings:
    """The preset's settings where the arrays fit them, and otherwise their toolkit's."""
    listed = [entry.arrays for entry in entries if entry.arrays]
    kinds = {entry.arrays and (entry.arrays.toolkit, len(entry.arrays.paths)) for entry in entries}
    if len(kinds) > 1:
        raise CorpusError(
            "Another toolkit's arrays can be joined only with arrays of the same kind. "
            "Give the recordings of every corpus as --input."
        )
    seen: Counter[tuple[tuple[str, int], ...]] = Counter()
    for arrays in listed[:: 1 + len(listed) // _CLIPS_CONSULTED]:
        with contextlib.suppress(TacotronError):  # It will be reported with the other bad clips.
            found = _read_arrays(arrays).items()
            seen[tuple((name, x.shape[-1] if x.ndim > 1 else 1) for name, x in found)] += 1
    if not seen:
        return recipe

    widths = dict(seen.most_common(1)[0][0])
    mel, text = _mel_for(widths, recipe.mel), recipe.text
    log.info(
        "Taking the arrays to be of %d Hz audio, with mel.fft_size=%d and mel.hop_size=%d. "
        "If they were made otherwise, give every mel setting with --hparams.",
        *(mel.sample_rate, mel.fft_size, mel.hop_size),
    )
    if "durations" in widths and not text.nvidia:
        log.info("Reading the text as FastPitch 1.0 did, since the durations count its symbols.")
        cleaners = "english_cleaners" if text.base_language == "en" else "basic_cleaners"
        text = TextSettings(text.language, cleaners=text.cleaners or cleaners, nvidia=NvidiaText())
    if lacking := recipe.streams & {"linear", "lpc"} - widths.keys():
        raise CorpusError(
            f"This --model needs '{min(lacking)}' features, and the list has {', '.join(widths)}. "
            "Choose another, or give the recordings as --input."
        )
    return replace(recipe, mel=mel, text=text)


def _mel_for(widths: dict[str, int], asked: MelSettings) -> MelSettings:
    if "lpc" in widths:
        return asked if (asked.sample_rate, asked.hop_size) == (LPC_RATE, LPC_HOP) else _LPC
    spectra = widths.keys() & {"mel", "linear"}
    if all(widths[name] == asked.width(name) for name in spectra):
        return asked
    usual = KEITHITO if "linear" in widths else MelSettings()
    if all(widths[name] == usual.width(name) for name in spectra):
        return usual
    fft = f", mel.fft_size={2 * widths['linear'] - 2}" if "linear" in widths else ""
    raise CorpusError(
        f"The arrays do not fit their toolkit's usual settings. Give their own with --hparams: "
        f"mel.bands={widths['mel']}{fft}, mel.sample_rate, mel.hop_size and the rest."
    )


def store_arrays(clips: Clips, prep: Preparation) -> Clips:
    """Returns the clips whose arrays can be used, with `sound` set and their streams stored."""
    faults = prep.space.in_threads(partial(_store, prep), clips, "Converting arrays")
    for clip, fault in zip(clips, faults, strict=True):
        if fault:
            prep.findings.skip(clip.entry, "bad_array", fault)
        elif key := clip.keys.get("f0"):
            prep.journal.put(key, voiced_sums(prep.streams.read("f0", key)))
    return [clip for clip in clips if clip.keys]


def _store(prep: Preparation, clip: PendingClip) -> str | None:
    """Gives what is wrong with the clip, if anything is."""
    mel, corpus, arrays = prep.mel, prep.corpus, clip.entry.arrays
    assert arrays
    try:
        streams = _convert(arrays, mel, corpus)
    except TacotronError as error:
        return str(error)
    if "durations" in streams and len(streams["durations"]) != len(clip.symbols):
        return (
            f"There are {len(streams['durations'])} durations, and the text has "
            f"{len(clip.symbols)} symbols. Set text.cleaners as it was when they were extracted."
        )
    digest = content_key([file_key(Path(path)) for path in arrays.paths])
    key = content_key(VERSION, digest, mel, arrays.pitch, corpus.min_level_db, corpus.ref_level_db)
    for name, values in (streams | {"energy": frame_energy(streams["mel"])}).items():
        clip.keys[name] = key
        if not prep.streams.holds(name, key):
            prep.streams.write(name, key, values)
    samples = (len(streams["mel"]) - mel.frames(0)) * mel.hop_size
    clip.sound = Sound(mel.sample_rate, channels=1, digest=digest, samples=samples)
    return None


def _read_arrays(arrays: Arrays) -> Converted:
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


def _convert(arrays: Arrays, mel: MelSettings, corpus: CorpusSettings) -> Converted:
    streams = _read_arrays(arrays)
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
        is_pytorch = path.suffix.lower() == ".pt"
        values = load_array(path) if is_pytorch else decode_array(read_bytes(path))
    except ValueError as error:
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
    levels = np.minimum((features[:, : lpc.BANDS] + lpc.OFFSET) @ lpc.DCT.T, 20)
    magnitudes = 10 ** (levels @ lpc.TRIANGLES.T / 2) * (lpc.WINDOW / lpc.FULL_SCALE)
    bins = np.linspace(0, magnitudes.shape[1] - 1, mel.width("linear")).round().astype(int)
    period = np.maximum(100 + 50 * features[:, lpc.PERIOD], lpc.SHORTEST_PERIOD)
    voiced = features[:, lpc.CORRELATION] + 0.5 > _VOICED_CORRELATION
    bands = np.maximum(magnitudes[:, bins] @ mel_filters(mel), mel.floor)
    return {"mel": np.log(bands, dtype=np.float32), "f0": voiced * mel.sample_rate / period}
