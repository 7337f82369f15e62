"""Whether a voice speaks as the speaker whom it is asked for, by name or by a reference alone.

    python benchmarks/speaker_choice.py VOICE ENCODER FEATURES CORPUS [CORPUS ...]
        [--by reference] [--unseen FOLDER] [--sentences FILE] [--output FOLDER]

FEATURES were prepared from the corpora, and say which clips were held out. Half of a speaker's
held-out recordings give their centroid, and the others take turns as references. A sentence is
assigned to the nearest centroid, of the clips as recorded and of the same clips as prepared, which
may have been denoised. Each --unseen folder holds a speaker whom the voice never heard.
--output gets a folder of speech for each speaker, for a recogniser to measure WER.
"""

import argparse
import itertools
import tempfile
from collections import Counter
from pathlib import Path

import librosa
import numpy as np
import soundfile

from tacotron_tf import Voice
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.readers.source import recordings
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.evaluation.similarity import embedder
from tacotron_tf.voice.assembly import read_encoder
from tacotron_tf.voice.reference import read_reference

PITCH = MelSettings(sample_rate=16000)

Files = dict[str, list[Path]]  # By speaker.


def held_out(features: str, corpora: list[str], folder: Path) -> tuple[Files, Files]:
    """As recorded, and as prepared. Those are written to `folder`."""
    store = FeatureStore.open(features)
    clips = {clip.id: clip for clip in store.clips("val")}
    recorded: Files = {}
    prepared: Files = {}
    for number, entry in enumerate(read_corpora(corpora, ReadingOptions(), Findings())):
        if entry.id in clips:
            path = folder / f"{number}.wav"
            soundfile.write(path, store.read(clips[entry.id], "waveform"), store.mel.sample_rate)
            recorded.setdefault(entry.speaker, []).append(Path(entry.audio))
            prepared.setdefault(entry.speaker, []).append(path)
    return recorded, prepared


def median_pitch(path: Path) -> float:
    f0 = track_pitch(librosa.load(path, sr=PITCH.sample_rate)[0], PITCH)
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


def measure(options: argparse.Namespace, scratch: Path) -> None:
    voice, encoder = Voice.load(options.voice), read_encoder(options.encoder)
    embed_mel = embedder(encoder)

    def embed(paths: list[Path]) -> np.ndarray:
        return np.array([embed_mel(read_reference(path, encoder.spec.mel)) for path in paths])

    def centroids(files: Files) -> np.ndarray:
        means = np.array([embed(paths[::2]).mean(axis=0) for paths in files.values()])
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    unseen = {folder.name: recordings(folder) for folder in options.unseen}
    recorded, prepared = (
        files | unseen for files in held_out(options.features, options.corpora, scratch)
    )
    targets = {"recorded": centroids(recorded), "prepared": centroids(prepared)}
    sentences, names = options.sentences.read_text(encoding="utf-8").splitlines(), list(recorded)

    for index, name in enumerate(names):
        references = list(itertools.islice(itertools.cycle(recorded[name][1::2]), len(sentences)))
        spoken = [(options.output or scratch) / name / f"{n:04}.wav" for n in range(len(sentences))]
        for text, reference, path in zip(sentences, references, spoken, strict=True):
            choice = {"speaker": name} if options.by == "name" else {"reference": reference}
            voice.synthesize(text, **choice).save(path)
        made, wanted = (np.array([*map(median_pitch, paths)]) for paths in (spoken, references))
        print(
            f"{name}: median pitch {np.median(made):.0f} Hz, references {np.median(wanted):.0f}; "
            f"{np.sum(abs(made - wanted) <= 0.15 * wanted)} of {len(made)} within 15% of their own"
        )
        embeddings = embed(spoken)
        for kind, centres in targets.items():
            cosines = embeddings @ centres.T
            nearest = dict(Counter(names[each] for each in cosines.argmax(axis=1)))
            print(f"  as {kind}: assigned to {nearest}; cosine {cosines[:, index].mean():.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        measure(arguments(), Path(temporary))
