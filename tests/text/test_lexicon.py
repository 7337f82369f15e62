import pytest

from tacotron_tf import config
from tacotron_tf.errors import TextError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.frontend.lexicon import read_lexicon
from tacotron_tf.text.settings import TextSettings

FILE = """\
;;; CMUdict's style of comment
TOMATO  T AH0 M AA1 T OW2
TOMATO(2)  T AH0 M EY1 T OW2

# and ours
SQL = sequel
Zoë\t{Z OW1}  # one syllable
St. John = sin jin
zero Z IY1 R OW0
"""


def read(text, *lines, **settings):
    return FrontEnd(TextSettings(lexicon=lines, **settings)).transcript(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_entries_win_over_rules_and_the_dictionary(tmp_path, encoding, newline):
    path = tmp_path / "lexicon.txt"
    path.write_text(FILE, encoding, newline=newline)
    sentence = read("Tomato's SQL's Zoe\u0308 0 St. John SQLite", *read_lexicon(path))
    assert [" ".join(word.symbols) for word in sentence.words[:4]] == [
        "T AH0 M AA1 T OW2 Z",
        "S IY1 K W AH0 L Z",
        "Z OW1",
        "Z IY1 R OW0",
    ]
    assert [word.spoken for word in sentence.words[4:6]] == ["sin", "jin"]
    assert sentence.words[6].spoken != "sequel"


def test_it_travels_in_the_settings():
    stored = config.to_dict(TextSettings(lexicon=("gif = jiff",)))
    assert FrontEnd(config.from_dict(TextSettings, stored)).transcript("GIF").spoken == "jiff."


def test_the_later_entry_wins():
    assert read("ok", "ok K EY1", "OK = fine").spoken == "fine."


def test_other_kinds_of_voice():
    assert read("Team", "team = tiem", language="de").words[0].symbols == tuple("tiem")
    symbols = read("姓单的", "单 shan4", language="zh").words[1].symbols
    assert symbols == ("sh", "an4")


def test_faults_are_named(tmp_path):
    path = tmp_path / "lexicon.txt"
    with pytest.raises(TextError, match="Cannot read"):
        read_lexicon(path)
    path.write_text("cat K AE1 T\ndog\n")
    with pytest.raises(TextError, match="line 2"):
        read_lexicon(path)
    path.write_bytes("cat K AE1 T\nsoufflé = soo flay\n".encode("cp1252"))
    assert read_lexicon(path) == ("cat K AE1 T", "soufflé = soo flay")
    path.write_bytes("cat K AE1 T\nкошка = cat\n".encode("cp1251"))
    with pytest.raises(TextError, match="line 2 is not valid UTF-8"):
        read_lexicon(path)
    with pytest.raises(TextError, match="'dog dawg'"):
        read("a", "dog dawg")


def test_a_respelling_is_read_in_any_unicode_form():
    assert read("cv", "CV = my\u00a0cafe\u0301").spoken == "my cafe."


def test_an_entry_in_another_script_is_reported(caplog):
    front_end = FrontEnd(TextSettings(lexicon=("rice = 米",)))
    assert "'rice = 米' is in a script" in caplog.text
    assert next(front_end.sentences("Nice price", strict=True)).spoken == "nice price."
    with pytest.raises(TextError, match="'rice = 米'"):
        list(front_end.sentences("Rice", strict=True))


def test_a_respelling_that_has_no_letters_to_sound_out_is_reported():
    sentence = read("In area", "area = square ²")
    assert (sentence.spoken, sentence.dropped) == ("in square.", ("²",))
