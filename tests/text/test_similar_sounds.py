import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.text.g2p.similar_sounds import similar_symbols
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable

ENGLISH, GERMAN = TextSettings(), TextSettings("de")
WITHOUT_QUESTIONS = SymbolTable.build(ENGLISH, seen=["."])
LETTERS = SymbolTable.build(GERMAN, seen="abcdefghijklmnopqrstuvwxyzäöü")


def similar(symbol, text, known=WITHOUT_QUESTIONS, known_text=ENGLISH):
    near = similar_symbols(SymbolTable(("_", symbol)), text, known, known_text)
    return " ".join(near.get(symbol, ()))


@pytest.mark.parametrize(
    ("language", "mode", "expected"),
    [
        ("en", "auto", {"?": ".", "!": "."}),
        ("de", "auto", {"w": "V", "z": "T S", "ß": "S", "ä": "EH1", "'": " "}),
        ("cs", "auto", {"š": "SH", "é": "EH1", "ů": "UW1"}),
        ("ru", "auto", {"ж": "ZH", "я": "Y AA1", "б": "B"}),
        ("de", "espeak", {"ˈaɪ": "AY1", "ç": "SH", "pf": "P F", "ˌoː": "OW2", "ˈɑ̃": "AA1"}),
        ("ru", "espeak", {"tʲ": "T", "ɭ": "L"}),
        ("zh", "auto", {"q": "CH", "zh": "JH", "ang2": "AA1 NG", "ou3": "OW1"}),
    ],
)
def test_new_symbols_get_the_nearest_english_sounds(language, mode, expected):
    assert {name: similar(name, TextSettings(language, mode)) for name in expected} == expected


def test_a_voice_of_letters_serves_other_letters_and_phonemes():
    assert [similar(name, TextSettings("ru"), LETTERS, GERMAN) for name in "квиé"] == [*"kwie"]
    assert [similar(name, ENGLISH, LETTERS, GERMAN) for name in ("UW0", "Z", "F")] == [*"usf"]


@given(st.text(min_size=1, max_size=3), st.sampled_from(["characters", "espeak", "pinyin"]))
def test_only_known_symbols_are_given(symbol, mode):
    new = SymbolTable(("_",)).extended([symbol])
    for near in similar_symbols(new, TextSettings("zh", mode), WITHOUT_QUESTIONS, ENGLISH).values():
        assert near and set(near) <= set(WITHOUT_QUESTIONS.symbols)
