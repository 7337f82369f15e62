"""What the tests of `prepare` and of its store share."""

import json

import soundfile

from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import RATE


def run(corpus, output=None, overrides=None, **options):
    hparams = load_hparams(overrides={"corpus.denoise": False} | (overrides or {}))
    return prepare(
        [corpus], output or corpus.parent / "features", hparams, ReadingOptions(**options)
    )


def report(store):
    return json.loads((store.path / "report.json").read_text(encoding="utf-8"))


def add(corpus, name, text, audio=None):
    if audio is not None:
        soundfile.write(corpus / "wavs" / f"{name}.wav", audio, RATE)
    with (corpus / "metadata.csv").open("a", encoding="utf-8") as file:
        file.write(f"{name}|{text}\n")
