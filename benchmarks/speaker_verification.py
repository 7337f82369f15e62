"""A speaker encoder's equal error rate over all pairs of some recordings.

    python benchmarks/speaker_verification.py SPEAKERS ENCODER [ENCODER ...]

SPEAKERS has a folder for each speaker, none of whom the encoders have heard. For comparison, it
also scores each clip's standardised log-mel means and deviations, which need no training.
"""

import argparse
import functools
from pathlib import Path

import numpy as np

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.readers.source import recordings
from tacotron_tf.evaluation.similarity import embedder
from tacotron_tf.tasks.speakers.encoder import equal_error_rate
from tacotron_tf.voice.assembly import read_encoder
from tacotron_tf.voice.reference import read_reference


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("speakers", type=Path)
    parser.add_argument("encoders", nargs="+")
    arguments = parser.parse_args()

    files = recordings(arguments.speakers)
    names = [file.relative_to(arguments.speakers).parts[0] for file in files]
    print(f"{len(files)} clips of {len(set(names))} speakers")

    @functools.cache
    def mels(settings: MelSettings) -> list[np.ndarray]:
        return [read_reference(file, settings) for file in files]

    encoders = {path: read_encoder(path) for path in arguments.encoders}
    clips = mels(encoders[arguments.encoders[0]].spec.mel)
    plain = np.array([[*mel.mean(axis=0), *mel.std(axis=0)] for mel in clips])
    plain = (plain - plain.mean(axis=0)) / plain.std(axis=0)
    plain /= np.linalg.norm(plain, axis=1, keepdims=True)
    print(f"{equal_error_rate(plain, names):7.2%}  log-mel statistics")
    for path, encoder in encoders.items():
        embeddings = np.array(list(map(embedder(encoder), mels(encoder.spec.mel))))
        print(f"{equal_error_rate(embeddings, names):7.2%}  {path}")


if __name__ == "__main__":
    main()
