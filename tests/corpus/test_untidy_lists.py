"""Lists whose columns, ids or names could mislead."""

import json

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.io.subtitles import Cue, format_cues
from tacotron_tf.errors import CorpusError, SettingsError

TEXTS = [
    "Go on.",
    "The tide went out at last.",
    "Come in, and sit down.",
    "It came back over the flats by night.",
]


@pytest.fixture
def with_column(lay_out):
    def write(cells):
        rows = "".join(f"c{n}|{TEXTS[n % 4]}|{cell}\n" for n, cell in enumerate(cells))
        return lay_out({"metadata.csv": rows} | {f"c{n}.wav": "" for n in range(len(cells))})

    return write


@pytest.mark.parametrize(
    "cells",
    [
        [len(text) for text in TEXTS],
        [len(text.split()) for text in TEXTS] * 5,
        ["1.5", "3", "3", "4.25"] * 2,
        ["0:01", "0:03", "0:03", "0:04"],
        ["2s", "3s", "3s", "2s"],
    ],
)
def test_lengths_are_no_speakers(cells, with_column, read):
    entries, _ = read(with_column(cells))
    assert [(entry.text, entry.speaker) for entry in entries[:4]] == [(t, "voice") for t in TEXTS]


def test_seconds_are_told_from_the_recordings(with_column, read):
    seconds = [4, 2, 3, 2, 4, 3]
    folder = with_column(seconds)
    for n, length in enumerate(seconds):
        soundfile.write(folder / f"c{n}.wav", np.zeros(4000 * length + 900), 4000)
    assert {entry.speaker for entry in read(folder)[0]} == {"voice"}


@pytest.mark.parametrize(
    "cells", [["ok", "ok", "noisy", "ok"], ["door slam", "dog", "car went by"] * 2]
)
def test_remarks_are_asked_about(cells, with_column, read):
    with pytest.raises(CorpusError, match=r"(?s)remarks.*--columns audio,text,skip"):
        read(with_column(cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3", "4"],
        ["0", "1", "1", "2"],
        ["19", "26", "8230", "19"],
        ["Ann Lee", "bob"] * 2,
    ],
)
def test_speakers_stay_speakers(cells, with_column, read):
    assert [entry.speaker for entry in read(with_column(cells))[0]] == cells


@pytest.mark.parametrize("columns", [(), ("audio", "text")])
def test_numbers_find_the_files_that_end_in_them(columns, lay_out, read):
    rows = 'Excerpt Number,Passage\n1,Go on.\n2,"Well, yes."\n10,Stop.\n'
    folder = lay_out({"metadata_3.csv": rows} | {f"AB-{n:02}.wav": "" for n in (1, 2, 10)})
    entries, findings = read(folder, columns=columns)
    assert [(e.id, e.text) for e in entries] == [
        ("AB-01", "Go on."),
        ("AB-02", "Well, yes."),
        ("AB-10", "Stop."),
    ]
    assert not findings.skipped


@pytest.mark.parametrize(
    ("rows", "files", "kind"),
    [
        ("1|Go.\n2|Stop.\n", "A-1 B-1 A-2 B-2", "ambiguous"),
        ("0|Go.\n1|Stop.\n", "A-1 A-2", "missing"),
    ],
)
def test_numbers_that_could_mean_other_files_are_reported(rows, files, kind, lay_out, read):
    entries, findings = read(
        lay_out({"metadata.csv": rows} | {f"{n}.wav": "" for n in files.split()})
    )
    assert (entries, [finding.kind for finding in findings.skipped]) == ([], [kind, kind])


def test_hifi_tts_keeps_its_punctuation(lay_out, read):
    record = {"audio_filepath": "a.flac", "text": "well yes", "text_normalized": "Well, yes!"}
    entries, _ = read(lay_out({"manifest.json": json.dumps(record), "a.flac": ""}))
    assert entries[0].text == "Well, yes!"


def test_each_chapter_of_a_mixed_book_is_a_speaker(lay_out, read):
    ids, book = ["sea_01_f000001", "sea_01_f000002", "sea_02_f000001"], "by_book/mix/sea"
    files = {f"{book}/metadata.csv": "".join(f"{name}|Hi.|Hi.\n" for name in ids)}
    entries, findings = read(lay_out(files | {f"{book}/wavs/{name}.wav": "" for name in ids}))
    assert [entry.speaker for entry in entries] == ["sea_01", "sea_01", "sea_02"]
    assert [finding.kind for finding in findings.warnings] == ["mixed_readers"]


@pytest.mark.parametrize("name", ["audio_00{}", "clip{}.wav", "File {}", "wav/id{}"])
@pytest.mark.parametrize("text", ["|Some words are here.", "|Line", ",Words,Words"])
def test_leading_rows_whose_audio_is_missing_are_no_header(name, text, lay_out, read):
    rows = "".join(f"{name.format(n)}{text}\n" for n in range(5))
    files = {f"{name.format(n).removesuffix('.wav')}.wav": "" for n in (3, 4)}
    entries, findings = read(lay_out({"metadata.csv": rows, **files}))
    assert [entry.line for entry in entries] == [4, 5]
    assert [(each.line, each.kind) for each in findings.skipped] == [
        (n, "missing") for n in (1, 2, 3)
    ]


def test_a_file_in_an_unread_format_is_not_called_missing(lay_out, read):
    files = {"metadata.csv": "a|One.\nb|Two.\nc.ra|Three.\n", "a.wav": "", "b.dss": "", "c.ra": ""}
    _, findings = read(lay_out(files))
    assert [each.kind for each in findings.skipped] == ["unreadable"] * 2
    assert "b.dss is in a format that is not read. Convert it" in findings.skipped[0].reason


def test_a_lone_recordings_speaker_is_not_named_after_its_folder(lay_out, read):
    files = {f"{name}.{suffix}": "Words." for name in ("ann", "part2") for suffix in ("wav", "txt")}
    folder = lay_out(files, "Downloads")

    def speakers(*inputs, **options):
        return {entry.speaker for entry in read(*inputs, **options)[0]}

    assert speakers(folder / "ann.wav") == {"ann"}
    assert (
        speakers(folder / "ann.wav", speaker="Ann Lee")
        == speakers(folder, speaker="Ann Lee")
        == {"Ann Lee"}
    )
    assert len(speakers(folder / "ann.wav", folder / "part2.wav")) == 1
    (folder / "metadata.csv").write_text("file|speaker|text\nann|ann|One.\npart2|bob|Two.\n")
    with pytest.raises(SettingsError, match="names its speakers"):
        read(folder, speaker="ann")


@pytest.mark.parametrize("name", ["talk.srt", "talk.VTT", "talk.en-GB.srt"])
def test_subtitles_beside_a_recording_give_only_what_is_said(name, lay_out, read):
    cues = [Cue(0, 1, "[door slams]"), Cue(1, 2, "ANNA: Good day,"), Cue(2, 3, "- all of you.")]
    folder = lay_out({"talk.wav": "", name: format_cues(cues, name[-3:].lower())})
    for source in (folder, folder / "talk.wav"):
        assert [entry.text for entry in read(source)[0]] == ["Good day, all of you."]
