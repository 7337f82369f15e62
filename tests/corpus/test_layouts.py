"""Every layout must give the clips and text of its clean twin."""

import json
import logging

import pytest

from tacotron_tf.errors import CorpusError, SettingsError

TEXTS = ['"Wait," she said.', "It’s a café; come in.", "Doctor No paid five dollars."]
RAW = [*TEXTS[:2], "Dr. No paid $5."]
IDS, SPEAKERS, ONE = ["a", "b", "c"], ["ann", "bob", "ann"], ["voice"] * 3


def rows(template):
    return "".join(
        template.format(
            id=name,
            text=text,
            raw=raw,
            who=who,
            number=len(who) - 3 + (who == "bob"),
            csv=text.replace('"', '""'),
        )
        + "\n"
        for name, text, raw, who in zip(IDS, TEXTS, RAW, SPEAKERS, strict=True)
    )


def each(path, content=""):
    return dict(zip(rows(path).splitlines(), rows(content).splitlines(), strict=True))


WAVS = each("wavs/{id}.wav")
NEMO = "\n".join(
    json.dumps(
        {
            "audio_filepath": f"/gone/{n}.wav",
            "text": r,
            "normalized_text": t,
            "speaker": s,
            "duration": 1.5,
        }
    )
    for n, t, r, s in zip(IDS, TEXTS, RAW, SPEAKERS, strict=True)
)
LAYOUTS = {
    "lj2": (WAVS | {"metadata.csv": rows("{id}|{text}")}, ONE),
    "lj3": (WAVS | {"metadata.csv": rows("{id}|{raw}|{text}"), "README": "a is a clip"}, ONE),
    "nvidia": (WAVS | {"filelists/ljs_train.txt": rows("DUMMY/{id}.wav|{text}")}, ONE),
    "nvidia_speakers": (
        WAVS | {"list.txt": rows("wavs/{id}.wav|{text}|{number}")},
        ["0", "1", "0"],
    ),
    "nvidia_pitch": (
        WAVS | {"list.txt": rows("wavs/{id}.wav|pitch/{id}.pt|{text}|{who}")},
        SPEAKERS,
    ),
    "nvidia_mels": (
        WAVS | {"list.txt": rows("mels/{id}.pt|durations/{id}.pt|pitch/{id}.pt|{text}")},
        ONE,
    ),
    "piper": (each("wav/{id}.wav") | {"metadata.csv": rows("{id}.wav|{text}")}, ONE),
    "piper_speakers": (
        each("wav/{id}.wav") | {"metadata.csv": rows("{id}|{who}|{text}")},
        SPEAKERS,
    ),
    "sidecar": (each("{id}.flac") | each("{id}.txt", "{text}") | {"README.txt": "Hi."}, ONE),
    "sidecar_lab": (WAVS | each("wavs/{id}.lab", "{text}"), ONE),
    "sidecar_apart": (WAVS | each("text/{id}.txt", "{text}"), ONE),
    "vctk": (each("wav48/{who}/{id}.wav") | each("txt/{who}/{id}.txt", "{text}"), SPEAKERS),
    "vctk_0.92": (
        each("wav48_silence_trimmed/{who}/{id}_mic1.flac")
        | each("wav48_silence_trimmed/{who}/{id}_mic2.flac")
        | each("txt/{who}/{id}.txt", "{text}"),
        SPEAKERS,
    ),
    "mailabs": (
        each("by_book/female/{who}/{id}book/wavs/{id}.wav")
        | each("by_book/female/{who}/{id}book/metadata.csv", "{id}|{raw}|{text}"),
        SPEAKERS,
    ),
    "common_voice": (
        each("clips/{id}.mp3")
        | {
            "validated.tsv": "client_id\tpath\tsentence_id\tsentence\tup_votes\tage\n"
            + rows("{who}\t{id}.mp3\t9f\t{text}\t2\t"),
            "invalidated.tsv": "client_id\tpath\tsentence\nann\ta.mp3\tWrong.\n",
        },
        SPEAKERS,
    ),
    "nemo": (WAVS | {"manifest.json": NEMO}, SPEAKERS),
    "blizzard": (
        each("Book/wav/{id}.wav")
        | {"Book/sentence_index.txt": "# Columns\n" + rows("{id}\t0.1\t2.0\t100\tx\t{text}\tx\tx")},
        ONE,
    ),
    "csv": (
        WAVS | {"clips.csv": "Notes,Text,File name,Speaker\n" + rows(',"{csv}",{id},{who}')},
        SPEAKERS,
    ),
    "tsv": (WAVS | {"clips.tsv": "id\tpath\ttranscript\n" + rows("7\twavs/{id}.wav\t{text}")}, ONE),
    "kaldi": (WAVS | {"text.txt": rows("{id} {text}")}, ONE),
    "folders": (
        each("{who}/{id}/wavs/{id}.wav") | each("{who}/{id}/metadata.csv", "{id}|{text}"),
        IDS,
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_clean_twin(name, lay_out, read):
    files, speakers = LAYOUTS[name]
    entries, findings = read(lay_out(files))
    found = sorted((entry.id, entry.text, entry.speaker) for entry in entries)
    assert found == list(zip(IDS, TEXTS, speakers, strict=True))
    assert not findings.skipped and not findings.warnings
    assert not any("mic2" in entry.audio for entry in entries)


@pytest.mark.parametrize(
    "files",
    [
        each("dev/19/5/19_5_{id}.wav")
        | each("dev/19/5/19_5_{id}.normalized.txt", "{text}")
        | each("dev/19/5/19_5_{id}.original.txt", "{raw}"),
        each("19/5/19_5_{id}.wav") | {"19/5/19_5.trans.tsv": rows("19_5_{id}\t{raw}\t{text}")},
        each("19/5/19-5-{id}.flac") | {"19/5/19-5.trans.txt": rows("19-5-{id} {text}")},
    ],
    ids=["libritts", "libritts_tsv", "librispeech"],
)
def test_libri_corpora_name_the_speaker_in_the_id(files, lay_out, read):
    entries, _ = read(lay_out(files))
    assert [(e.id[-1], e.text, e.speaker) for e in entries] == list(
        zip(IDS, TEXTS, ["19"] * 3, strict=True)
    )


def test_bznsyp_gives_its_pinyin_with_the_punctuation_of_its_hanzi(lay_out, read):
    labels = (
        "000001\t你好#3，小孩儿#1来了#4。\r\n\tni2 hao3 xiao3 hair2 lai2 le5\r\n"
        "000002\t女儿#1呢#4？\r\n\tnv3 er2 ne5\r\n"
    )
    files = {
        "ProsodyLabeling/000001-010000.txt": labels,
        "Wave/000001.wav": "",
        "Wave/000002.wav": "",
    }
    entries, _ = read(lay_out(files), language="zh")
    assert [e.text for e in entries] == ["ni2 hao3, xiao3 hair2 lai2 le5.", "nv3 er2 ne5?"]
    with pytest.raises(CorpusError, match="--language zh"):
        read(lay_out(files))


def test_blizzard_keeps_books_apart_and_drops_doubtful_rows(lay_out, read):
    row = "{}\t0\t1\t{}\tx\t{}\tx\tx\n".format
    files = {
        "One/sentence_index.txt": row("c1", 100, "One.") + row("c2", 60.5, "Unsure."),
        "Two/sentence_index.txt": row("c1", 100, "Two.") + row("c2", 100, "Lost."),
    }
    entries, findings = read(
        lay_out(files | dict.fromkeys(["One/wav/c1.wav", "One/wav/c2.wav", "Two/wav/c1.wav"], ""))
    )
    assert [(e.id, e.text) for e in entries] == [("One/wav/c1", "One."), ("Two/wav/c1", "Two.")]
    assert [finding.kind for finding in findings.skipped] == ["low_confidence", "missing"]


def test_nemo_offsets_are_spans_and_bad_lines_are_named(lay_out, read):
    good = '{"audio_filepath": "a.wav", "text": "Hi.", "offset": %s, "duration": 2}\n'
    manifest = good % 0 + good % 3.5 + good % -1 + "[1]\n{oops\n"
    entries, findings = read(lay_out({"a.wav": "", "m.jsonl": manifest}))
    assert [(e.id, e.span) for e in entries] == [("a", (0, 2)), ("a@3.5", (3.5, 2))]
    assert [finding.line for finding in findings.skipped] == [3, 4, 5]


def test_a_null_in_a_manifest_is_no_label_or_speaker(lay_out, read):
    row = '{"audio_filepath": "a.wav", "text": "Hi.", "speaker": null, "emotion": null}'
    (entry,), _ = read(lay_out({"a.wav": "", "m.jsonl": row}))
    assert (entry.speaker, entry.label) == ("voice", "")


def test_sidecars_without_a_partner_are_reported(lay_out, read):
    entries, findings = read(
        lay_out({"a.wav": "", "a.txt": "Two\nlines.", "b.wav": "", "c.txt": "Hi."})
    )
    assert [(entry.id, entry.text) for entry in entries] == [("a", "Two lines.")]
    assert {(f.id, f.kind) for f in findings.skipped} == {("b", "no_text"), ("c", "missing")}


def test_inputs_join_with_a_speaker_each_and_distinct_ids(lay_out, read):
    folders = [lay_out({"001.wav": "", "001.txt": name}, name) for name in ("ann", "bob")]
    entries, _ = read(*folders)
    assert [(e.id, e.speaker) for e in entries] == [("ann/001", "ann"), ("bob/001", "bob")]


def test_a_missing_file_is_never_taken_from_another_speakers_folder(lay_out, read):
    files = {"ann/1.wav": "", "bob/2.wav": "", "list.txt": "ann/1|One.\nbob/1|Other.\nbob/2|Two."}
    entries, findings = read(lay_out(files))
    assert [entry.text for entry in entries] == ["One.", "Two."]
    assert [(finding.line, finding.kind) for finding in findings.skipped] == [(2, "missing")]


def test_a_name_that_fits_two_files_is_not_guessed(lay_out, read):
    files = {"x/1.wav": "", "y/1.wav": "", "x/2.wav": "", "metadata.csv": "1|One.\n2|Two."}
    _, findings = read(lay_out(files))
    assert [(finding.id, finding.kind) for finding in findings.skipped] == [("1", "ambiguous")]


@pytest.mark.parametrize("listed", ["b\n", "wavs/b.wav\r\n", "b|It’s a café; come in.\n"])
def test_a_validation_list_may_lie_anywhere_and_hold_names_or_rows(listed, lay_out, read):
    held = lay_out({"mine.txt": listed}, "elsewhere") / "mine.txt"
    entries, _ = read(lay_out(LAYOUTS["lj2"][0]), validation=held)
    assert [(e.text, e.held_out) for e in entries] == list(
        zip(TEXTS, [False, True, False], strict=True)
    )


def test_train_and_val_lists_are_honoured_in_a_folder_or_as_inputs(lay_out, read):
    a, b, c = rows("wavs/{id}.wav|{text}").splitlines()
    folder = lay_out(WAVS | {"x_train.txt": a, "x_val.txt": b, "x_test.txt": c})
    for inputs in ([folder], [folder / "x_train.txt", folder / "x_val.txt"]):
        assert [(e.id, e.held_out) for e in read(*inputs)[0]] == [("a", False), ("b", True)]


def test_it_says_how_the_first_row_was_read(lay_out, read, caplog):
    caplog.set_level(logging.INFO)
    read(lay_out(LAYOUTS["piper_speakers"][0]))
    assert "audio='a', speaker='ann', text=" in caplog.text


def test_the_layout_flag_overrides_what_is_recognised(lay_out, read):
    folder = lay_out(LAYOUTS["lj2"][0] | each("wavs/{id}.txt", "Beside."))
    assert {entry.text for entry in read(folder, layout="sidecar")[0]} == {"Beside."}
    assert {entry.text for entry in read(folder, layout="audio")[0]} == {None}
    with pytest.raises(SettingsError, match="Did you mean 'vctk'"):
        read(folder, layout="vtck")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.md": ""}, "no audio files"),
        (WAVS, "--draft"),
        (WAVS | {"one.txt": rows("{id}|{text}"), "two.txt": rows("{id}|{raw}")}, "several lists"),
    ],
)
def test_a_folder_that_is_no_corpus_gets_a_remedy(files, message, lay_out, read):
    with pytest.raises(CorpusError, match=message):
        read(lay_out(files))
