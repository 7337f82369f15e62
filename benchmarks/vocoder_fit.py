"""What a large vocoder's run has learned, measured on held-out clips.

python benchmarks/vocoder_fit.py RUN FEATURES

WaveNet and WaveGlow must give the recordings a higher density than a Gaussian that is told each
frame's variance, and a lower one under another clip's mel. HiFi-GAN's mel error must have halved
since step 100, for which the run needs `training.validation_interval: 100`. Exits 1 otherwise.
"""

import json
import sys
from pathlib import Path

import numpy as np

from tacotron_tf.tensorflow_setup import load_tensorflow

load_tensorflow()

import keras  # noqa: E402
import tensorflow as tf  # noqa: E402

from tacotron_tf.corpus.store import FeatureStore  # noqa: E402
from tacotron_tf.formats.voice_folder import read_voice  # noqa: E402
from tacotron_tf.layers.weights import assign_weights  # noqa: E402
from tacotron_tf.models.loading import build_network  # noqa: E402
from tacotron_tf.tasks.vocoders.likelihood import dequantise  # noqa: E402


def density_holds(vocoder: keras.Layer, store: FeatureStore) -> bool:
    clips, hop, random = store.clips("val"), store.mel.hop_size, np.random.default_rng(0)

    @tf.function(input_signature=[tf.TensorSpec([None]), tf.TensorSpec([None, store.mel.bands])])
    def negative_log_likelihood(audio: tf.Tensor, mel: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(
            vocoder.negative_log_likelihood(audio[None], mel[None], tf.shape(mel)[:1])
        )

    totals, samples = np.zeros(3), 0
    for clip, other in zip(clips, clips[1:] + clips[:1], strict=True):
        audio = store.read(clip, "waveform")
        audio = dequantise(
            audio[: len(audio) // hop * hop], random.integers(1 << 32, size=2)
        ).numpy()
        variances = np.square(audio.reshape(-1, hop), dtype=float).mean(axis=1)
        mel = store.read(clip, "mel")[: len(variances)]
        wrong_mel = np.resize(store.read(other, "mel"), mel.shape)
        gaussian = hop * np.log(2 * np.pi * np.e * variances).sum() / 2
        totals += [
            negative_log_likelihood(audio, mel),
            negative_log_likelihood(audio, wrong_mel),
            gaussian,
        ]
        samples += len(audio)
    right, wrong, gaussian = totals / samples
    print(f"Negative log-density in nats a sample, over {len(clips)} whole clips (lower is better)")
    print(f"  vocoder {right:.3f}, with the wrong mel {wrong:.3f}, Gaussian {gaussian:.3f}")
    return right < min(wrong, gaussian)


def mel_error_halved(run: Path) -> bool:
    records = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    errors = {each["step"]: each["mel"] for each in records if each.get("split") == "val"}
    if 100 not in errors:
        sys.exit(f"{run} was not validated at step 100. Set training.validation_interval=100.")
    first, last = errors[100], errors[max(errors)]
    print(f"Held-out mel error: {first:.3f} at step 100, {last:.3f} at step {max(errors)}")
    print(f"  which is {last / first:.0%} of it")
    return last <= first / 2


def main(run: str, features: str) -> bool:
    voice = read_voice(Path(run) / "voice")
    spec = voice.spec.networks["vocoder"]
    if spec.settings["family"] == "hifigan":
        return mel_error_halved(Path(run))
    vocoder = build_network(voice.spec, spec, "vocoder")
    assign_weights({"vocoder": vocoder}, voice.weights)
    return density_holds(vocoder, FeatureStore.open(features))


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
