"""A small synthetic corpus for any test: real English words, spoken by a crude formant voice.

Each phoneme has a steady sound of its own, so the true durations and pitch are known.
"""

import functools
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.builder import build_store
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.settings import CorpusSettings, FeatureSettings, ReadingOptions
from tacotron_tf.corpus.workspace import Preparation, Workspace
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import GAP, SymbolTable

RATE = 22050
SPEAKERS = {"ann": 210.0, "bob": 115.0, "cyd": 160.0}  # Mean F0 in Hz.

_WORDS = [
    ["The", "My", "One", "Her", "That", "Each", "Your"],
    ["old", "young", "blue", "quick", "shy", "loud", "thin", "good", "huge"],
    ["cat", "boy", "sheep", "judge", "mouse", "bird", "king", "fox"],
    ["saw", "likes", "found", "chose", "moved", "took", "weighs"],
    ["rain", "toys", "fish", "vases", "jam", "books", "gold", "cheese", "treasure"],
]
_UNVOICED = {"CH", "F", "HH", "K", "P", "S", "SH", "T", "TH"}


@dataclass(frozen=True)
class Speech:
    audio: np.ndarray
    symbols: tuple[str, ...]
    samples: np.ndarray  # How long each symbol lasts.


def sentence(index):
    """A five-word sentence; the first 5,000 all differ."""
    number, words = index * 7919 + 13, []
    for choices in _WORDS:
        number, choice = divmod(number, len(choices))
        words.append(choices[choice])
    return " ".join(words) + "."


def speak(text, pitch=210.0, seed=0, rate=RATE, silence=0.25):
    random = np.random.default_rng(seed)
    symbols = _front_end().transcript(text).symbols
    seconds = [
        0
        if symbol == GAP
        else silence
        if SymbolTable.is_pause(symbol)
        else random.uniform(0.06, 0.12)
        for symbol in symbols
    ]
    samples = np.round(np.array(seconds) * rate).astype(int)
    time = np.linspace(0, 1, samples.sum())
    f0 = pitch * 2 ** (0.15 * np.sin(2 * np.pi * (time + random.uniform())))
    buzz = 2 * (np.cumsum(f0 / rate) % 1) - 1
    hiss = random.normal(size=len(time))
    audio = 2e-4 * random.normal(size=len(time))
    for symbol, stop, length in zip(symbols, np.cumsum(samples), samples, strict=True):
        if not SymbolTable.is_pause(symbol):
            source = hiss if symbol in _UNVOICED else buzz
            audio[stop - length : stop] += _shape(source[stop - length : stop], symbol, rate)
    return Speech(audio.astype(np.float32), symbols, samples)


def write_corpus(folder, clips=12, speakers=1):
    """Writes LJ Speech's layout, as `id|text`, or `id|speaker|text` for up to three speakers."""
    folder = Path(folder)
    (folder / "wavs").mkdir(parents=True)
    rows = []
    for index in range(clips):
        name, pitch = list(SPEAKERS.items())[index % speakers]
        audio = speak(sentence(index), pitch, seed=index).audio
        soundfile.write(folder / "wavs" / f"clip{index:03}.wav", audio, RATE)
        rows.append("|".join([f"clip{index:03}", *[name] * (speakers > 1), sentence(index)]))
    (folder / "metadata.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    return folder


def prepared_store(folder, clips=12, speakers=1, mel=None, text=None, streams=()):
    """Writes a corpus to `folder`/corpus, and returns its store, `folder`/features."""
    corpus, findings = write_corpus(Path(folder, "corpus"), clips, speakers), Findings()
    settings = CorpusSettings(skip_mismatched=False)
    recipe = FeatureSettings(
        mel or MelSettings(), text or TextSettings(), settings, frozenset(streams)
    )
    with Workspace(Path(folder, "features"), workers=1) as space:
        entries = read_corpora([corpus], ReadingOptions(), findings)
        return build_store(entries, Preparation(recipe, space, findings))[0]


@functools.cache
def _front_end():
    return FrontEnd(TextSettings())


def _shape(source, symbol, rate):
    """Gives the source three resonances that depend on the phoneme alone."""
    random = np.random.default_rng(zlib.crc32(symbol.rstrip("012").encode()))
    formants = random.uniform([250, 900, 2400], [850, 2300, 3600])
    formants, width = (1.9 * formants, 500) if symbol in _UNVOICED else (formants, 90)
    hz = np.fft.rfftfreq(len(source), 1 / rate)
    gain = sum(n / (1 + ((hz - centre) / width) ** 2) for n, centre in enumerate(formants, 1))
    shaped = np.fft.irfft(np.fft.rfft(source) * gain, len(source))
    return shaped / shaped.std() * (0.03 if symbol in _UNVOICED else 0.08)
