"""`prepare` from end to end: the streams, the split, the audit and the reports."""

import json
import os
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio import conditioning
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.cli.main import main
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import CorpusError
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import RATE, SPEAKERS, sentence, speak, write_corpus
from tests.corpus.preparing import add, report, run


def test_loud_mains_hum_is_not_taken_for_the_voice(corpus):
    for path in (corpus / "wavs").iterdir():
        audio, _ = soundfile.read(path)
        hum = 0.05 * np.sin(2 * np.pi * 60 * np.arange(len(audio)) / RATE)
        soundfile.write(path, audio + hum, RATE)
    store = run(corpus, overrides={"corpus.denoise": True})
    f0 = np.concatenate([store.read(clip, "f0") for clip in store.all_clips])
    assert f0[f0 > 0].min() > 100
    assert store.speakers[0].pitch_mean == pytest.approx(SPEAKERS["ann"], rel=0.05)


def test_streams_agree_with_each_other_and_with_the_recordings(tmp_path):
    store = FeatureStore.open(run(write_corpus(tmp_path / "corpus", 12, speakers=2)).path)
    assert [speaker.name for speaker in store.speakers] == ["ann", "bob"]
    for clip in store.all_clips:
        audio, durations, f0 = (store.read(clip, name) for name in ("waveform", "durations", "f0"))
        np.testing.assert_allclose(store.read(clip, "mel"), log_mel(audio, store.mel), atol=1e-4)
        assert len(f0) == len(store.read(clip, "energy")) == durations.sum() == clip.frames
        symbols = [store.symbols.symbols[index] for index in clip.symbols]
        assert all(n or store.symbols.is_pause(s) for n, s in zip(durations, symbols, strict=True))
        assert np.median(f0[f0 > 0]) == pytest.approx(
            SPEAKERS[store.speakers[clip.speaker].name], rel=0.12
        )
        assert conditioning.speech_level(conditioning.step_levels(audio, RATE)) == pytest.approx(
            -24, abs=0.1
        )
        assert conditioning.speech_bounds(audio, RATE)[0] / RATE == pytest.approx(0.1, abs=0.03)
    for speaker in store.speakers:
        assert speaker.pitch_mean == pytest.approx(SPEAKERS[speaker.name], rel=0.06)


def test_hiss_in_an_unused_channel_is_not_mixed_in(corpus):
    clean = run(corpus, corpus.parent / "mono")
    for path in (corpus / "wavs").iterdir():
        audio, _ = soundfile.read(path)
        soundfile.write(
            path, np.c_[audio, np.random.default_rng(0).normal(0, 0.02, len(audio))], RATE
        )
    store = run(corpus)
    for one, other in zip(store.all_clips, clean.all_clips, strict=True):
        np.testing.assert_array_equal(store.read(one, "waveform"), clean.read(other, "waveform"))
    assert [row["kind"] for row in report(store)["warnings"]] == ["unused_channel"] * 5


def test_five_clips_are_enough(corpus):
    store = run(corpus)
    assert (len(store.clips("train")), len(store.clips("val"))) == (4, 1)


def test_no_sentence_is_on_both_sides(corpus):
    for index in range(10):
        text = sentence(index % 5).upper() if index < 5 else sentence(index % 5).replace(".", "!")
        add(corpus, f"again{index}", text, speak(sentence(index % 5), seed=50 + index).audio)
    store = run(corpus, overrides={"corpus.validation_share": 0.4})
    train, val = ({clip.text.lower()[:-1] for clip in store.clips(s)} for s in ("train", "val"))
    assert len(val) == 2 and not train & val


def test_the_users_validation_list_is_the_split(corpus):
    (corpus / "val.txt").write_text("clip001\nclip003\n")
    assert [clip.id for clip in run(corpus).clips("val")] == ["clip001", "clip003"]


def test_without_levelling_and_trimming_the_samples_are_the_originals(corpus):
    store = run(corpus, overrides={"corpus.level": False, "corpus.trim": False})
    original = soundfile.read(corpus / "wavs" / "clip000.wav", dtype="float32")[0]
    np.testing.assert_array_equal(store.read(store.all_clips[0], "waveform"), original)


