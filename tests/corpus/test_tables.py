"""However a list was saved, it reads as its clean twin, or the message says what settles it."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.corpus.readers.tables import Dialect
from tacotron_tf.errors import CorpusError

CLIPS = [("a", '"Wait, she said'), ("take.1", "It’s a café; come in."), ("my clip", r"Yes \ no.")]
CLEAN = "".join(f"{name}|{text}\n" for name, text in CLIPS)


def spreadsheet(**dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([("file", "text"), *CLIPS])
    return file.getvalue()


def one_column(lines):
    file = io.StringIO()
    csv.writer(file).writerows([line] for line in lines)
    return file.getvalue()


FORMS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf16": CLEAN.encode("utf-16"),
    "utf16_unmarked": CLEAN.encode("utf-16-be"),
    "utf32": CLEAN.encode("utf-32"),
    "windows_1252": CLEAN.encode("cp1252"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n") + "\r\n\r\n",
    "cr": CLEAN.replace("\n", "\r"),
    "blank_rows": "\n" + CLEAN.replace("\n", "\n  \n|\n"),
    "title": "My voice, take two\n\n" + CLEAN,
    "header": "id|text\n" + CLEAN,
    "title_and_header": "Recorded|2024\nFile name|Transcript\n" + CLEAN + "File name|Transcript\n",
    "comments": "# name|what is said\n" + CLEAN + "# end\n",
    "spaces": CLEAN.replace("|", " | ").replace("\n", " \n"),
    "trailing_pipe": CLEAN.replace("\n", "|\n"),
    "extensions": CLEAN.replace("|", ".wav|"),
    "backslashes": "".join(f"wavs\\{name}.WAV|{text}\n" for name, text in CLIPS),
    "other_machine": "".join(f"C:\\Users\\x\\{name}.wav|{text}\n" for name, text in CLIPS),
    "semicolons": CLEAN.replace("|", ";"),
    "commas": CLEAN.replace("|", ","),
    "tabs": CLEAN.replace("|", "\t"),
    "text_first": "".join(f"{text}|{name}\n" for name, text in CLIPS),
    "excel": spreadsheet(),
    "excel_semicolons": "sep=;\n" + spreadsheet(delimiter=";"),
    "excel_unicode_text": spreadsheet(delimiter="\t").encode("utf-16"),
    "all_quoted_pipes": spreadsheet(delimiter="|", quoting=csv.QUOTE_ALL),
    "wrapped_cell": spreadsheet(quoting=csv.QUOTE_ALL).replace("; come", ";\ncome"),
    "wrapped_cell_with_quote": spreadsheet().replace("she said", "she\nsaid"),
    "pipes_from_a_csv_writer": spreadsheet(delimiter="|"),
    "one_column": one_column(CLEAN.splitlines()),
    "one_column_wrapped": one_column(CLEAN.splitlines()).replace("she said", "she\nsaid"),
    "wrapped_between_pipes": CLEAN.replace("It’s a café; come in.", '"It’s a café;\ncome in."'),
}


@pytest.fixture
def corpus(lay_out):
    names = ["a", "b", "c", "take.1", "my clip"]
    return lambda text: lay_out({"metadata.csv": text} | {f"wavs/{n}.wav": "" for n in names})


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_its_clean_twin(form, corpus, read):
    entries, findings = read(corpus(FORMS[form]))
    assert [(entry.id, entry.text) for entry in entries] == CLIPS
    assert not findings.skipped
    assert [finding.kind for finding in findings.warnings] == ["encoding"] * (
        form == "windows_1252"
    )


def test_every_bad_row_is_named_in_one_pass(corpus, read):
    text = (
        f"gone|First.\na|Hi.\n\nb|this|or|that\nstray words\nc|Bye.\n|No name.\nb|{'x' * 30_000}\n"
    )
    entries, findings = read(corpus(text))
    assert [entry.line for entry in entries] == [2, 6]
    found = sorted((finding.line, finding.kind) for finding in findings.skipped)
    assert found == [(1, "missing"), *((line, "bad_row") for line in (4, 5, 7, 8))]


def test_a_transcript_is_never_cut_at_a_pipe_silently(corpus, read):
    _, findings = read(corpus("a|One.|One.\nb|Two.|Two.\nc|left half|or the rest of it\n"))
    assert [(finding.id, finding.kind) for finding in findings.warnings] == [("c", "texts_differ")]


def test_only_some_rows_need_a_normalised_column(corpus, read):
    entries, _ = read(
        corpus("a|Hello.\nb|Hi.\nc|In 1984 we met.|In nineteen eighty-four we met.\n")
    )
    assert entries[2].text == "In nineteen eighty-four we met."


@pytest.mark.parametrize(
    ("row", "text", "speaker"),
    [
        ("a|Dr. No|Doctor No", "Doctor No", "voice"),
        ("a|ann|Hello.", "Hello.", "ann"),
        ("a|Hello.|7", "Hello.", "7"),
        ("a,Well, yes, I do.", "Well, yes, I do.", "voice"),
        ("a,ann,Well, I do.\nb,ann,No.", "Well, I do.", "ann"),
        ("a|2.51|Hello.", "Hello.", "voice"),
    ],
)
def test_the_middle_column_is_told_by_its_values(row, text, speaker, corpus, read):
    entry = read(corpus(row))[0][0]
    assert (entry.text, entry.speaker) == (text, speaker)


def test_ambiguous_columns_name_the_flag_that_settles_them(corpus, read):
    folder = corpus("a|Good morning to you.|Guten Morgen.\nb|See you soon!|Bis bald!\n")
    with pytest.raises(CorpusError, match="--columns"):
        read(folder)
    assert read(folder, columns=("audio", "skip", "text"))[0][1].text == "Bis bald!"


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        ("Привет всем.", "cp1251", "en"),
        ("Dzień dobry.", "cp1250", "pl"),
        ("你好吗", "gb18030", "zh"),
    ],
)
def test_other_encodings_name_the_line_and_the_flag(text, encoding, language, corpus, read):
    folder = corpus(f"a|Hi.\nb|{text}\n".encode(encoding))
    with pytest.raises(CorpusError, match=r"line 2 .*--encoding"):
        read(folder, language=language)
    assert read(folder, encoding=encoding)[0][1].text == text


def test_damaged_utf8_is_not_taken_for_windows_1252(corpus, read):
    with pytest.raises(CorpusError, match="line 2"):
        read(corpus("a|café\n".encode() + b"b|caf\xe9\n"))


CELL = st.text('ab ,;"\\', min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(CELL, min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_cells_round_trip_through_pythons_csv_writer(cells, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="").writerow(cells)
    assert Dialect(separator, quoted=True).split(file.getvalue()) == cells


def test_any_file_is_read_or_refused_with_a_message(corpus, read):
    pieces = st.sampled_from(
        [*(s.encode() for s in 'ab|,;\t"\n\r #\\/.é'), b"text", b"\xff", b"\0"]
    )

    @given(st.lists(pieces, max_size=40).map(b"".join))
    def check(content):
        try:
            entries, _ = read(corpus(content))
        except CorpusError as error:
            assert "metadata.csv" in str(error)
        else:
            assert all(entry.id in ("a", "b") for entry in entries)

    check()


@pytest.mark.parametrize("text", ["a\nb\n", "file,speaker\na,ann\nb,bob\n"])
def test_a_list_that_lost_its_text_column_is_refused(text, corpus, read):
    with pytest.raises(CorpusError, match="--columns"):
        read(corpus(text))


@pytest.mark.parametrize("name", ["ann", "Ａｎｎ"])
def test_two_spellings_of_a_speaker_are_pointed_out(name, corpus, read):
    _, findings = read(corpus(f"file,speaker,text\na,Ann,Hi.\nb,{name},No.\n"))
    assert [(finding.line, finding.kind) for finding in findings.warnings] == [
        (3, "speaker_spelling")
    ]
