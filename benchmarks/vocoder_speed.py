"""How fast each large vocoder speaks on one core, by processor time. The weights are random.

python benchmarks/vocoder_speed.py [PRESET ...]
"""

import sys
import time

import numpy as np

from tacotron_tf.models.loading import build_model
from tacotron_tf.tensorflow_setup import load_tensorflow

load_tensorflow()

import tensorflow as tf  # noqa: E402

from tacotron_tf.models.context import ModelContext  # noqa: E402
from tacotron_tf.presets import presets  # noqa: E402
from tacotron_tf.text.symbols import SymbolTable  # noqa: E402
from tacotron_tf.workflows.hparams import load_hparams  # noqa: E402

FRAMES = {"hifigan": 256, "waveglow": 256, "wavenet": 32}


def measure(preset: str) -> None:
    hparams = load_hparams(preset)
    settings = hparams.networks["vocoder"]
    vocoder = build_model(settings, ModelContext(hparams.mel, SymbolTable.build(hparams.text), ()))
    signature = dict.fromkeys(("frames", "seed"), tf.TensorSpec([1], tf.int32))
    signature["mel"] = tf.TensorSpec([1, None, hparams.mel.bands])
    generate = tf.function(vocoder.generate, [signature], autograph=False)
    for frames in (1, FRAMES[settings.family]):  # The first only warms up.
        mel = np.random.default_rng(0).normal(-5, 2, (1, frames, hparams.mel.bands))
        start = time.process_time()
        generate({"mel": np.float32(mel), "frames": [frames], "seed": [0]})
        speed = frames / hparams.mel.frame_rate / (time.process_time() - start)
    print(
        f"{preset}: {vocoder.count_params():,} weights, {speed:.2g} x real time, "
        f"context of {vocoder.context_frames} frames",
        flush=True,
    )


if __name__ == "__main__":
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    for name in sys.argv[1:] or [name for name in presets() if name.startswith(tuple(FRAMES))]:
        measure(name)