def test_a_nemo_offset_takes_its_part_of_the_file(tmp_path):
    parts = [np.resize(speak(sentence(index)).audio, 2 * RATE) for index in range(3)]
    soundfile.write(tmp_path / "all.wav", np.concatenate(parts), RATE)
    row = {"audio_filepath": "all.wav", "text": sentence(1), "offset": 2, "duration": 2}
    (tmp_path / "manifest.json").write_text(json.dumps(row))
    store = run(tmp_path / "manifest.json", overrides={"corpus.level": False, "corpus.trim": False})
    np.testing.assert_allclose(store.read(store.all_clips[0], "waveform"), parts[1], atol=1e-4)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere, every file name is Unicode.")
def test_a_file_name_need_not_be_unicode(corpus):
    name = os.fsdecode(b"caf\xe9")
    (corpus / "wavs" / "clip000.wav").rename(corpus / f"{name}.wav")
    store = run(corpus, layout="audio")
    assert name in {clip.id for clip in FeatureStore.open(store.path).all_clips}


def test_mandarin_is_aligned_by_its_pinyin(corpus):
    rows = "".join(f"clip00{index}|ni2 hao3, shi4 jie4 hen3 da4.\n" for index in range(5))
    (corpus / "metadata.csv").write_text(rows)
    store = run(corpus, overrides={"text.language": "zh"})
    assert report(store)["kept"] == 5 and "ao3" in store.symbols


def test_audio_without_text_has_every_stream_but_durations(corpus):
    store = run(corpus, layout="audio")
    assert set(store.streams) == {"waveform", "mel", "energy", "f0"}
    with pytest.raises(CorpusError, match="no 'durations' stream"):
        store.read(store.all_clips[0], "durations")


