import pytest

from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.settings import ReadingOptions
from tests.corpora import write_corpus


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "corpus", clips=5)


@pytest.fixture
def lay_out(tmp_path):
    """Writes {path: text or bytes} under a folder named `voice`. Layouts never open the audio."""

    def write(files, folder="voice"):
        for name, content in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / folder

    return write


@pytest.fixture
def read():
    """Returns the entries and findings of the inputs."""

    def read_inputs(*inputs, **options):
        findings = Findings()
        return read_corpora(inputs, ReadingOptions(**options), findings), findings

    return read_inputs
