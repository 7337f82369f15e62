"""Arrays do not say how they were made, so their settings are told from their kind and shape."""

import contextlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tacotron_tf.audio.settings import LPC_HOP, LPC_RATE, MelSettings
from tacotron_tf.corpus.arrays.conversion import read_arrays
from tacotron_tf.corpus.entries import Entry
from tacotron_tf.corpus.settings import FeatureSettings
from tacotron_tf.errors import CorpusError
from tacotron_tf.text.settings import NvidiaText, TextSettings

log = logging.getLogger(__name__)

KEITHITO = MelSettings(20000, 2048, 1000, 250, high_hz=10000.0, preemphasis=0.97)
_LPC = MelSettings(LPC_RATE, window_size=4 * LPC_HOP, hop_size=LPC_HOP)
_CLIPS_CONSULTED = 9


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
        with contextlib.suppress(CorpusError):  # It will be reported with the other bad clips.
            found = read_arrays(arrays).items()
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