def test_one_pass_names_every_faulty_clip_and_touches_no_original(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", clips=20)
    good = [speak(sentence(index), seed=index).audio for index in range(100, 110)]
    (corpus / "wavs" / "unreadable.wav").write_bytes(b"Not audio at all.")
    cases = {
        "missing": (sentence(100), None),
        "unreadable": (sentence(100), None),
        "silent": (sentence(100), np.zeros(RATE)),
        "too_short": ("Oh.", good[0][RATE : RATE + 200]),
        "too_long": (sentence(100), np.tile(good[0], 18)),
        "short_for_text": (" ".join(map(sentence, range(4))), good[0][: RATE // 2]),
        "duplicate": (sentence(0), soundfile.read(corpus / "wavs" / "clip000.wav")[0]),
        "no_text": ("...", good[1]),
        "text_too_long": ("word " * 2000, good[1]),
        "clipped": (sentence(102), np.clip(12 * good[2], -1, 1)),
        "channels_cancel": (sentence(103), np.column_stack([good[3], -good[3]])),
        "unknown_symbols": (sentence(104) + " 🎉", good[4]),
        "long_pause": (
            f"{sentence(105)} {sentence(106)}",
            np.r_[good[5], np.zeros(3 * RATE), good[6]],
        ),
        "long_for_text": ("The old cat.", np.concatenate(good[7:])),
    }
    for name, (text, audio) in cases.items():
        add(corpus, name, text, audio)
    before = {path: path.read_bytes() for path in corpus.rglob("*.*")}

    found = report(run(corpus))
    expected = [(name, line, name) for line, name in enumerate(cases, 21)]
    assert [(row["id"], row["line"], row["kind"]) for row in found["skipped"]] == expected[:9]
    assert set(expected[9:]) <= {(row["id"], row["line"], row["kind"]) for row in found["warnings"]}
    assert found["kept"] == 25
    assert {path: path.read_bytes() for path in corpus.rglob("*.*")} == before


def test_mismatched_clips_are_left_out_unless_asked_otherwise(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", clips=90)
    add(corpus, "other", sentence(200), speak(sentence(300)).audio)
    add(corpus, "cut", " ".join(sentence(201).split()[:-3]), speak(sentence(201)).audio)
    assert [row["id"] for row in report(run(corpus))["skipped"]] == ["other", "cut"]
    found = report(run(corpus, overrides={"corpus.skip_mismatched": False}))
    assert [row["id"] for row in found["warnings"] if row["kind"] == "mismatched"] == [
        "other",
        "cut",
    ]
    assert found["kept"] == 92

    words, random = " ".join(map(sentence, range(50))).split(), np.random.default_rng(0)
    rows = "".join(f"clip{index:03}|{' '.join(random.choice(words, 4))}\n" for index in range(90))
    (corpus / "metadata.csv").write_text(rows)
    assert "all_mismatched" in {row["kind"] for row in report(run(corpus))["warnings"]}


def test_with_nothing_usable_it_counts_the_reasons_and_withdraws_the_store(corpus):
    store = run(corpus)
    with pytest.raises(CorpusError, match="No clip is usable: 5 too long"):
        run(corpus, overrides={"corpus.max_seconds": 0.5})
    assert not FeatureStore.exists(store.path) and len(report(store)["skipped"]) == 5


def test_another_language_stops_it_and_names_the_flag(corpus):
    german = "Zwölf müde Boxkämpfer jagten gestern Viktor."
    (corpus / "metadata.csv").write_bytes(
        "".join(f"clip00{i}|{german}\n" for i in range(5)).encode()
    )
    with pytest.raises(CorpusError, match="--language"):
        run(corpus)
    assert "ü" in run(corpus, overrides={"text.language": "de"}).symbols


def test_the_page_is_self_contained_and_users_text_stays_text(corpus):
    add(corpus, "<img src=x>", "Gone.")
    add(corpus, "odd", "<script>b</script>", speak("Less than script greater than b.").audio)
    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = text.append
    parser.feed(
        (run(corpus, overrides={"text.mode": "characters"}).path / "report.html").read_text(
            encoding="utf-8"
        )
    )
    assert {"<img src=x>", "<script>b</script>"} <= set(text)
    assert {"svg", "audio"} <= {tag for tag, _ in tags}
    assert all(attributes.get("src", "data:").startswith("data:") for _, attributes in tags)


def test_the_command_prints_statistics_and_never_imports_tensorflow(corpus):
    add(corpus, "é", "It’s a café.", speak("It's a cafe.").audio)
    code = (
        "from tacotron_tf.cli.main import main, sys; main(); assert 'tensorflow' not in sys.modules"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, "prepare", "--input", corpus, "--output", corpus / "features"],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"LC_ALL": "C"},
    )
    assert result.returncode == 0, result.stderr
    assert "Kept 6 clips" in result.stderr and "Mel length" in result.stderr
    assert FeatureStore.open(result.stdout.strip()).all_clips[-1].text == "It’s a café."


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--input", "nowhere"], "'nowhere' does not exist"),
        ([], "--input"),
        (["--input", ".", "--columns", "audio,txt"], "Did you mean 'text'"),
        (["--input", ".", "--encoding", "klingon"], "--encoding"),
        (["--input", ".", "--hparams", "corpus.max_seconds=999"], "corpus.max_seconds"),
    ],
)
def test_a_mistake_in_the_flags_is_named_and_leaves_nothing(flags, message, tmp_path):
    with pytest.raises(SystemExit, match=message):
        main(["prepare", "--output", str(tmp_path / "out"), *flags])
    assert not (tmp_path / "out").exists()


def test_a_model_that_reads_no_text_takes_plain_speaker_folders(corpus, tmp_path):
    for index, path in enumerate(sorted((corpus / "wavs").iterdir())):
        folder = tmp_path / "people" / ("ann", "bob")[index % 2] / f"session{index}"
        folder.mkdir(parents=True)
        path.rename(folder / path.name)
    hparams = load_hparams("speaker_encoder_small")
    store = prepare([tmp_path / "people"], tmp_path / "features", hparams)
    assert [speaker.name for speaker in store.speakers] == ["ann", "bob"]
    assert [clip.speaker for clip in store.all_clips] == [0, 0, 0, 1, 1]
    assert store.streams.keys().isdisjoint({"f0", "durations"})


def test_labels_reach_the_clips(corpus):
    labels = ["sad", "calm", "", "sad", "calm"]
    rows = [f"clip{n:03}|{label}|{sentence(n)}\n" for n, label in enumerate(labels)]
    (corpus / "metadata.csv").write_text("".join(["file|emotion|text\n", *rows]))
    store = FeatureStore.open(run(corpus).path)
    assert [clip.label for clip in store.all_clips] == labels
    assert store.labels == ("calm", "sad")
