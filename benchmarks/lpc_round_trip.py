"""Passes recordings through the LPC features and back, and compares those with LPCNet's own.

    python benchmarks/lpc_round_trip.py CORPUS OUTPUT [--clips 50] [--lpcnet lpcnet_demo]

OUTPUT gets a WAV file for each clip and their text in `sentences.txt`, for a recogniser to score.
`--lpcnet` is a program that takes `-features INPUT.s16 OUTPUT.f32`, as xiph/LPCNet's demo does.
"""

import argparse
import subprocess
import time
from pathlib import Path

import librosa
import numpy as np
import soundfile
import tensorflow as tf

from tacotron_tf.audio.lpc import BANDS, CORRELATION, FULL_SCALE, PERIOD, lpc_features, read_f32
from tacotron_tf.audio.settings import LPC_HOP, LPC_RATE, MelSettings
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.vocoders.settings import LPCSettings
from tacotron_tf.text.symbols import PAD, SymbolTable

MEL = MelSettings(LPC_RATE, hop_size=LPC_HOP)


def lpcnet_features(program: str, samples: np.ndarray, folder: Path) -> np.ndarray:
    samples.tofile(folder / "clip.s16")
    subprocess.run([program, "-features", folder / "clip.s16", folder / "clip.f32"], check=True)
    return read_f32(folder / "clip.f32")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--clips", type=int, default=50)
    parser.add_argument("--lpcnet")
    options = parser.parse_args()

    entries = read_corpora([options.corpus], ReadingOptions(), Findings())
    entries = entries[:: max(1, len(entries) // options.clips)][: options.clips]
    vocoder = build_model(LPCSettings(), ModelContext(MEL, SymbolTable((PAD,)), ()))
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "sentences.txt").write_text("".join(f"{e.text}\n" for e in entries), "utf-8")
    errors, seconds, cost = [], 0.0, 0.0
    for number, entry in enumerate(entries, 1):
        samples = (librosa.load(entry.audio, sr=LPC_RATE)[0].clip(-1, 0.999) * FULL_SCALE).astype(
            "<i2"
        )
        began = time.process_time()
        features = lpc_features(samples / FULL_SCALE, MEL)
        seconds, cost = seconds + len(samples) / LPC_RATE, cost + time.process_time() - began
        inputs = {"lpc": features[None], "frames": [len(features)], "seed": [0]}
        audio = vocoder.generate({name: tf.constant(x) for name, x in inputs.items()})["audio"]
        soundfile.write(options.output / f"{number:04}.wav", audio[0].numpy(), LPC_RATE, "FLOAT")
        if options.lpcnet:
            theirs = lpcnet_features(options.lpcnet, samples, options.output)
            errors.append(np.abs(features[: len(theirs)] - theirs))

    print(f"Analysis: {seconds / cost:.0f} x real time on one core")
    if errors:
        error = np.concatenate(errors)
        print(f"Cepstra: largest difference {error[:, :BANDS].max():.1e} in {len(error)} frames")
        print(f"Period: equal in {np.mean(error[:, PERIOD] < 1e-3):.2%} of frames")
        print(f"Correlation: within 0.01 in {np.mean(error[:, CORRELATION] < 0.01):.2%} of frames")


if __name__ == "__main__":
    main()
