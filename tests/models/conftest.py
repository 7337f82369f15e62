import pytest

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.models.context import ModelContext
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable


@pytest.fixture(scope="session")
def context():
    speakers = (Speaker("low", 100.0, 12.0), Speaker("high", 220.0, 35.0))
    return ModelContext(MelSettings(), SymbolTable.build(TextSettings()), speakers)
