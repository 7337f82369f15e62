import pytest
import soundfile

from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import RATE, sentence, speak


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """No transcripts: six speakers with three clips each, and one with a single clip."""
    root = tmp_path_factory.mktemp("speakers")
    for person, pitch in enumerate([90, 115, 145, 180, 225, 280, 130]):
        (root / f"p{person}").mkdir()
        for clip in range(3 if person < 6 else 1):
            audio = speak(sentence(3 * person + clip), pitch, seed=clip).audio
            soundfile.write(root / f"p{person}" / f"{clip}.wav", audio, RATE)
    return root


@pytest.fixture(scope="session")
def store(folders, tmp_path_factory):
    hparams = load_hparams("speaker_encoder_small")
    return prepare([folders], tmp_path_factory.mktemp("features"), hparams, workers=1)
