"""A stream's results may change only together with its version, or old stores would be reused.

After raising a version, record the new results with `python -m tests.corpus.test_stream_versions`.
The comparison allows for what another processor or library rounds otherwise.
"""

import tempfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.settings import LPC_HOP, LPC_RATE, MelSettings
from tacotron_tf.corpus.settings import CorpusSettings, FeatureSettings, ReadingOptions
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.workflows.data.prepare import prepare_by_recipe
from tests.corpora import sentence, speak

RECORDED = Path(__file__).with_name("stream_versions.npz")
RATE = 44100
RECIPES = {
    "plain": (MelSettings(), CorpusSettings(), {"linear"}),
    "denoised": (
        MelSettings(LPC_RATE, window_size=4 * LPC_HOP, hop_size=LPC_HOP),
        CorpusSettings(denoise=True),
        {"lpc"},
    ),
}
# How far a value may move, and the share that may move further, as where a decision is close.
TOLERANCES = {
    "waveform": (1e-4, 0.005),
    "mel": (0.05, 0.01),
    "linear": (0.1, 0.02),
    "lpc": (0.05, 0.02),
    "energy": (0.1, 0.01),
    "f0": (0.5, 0.02),
    "durations": (0, 0.06),
}


def write_recordings(folder):
    """Each has something that conditioning must deal with."""
    for index, fault in enumerate(("none", "hum", "hiss", "rumble", "dead channel", "note")):
        audio = speak(sentence(index), 130, seed=index, rate=RATE, silence=0.4).audio
        turns = 2 * np.pi * np.arange(len(audio)) / RATE
        hiss = np.random.default_rng(index).normal(0, 0.01, len(audio))
        spoilt = {
            "none": audio,
            "hum": audio + 0.03 * np.sin(60 * turns),
            "hiss": audio + hiss,
            "rumble": audio + 0.1 + 0.05 * np.sin(15 * turns),
            "dead channel": np.c_[audio, hiss],
            "note": sum(0.05 * np.sin(120 * k * turns) for k in range(1, 7)) + hiss / 10,
        }
        soundfile.write(folder / f"{index}.wav", spoilt[fault], RATE)
        (folder / f"{index}.txt").write_text("Ah." if fault == "note" else sentence(index))


def compute(folder):
    """Up to 1,000 values of each stream, by a name that holds every version that it rests on."""
    write_recordings(folder)
    results = {}
    for name, (mel, corpus, streams) in RECIPES.items():
        recipe = FeatureSettings(mel, TextSettings(), corpus, frozenset(streams))
        store = prepare_by_recipe([folder], folder / name, recipe, ReadingOptions(), workers=1)
        for stream, settings in store.streams.items():
            # The note has no boundaries, so rounding would decide its durations.
            clips = store.all_clips[:-1] if stream == "durations" else store.all_clips
            values = np.concatenate([store.read(clip, stream).ravel() for clip in clips])
            chosen = np.unique(np.linspace(0, len(values) - 1, 1000).astype(int))
            version = f"{store.waveform_version}.{settings.get('version', 0)}"
            results[f"{name} {stream} {version}"] = values[chosen]
    return results


def changed_streams(folder):
    with np.load(RECORDED) as recorded:
        for name, values in compute(folder).items():
            assert name in recorded, f"Record the new version's results. {__doc__}"
            tolerance, share = TOLERANCES[name.split()[1]]
            then = recorded[name]
            if values.shape != then.shape or np.mean(np.abs(values - then) > tolerance) > share:
                yield name


def test_no_stream_changes_under_its_version(tmp_path):
    assert not list(changed_streams(tmp_path)), "Raise the versions of these streams."


@pytest.mark.slow
def test_it_notices_a_step_that_is_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr("tacotron_tf.corpus.features.extraction.remove_hum", lambda audio, _: audio)
    changed = {name.rpartition(" ")[0] for name in changed_streams(tmp_path)}
    assert "denoised waveform" in changed and "plain waveform" not in changed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        now = compute(Path(scratch))
    before = dict(np.load(RECORDED)) if RECORDED.exists() else {}
    # What is recorded for a version stays, so that this cannot hide a change.
    np.savez_compressed(RECORDED, **{name: before.get(name, now[name]) for name in now})
