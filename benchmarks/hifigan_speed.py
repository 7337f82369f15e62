"""Our HiFi-GAN generator beside one in PyTorch, with the same weights, taking turns.

python benchmarks/hifigan_speed.py PYTHON_WITH_TORCH [--threads 1] [--presets hifigan_v2 ...]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tacotron_tf.models.loading import build_model
from tacotron_tf.tensorflow_setup import load_tensorflow

load_tensorflow()

import tensorflow as tf  # noqa: E402

from tacotron_tf.config import to_dict  # noqa: E402
from tacotron_tf.layers.weights import weight_values  # noqa: E402
from tacotron_tf.models.context import ModelContext  # noqa: E402
from tacotron_tf.text.symbols import SymbolTable  # noqa: E402
from tacotron_tf.workflows.hparams import load_hparams  # noqa: E402


def compare(preset: str, options: argparse.Namespace, folder: Path) -> float:
    """Prints both speeds, and gives how many times faster ours is by the clock."""
    hparams = load_hparams(preset)
    context = ModelContext(hparams.mel, SymbolTable.build(hparams.text), ())
    vocoder = build_model(hparams.networks["vocoder"], context)
    (folder / "settings.json").write_text(json.dumps(to_dict(hparams.vocoder)))
    np.savez(folder / "weights.npz", allow_pickle=False, **weight_values({"vocoder": vocoder}))
    inputs = {"mel": tf.TensorSpec([1, None, 80]), "frames": tf.TensorSpec([1], tf.int32)}
    generate = tf.function(vocoder.generate, [inputs], autograph=False)

    frames = round(options.seconds * hparams.mel.frame_rate)
    mel = np.random.default_rng(0).normal(-5, 2, (frames, 80)).astype(np.float32)
    np.save(folder / "mel.npy", mel)  # One length throughout, which suits PyTorch's kernel cache.
    script = Path(__file__).with_name("hifigan_torch.py")
    command = [options.python, script, folder, str(options.threads)]
    ours, theirs = [], []
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:
        assert peer.stdout
        for _ in range(options.rounds + 2):
            wall, processor = time.perf_counter(), time.process_time()
            audio = generate({"mel": mel[None], "frames": tf.constant([frames])})["audio"].numpy()
            ours.append((time.perf_counter() - wall, time.process_time() - processor))
            print(file=peer.stdin, flush=True)
            theirs.append([float(each) for each in peer.stdout.readline().split()])
    gap = np.abs(audio[0] - np.load(folder / "audio.npy")).max()
    ours, theirs = (options.seconds / np.median(times[2:], axis=0) for times in (ours, theirs))
    print(
        f"{preset}: {ours[0]:.1f} x real time, PyTorch {theirs[0]:.1f} x. By processor time "
        f"{ours[1]:.1f} x and {theirs[1]:.1f} x. The waveforms differ by {gap:.0e} at most.",
        flush=True,
    )
    return ours[0] / theirs[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--presets", nargs="+", default=["hifigan_v1", "hifigan_v2", "hifigan_v3"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=5.0)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    tf.config.threading.set_intra_op_parallelism_threads(options.threads)
    tf.config.threading.set_inter_op_parallelism_threads(options.threads)
    with tempfile.TemporaryDirectory() as folder:
        ratios = [compare(preset, options, Path(folder)) for preset in options.presets]
    sys.exit(1 if min(ratios) < 1 else 0)


if __name__ == "__main__":
    main()
