import dataclasses
import string

import pytest

from tacotron_tf.errors import TextError
from tacotron_tf.evaluation.prompts import SENTENCES
from tacotron_tf.formats import voice_folder as storage
from tacotron_tf.formats.voice_spec import encode_spec
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

VOICES = {
    "bundled": ("en", ""),
    "greta": ("de", string.ascii_lowercase + "äöüß"),
    "daan": ("nl", string.ascii_lowercase + "éë"),
    "ivan": ("ru", "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"),
}


@pytest.fixture
def read(tmp_path, monkeypatch, caplog):
    """Gives the warnings of one of these ready voices."""
    bundled = storage.ready_voices()["bundled"]
    for name, (language, letters) in VOICES.items():
        text = TextSettings(language)
        spec = dataclasses.replace(bundled, text=text, symbols=SymbolTable.build(text, letters))
        (tmp_path / name).mkdir()
        (tmp_path / name / "voice.json").write_bytes(encode_spec(spec, weights="none.npz"))
    monkeypatch.setattr(storage, "PRETRAINED", tmp_path)
    monkeypatch.setattr("tacotron_tf.text.languages.identify.PRETRAINED", tmp_path)

    def warnings(voice, text, strict=False):
        spec = storage.ready_voices()[voice]
        list(FrontEnd(spec.text, spec.symbols).sentences(text, strict=strict))
        return caplog.text

    return warnings


@pytest.mark.parametrize(
    ("voice", "text", "other"),
    [
        ("bundled", "Guten Morgen, wie geht es dir? Das ist nicht so.", "greta"),
        ("bundled", "Het is vandaag mooi weer.", "daan"),
        ("greta", "Hoe gaat het met je?", "daan"),
        ("daan", "Where is the station?", "bundled"),
        ("bundled", "He said привет.", "ivan (ru)"),
        ("greta", "Er sagte привет.", "ivan (ru)"),
    ],
)
def test_a_warning_names_the_voice_that_reads_the_text(read, voice, text, other):
    assert read(voice, text).count(f"Try --voice {other}.") == 1


def test_an_error_names_it_too(read):
    with pytest.raises(TextError, match=r"nothing to say.*--voice ivan \(ru\)\.$"):
        read("bundled", "Добрый день")
    with pytest.raises(TextError, match=r"--voice ivan"):
        read("bundled", "Say да", strict=True)
    with pytest.raises(TextError, match=r"bundled \(en\) or daan \(nl\) or greta \(de\)"):
        read("ivan", "Amsterdam")
    with pytest.raises(TextError, match="Use words in its language"):
        read("bundled", "καλημέρα")


@pytest.mark.parametrize(
    ("voice", "text"),
    [
        ("bundled", "Mies van der Rohe read Der Spiegel in the den."),
        ("bundled", "Die, die, die!"),
        ("greta", "Sie wohnt in Tromsø."),
        ("greta", "Sie hört gern The Who."),
        ("ivan", "Це її книга."),
    ],
)
def test_names_and_stray_letters_get_no_such_advice(read, voice, text):
    assert "--voice" not in read(voice, text)


@pytest.mark.parametrize("voice", ["bundled", "greta", "daan"])
def test_nor_does_any_sentence_of_its_own_language(read, voice):
    for line in SENTENCES[VOICES[voice][0]].read_text("utf-8").splitlines():
        assert not read(voice, line)
