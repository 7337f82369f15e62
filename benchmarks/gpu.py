"""Training on a GPU: seconds to the first step, real frames a second, and peak memory.

    python benchmarks/gpu.py [PRESET ...] [--hparams a.b=1]

Each published preset trains its first stage in a process of its own, with an empty cache, on random
features of LJ Speech's lengths. The first two are then stopped and resumed. Seconds count from the
start of the process. Frames are real ones, not padding, and are timed by the clock between steps.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from tacotron_tf.audio.settings import Speaker
from tacotron_tf.corpus.store import Clip, FeatureStore, Streams, content_key
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.workflows.hparams import Hparams, load_hparams

RESUMED = ("fastpitch", "tacotron2")
PUBLISHED = (*RESUMED, "tacotron", "hifigan_v1", "waveglow", "wavenet", "speaker_encoder")
CLIPS, FILES, SPEAKERS = 13_100, 262, 262  # Clips share files, to be written quickly.
WARM_STEPS, TIMED_SECONDS = 4, 6.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("presets", nargs="*", default=PUBLISHED)
    parser.add_argument("--hparams", default="")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return train_briefly(options.presets[0], options.child, options.hparams)

    for preset in options.presets:
        with tempfile.TemporaryDirectory() as folder:
            write_random_features(Path(folder, "features"), load_hparams(preset))
            for start in ("cold", "resumed")[: 1 + (preset in RESUMED)]:
                flags = [preset, "--child", folder, "--hparams", options.hparams]
                started, environment = time.time(), os.environ | {"XDG_CACHE_HOME": folder}
                output = subprocess.check_output(
                    [sys.executable, __file__, *flags], env=environment
                )
                result = json.loads(output.splitlines()[-1])
                print(
                    f"{preset}, {start}: first step after {result['first'] - started:.0f} s, "
                    f"{result['speed']:,.0f} frames/s, {result['gigabytes']:.1f} GB",
                    flush=True,
                )


def write_random_features(folder: Path, hparams: Hparams) -> None:
    """LJ Speech's clips last from 1.1 to 10.1 s, 6.6 on average, and hold 15 symbols a second."""
    random, files, mel = np.random.default_rng(0), Streams(folder), hparams.mel
    symbols, shapes = SymbolTable.build(hparams.text), []
    names = {"mel", "waveform", *hparams.streams(next(iter(hparams.stages.values())))}
    for number, seconds in enumerate(1.1 + 9 * random.beta(1.83, 1.19, FILES)):
        frames, length = int(seconds * mel.frame_rate), int(seconds * random.normal(15.2, 1.3))
        values = {
            "waveform": random.normal(0, 0.1, frames * mel.hop_size),
            "f0": random.uniform(150, 250, frames),
            "energy": random.uniform(0, 2, frames),
            "durations": np.diff(np.linspace(0, frames, length + 1).round()),
        }
        for name in names:
            value = (
                values[name] if name in values else random.normal(-5, 2, (frames, mel.width(name)))
            )
            files.write(
                name, content_key(number), value.astype("i4" if name == "durations" else "f4")
            )
        ids = tuple(random.integers(1, len(symbols), length).tolist())
        shapes.append((ids, frames, dict.fromkeys(names, content_key(number))))
    people = SPEAKERS if hparams.encoder else 1
    clips = []
    for number in range(CLIPS):
        ids, frames, keys = shapes[number % FILES]
        split: Any = "val" if number < 100 else "train"
        clips.append(Clip(str(number), "Text.", number % people, ids, frames, split, keys))
    speakers = tuple(Speaker(str(number), 200.0, 30.0) for number in range(people))
    streams: dict[str, Any] = {name: {} for name in sorted(names)}
    FeatureStore(folder, mel, hparams.text, symbols, speakers, streams, tuple(clips)).save()


def train_briefly(preset: str, folder: Path, hparams: str) -> None:
    import tacotron_tf
    from tacotron_tf.training.callbacks.callback import Callback, StepReport

    marks: list[tuple[float, int]] = []

    class Stopwatch(Callback):
        def on_step(self, report: StepReport) -> None:
            marks.append((time.time(), report.frames))
            if len(marks) > WARM_STEPS + 4 and marks[-1][0] - marks[WARM_STEPS][0] > TIMED_SECONDS:
                signal.raise_signal(signal.SIGINT)

    with contextlib.suppress(KeyboardInterrupt):
        flags: Any = {"model": preset, "hparams": hparams, "callbacks": [Stopwatch()]}
        tacotron_tf.train(folder / "features", folder / "run", **flags)
    import tensorflow as tf

    times, frames = np.transpose(marks[WARM_STEPS:])
    on_gpu = tf.config.get_visible_devices("GPU")
    peak = tf.config.experimental.get_memory_info("GPU:0")["peak"] if on_gpu else 0
    speed = frames[1:].sum() / (times[-1] - times[0])
    print(json.dumps({"first": marks[0][0], "speed": speed, "gigabytes": peak / 2**30}))


if __name__ == "__main__":
    main()
