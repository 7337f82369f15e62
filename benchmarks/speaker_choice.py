"""Whether a voice speaks as the speaker whom it is asked for, by name or by a reference alone.

    python benchmarks/speaker_choice.py VOICE ENCODER FEATURES CORPUS [CORPUS ...]
        [--by reference] [--unseen FOLDER] [--sentences FILE] [--output FOLDER]

FEATURES were prepared from the corpora, and say which clips were held out. Half of a speaker's
held-out recordings give their centroid, and the others take turns as references. A sentence is
assigned to the nearest centroid. Each --unseen folder holds a speaker whom the voice never heard.
--output gets a folder of speech for each speaker, for a recogniser to count word errors.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np

from tacotron_tf import Voice
from tacotron_tf.audio.files import read_audio
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.layouts.options import ReadingOptions
from tacotron_tf.corpus.layouts.registry import read_corpora
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import AudioError
from tacotron_tf.voice.reference import read_reference
from tacotron_tf.workflows.embed import embedder, recordings
from tacotron_tf.workflows.train_encoder import read_encoder

PITCH = MelSettings(sample_rate=16000)


def held_out(features: str, corpora: list[str]) -> dict[str, list[Path]]:
    ids = {clip.id for clip in FeatureStore.open(features).clips("val")}
    files: dict[str, list[Path]] = {}
    for entry in read_corpora(corpora, ReadingOptions(), Findings()):
        if entry.id in ids:
            files.setdefault(entry.speaker, []).append(Path(entry.audio))
    return files


def median_pitch(path: Path) -> float:
    f0 = track_pitch(read_audio(path, PITCH.sample_rate), PITCH)
    return float(np.median(f0[f0 > 0])) if f0.any() else 0.0


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("voice", "encoder", "features"):
        parser.add_argument(name)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--by", choices=["name", "reference"], default="name")
    parser.add_argument("--unseen", type=Path, action="append", default=[])
    parser.add_argument("--sentences", type=Path, default=Path(__file__).parent / "sentences.txt")
    parser.add_argument("--output", type=Path)
    return parser.parse_args()


def measure(options: argparse.Namespace, output: Path) -> None:
    voice, encoder = Voice.load(options.voice), read_encoder(options.encoder)
    embed_mel = embedder(encoder)

    def embed(path: Path) -> np.ndarray:
        return embed_mel(read_reference(path, encoder.spec.mel))

    real = held_out(options.features, options.corpora)
    real |= {folder.name: recordings(folder) for folder in options.unseen}
    names = list(real)
    centroids = np.array([np.mean([*map(embed, real[name][::2])], axis=0) for name in names])
    centroids /= np.linalg.norm(centroids, axis=1, keepdims=True)
    sentences = options.sentences.read_text(encoding="utf-8").splitlines()

    for index, name in enumerate(names):
        references = real[name][1::2]
        cosines, pitches = [], []
        for number, (text, reference) in enumerate(zip(sentences, itertools.cycle(references)), 1):
            choice = {"speaker": name} if options.by == "name" else {"reference": reference}
            voice.synthesize(text, **choice).save(path := output / name / f"{number:04}.wav")
            pitches.append((median_pitch(path), median_pitch(reference)))
            try:
                cosines.append(centroids @ embed(path))
            except AudioError:  # Silence belongs to nobody.
                cosines.append(np.zeros(len(names)))
        nearest = [names[row.argmax()] if row.any() else "nobody" for row in cosines]
        made, wanted = np.array(pitches).T
        genuine = np.mean([centroids[index] @ embed(path) for path in references])
        print(
            f"{name}: assigned to { ({each: nearest.count(each) for each in set(nearest)}) }; "
            f"cosine {np.mean(cosines, axis=0)[index]:.2f} (recordings {genuine:.2f}); "
            f"median pitch {np.median(made):.0f} Hz (references {np.median(wanted):.0f}), "
            f"within 15% of its own reference in {np.mean(abs(made / wanted - 1) <= 0.15):.0%}"
        )


if __name__ == "__main__":
    given = arguments()
    with tempfile.TemporaryDirectory() as scratch:
        measure(given, given.output or Path(scratch))
