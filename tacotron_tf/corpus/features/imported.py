"""Clips that come as another toolkit's arrays, whose shapes tell their settings."""

import contextlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tacotron_tf.audio.mel import frame_energy
from tacotron_tf.audio.settings import LPC_HOP, LPC_RATE, MelSettings
from tacotron_tf.corpus.entries import Entry, Findings, PendingClip, Sound
from tacotron_tf.corpus.features.conversion import convert, read_arrays
from tacotron_tf.corpus.features.intonation import voiced_sums
from tacotron_tf.corpus.settings import FeatureSettings
from tacotron_tf.corpus.streams import content_key, file_key
from tacotron_tf.corpus.workspace import Workspace
from tacotron_tf.errors import CorpusError
from tacotron_tf.text.settings import NvidiaText, TextSettings

log = logging.getLogger(__name__)

KEITHITO = MelSettings(20000, 2048, 1000, 250, high_hz=10000.0, preemphasis=0.97)
_LPC = MelSettings(LPC_RATE, window_size=4 * LPC_HOP, hop_size=LPC_HOP)
_CLIPS_CONSULTED = 9

VERSION = 1  # Raise it when a result changes, so that stored features are converted again.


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


def store_arrays(
    clips: Sequence[PendingClip], recipe: FeatureSettings, space: Workspace, findings: Findings
) -> list[PendingClip]:
    """Returns the clips whose arrays can be used, with `sound` set and their streams stored."""
    kept = []
    results = space.in_threads(partial(_store, recipe, space), clips, "Converting arrays")
    for clip, fault in zip(clips, results, strict=True):
        if fault:
            findings.skip(clip.entry, "bad_array", fault)
            continue
        if "f0" in clip.keys:
            f0 = space.streams.read("f0", clip.keys["f0"])
            space.journal.put(clip.keys["f0"], voiced_sums(f0))
        kept.append(clip)
    return kept


def _store(recipe: FeatureSettings, space: Workspace, clip: PendingClip) -> str | None:
    """Gives what is wrong with the clip, if anything is."""
    mel, corpus, arrays = recipe.mel, recipe.corpus, clip.entry.arrays
    assert arrays
    try:
        streams = convert(arrays, mel, corpus)
    except CorpusError as error:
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
        if not space.streams.holds(name, key):
            space.streams.write(name, key, values)
    samples = (len(streams["mel"]) - mel.frames(0)) * mel.hop_size
    clip.sound = Sound(mel.sample_rate, channels=1, digest=digest, samples=samples)
    return None
