"""What the corpus report says of faulty sound, doubtful text and too little speech."""

import json
import re
from html import unescape

import numpy as np
import pytest

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.audit import checks
from tacotron_tf.corpus.audit import page as report_page
from tacotron_tf.corpus.audit.verdict import ENGLISH_EXAMPLES, judge_corpus
from tacotron_tf.corpus.entries import Entry, Findings, Fit, PendingClip
from tacotron_tf.corpus.settings import CorpusSettings, FeatureSettings
from tacotron_tf.corpus.workspace import Preparation, Workspace
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import ARPABET
from tests.audio.faults import PLANTED, add_hiss
from tests.corpora import RATE, sentence, speak, write_corpus
from tests.corpus.preparing import add, report, run


def page(store):
    return unescape((store.path / "report.html").read_text("utf-8"))


def kinds(found, name):
    return {row["kind"] for row in found["skipped"] + found["warnings"] if row["id"] == name}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    corpus = write_corpus(tmp_path_factory.mktemp("faulty") / "corpus", clips=60)
    for index, (kind, plant) in enumerate(PLANTED.items(), start=100):
        add(corpus, kind, sentence(index), plant(speak(sentence(index)).audio, RATE))
    add(corpus, "other", "My 12 judges chose cheese.", speak(sentence(300)).audio)
    return run(corpus)


def test_each_fault_of_the_sound_is_named_and_the_text_is_not_blamed(faulty):
    found = report(faulty)
    assert {kind: kinds(found, kind) for kind in PLANTED} == {kind: {kind} for kind in PLANTED}
    assert "noisy" in {row["kind"] for row in found["skipped"]}
    assert found["quality"]["noisy"]["snr_db"] < 10 < 40 < found["quality"]["clip000"]["snr_db"]


def test_a_doubtful_transcript_is_shown_as_it_was_read_with_the_way_to_keep_it(faulty):
    (row,) = (row for row in report(faulty)["skipped"] if row["id"] == "other")
    assert "may not match" in row["reason"] and "my twelve judges chose cheese" in row["reason"]
    section = page(faulty).partition("<h3>A transcript that may not match")[2].partition("<h")[0]
    assert "corpus.skip_mismatched=false" in section and "My 12 judges" in section


def test_a_kept_clip_is_shown_as_it_was_read_too(corpus):
    add(corpus, "number", "My 12 cats.", speak("My twelve cats.").audio)
    worst = page(run(corpus)).partition("<h2>Worst matches")[2]
    assert worst.count("was read as") == 1 and "my twelve cats" in worst


def test_every_flagged_clip_has_its_files_name_and_a_player(faulty):
    for name in (*PLANTED, "other"):
        rows = re.findall(rf">{name}\.wav</b>.*", page(faulty))
        assert rows and all('<audio controls src="data:audio/flac' in row for row in rows)
        assert all(f'aria-label="{name}.wav"' in row for row in rows)


def test_a_long_list_plays_its_later_clips_from_their_files(corpus, monkeypatch):
    monkeypatch.setattr(report_page, "_EMBEDDED_SECONDS", 1)
    players, path = report_page.Players(), corpus / "wavs" / "clip000.wav"
    assert 'src="data:' in players.of(path, None, "")
    assert f'src="{path.as_uri()}#t=1,1.5"' in players.of(path, (1, 0.5), "")
    assert players.of(corpus / "metadata.csv", None, "") == ""


def test_hiss_in_every_clip_is_the_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "_DEVIATIONS_LIMIT", 2)  # So that some clips align badly.
    corpus = write_corpus(tmp_path / "corpus", clips=0)
    for index in range(30):
        add(
            corpus, index, sentence(index), add_hiss(speak(sentence(index), seed=index).audio, RATE)
        )
    found = report(run(corpus))
    assert found["verdict"]["headline"] == "Do not train yet: 30 of 30 clips have background noise."
    assert {row["kind"] for row in found["skipped"]} == {"noisy"}
    assert [row["kind"] for row in found["warnings"]] == ["noisy"] * 30
    assert "If you cannot record again" in found["verdict"]["steps"][0]


def test_the_noisiest_clips_come_first(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", clips=0)
    for index in range(7):
        audio = speak(sentence(index)).audio
        hiss = np.random.default_rng(index).normal(0, 0.012 * 1.3**index, len(audio))
        add(corpus, f"take{index}", sentence(index), audio + hiss)
    shown = page(run(corpus)).partition("<h3>Background noise")[2].partition("<details>")[0]
    assert re.findall(r">take(\d)\.wav<", shown) == list("65432")


@pytest.fixture(scope="module")
def sixty(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("sixty") / "corpus", clips=60)


@pytest.mark.parametrize(
    ("order", "lines", "words"),
    [
        ([*range(40), *range(41, 61)], range(41, 61), "from line 41 of metadata.csv to the end"),
        ([*range(5), 99, *range(5, 59)], range(6, 61), "one row below"),
        (
            [*range(20), *range(22, 32), 98, 99, *range(32, 60)],
            range(21, 33),
            "to line 32: each clip goes with the transcript two rows above",
        ),
        ([*range(45), *range(200, 215)], range(46, 61), "no clip fits its transcript"),
    ],
)
def test_rows_that_slip_partway_are_named_and_none_is_kept(sixty, order, lines, words):
    rows = (f"clip{row:03}|{sentence(said)}\n" for row, said in enumerate(order))
    (sixty / "metadata.csv").write_text("".join(rows))
    found = report(run(sixty))
    assert [(row["line"], row["kind"]) for row in found["skipped"]] == [
        (n, "slipped") for n in lines
    ]
    assert words in found["verdict"]["steps"][0] and found["verdict"]["level"] != "good"


def test_a_clip_that_is_unusual_all_through_but_nowhere_wrong_is_kept(monkeypatch, tmp_path):
    fits = [Fit(1.3 + n / 400, 3 + n / 40) for n in range(36)] + [Fit(2.3, 5.2), Fit(2.3, 10)]
    clips = [PendingClip(Entry(f"{n}", "", "A cat.", "", n), fit=fit) for n, fit in enumerate(fits)]
    monkeypatch.setattr(checks, "_describe_mismatch", lambda *_: "")
    recipe = FeatureSettings(MelSettings(), TextSettings(), CorpusSettings())
    with Workspace(tmp_path) as space:
        prep = Preparation(recipe, space, Findings())
        assert checks.check_transcripts(clips, 5, prep) == clips[:-1]


@pytest.mark.parametrize(("shift", "place"), [(1, "one row above"), (-2, "two rows below")])
def test_shifted_rows_open_the_page(tmp_path, shift, place):
    corpus = write_corpus(tmp_path / "corpus", clips=0)
    texts = [" ".join(sentence(index).split()[: 2 + index * index % 7]) for index in range(14)]
    for index, text in enumerate(texts):
        add(corpus, index, texts[(index + shift) % len(texts)], speak(text).audio)
    opening = page(run(corpus)).partition("</h1>")[2].partition("</section>")[0]
    assert "Do not train yet" in opening and place in opening and "Kept" not in opening


@pytest.mark.parametrize(
    ("minutes", "skipped", "level", "words"),
    [
        (2, 0, "warn", "only enough for a trial"),
        (10, 0, "good", "enough to fine-tune"),
        (60, 1, "good", "enough to train a voice from scratch"),
        (60, 10, "warn", "10 of 110 clips have a missing audio file"),
        (60, 100, "bad", "Do not train yet"),
    ],
)
def test_the_verdict_weighs_the_amount_and_the_losses(minutes, skipped, level, words):
    findings = Findings()
    for line in range(skipped):
        findings.skip(Entry(f"{line}", "", "", "list.csv", line), "missing", "Gone.")
    verdict = judge_corpus(findings, 100, 60 * minutes, {"AA1": 50})
    assert verdict.level == level and words in " ".join(verdict.lines())
    assert level != "good" or "Do this first" not in " ".join(verdict.lines())


def test_rare_phonemes_have_example_words(corpus):
    assert "as in measure, vision, usual" in page(run(corpus))
    letters = page(run(corpus, overrides={"text.mode": "characters"}))
    assert re.search(r">g<span>\d</span><small>as in \w*g", letters)


def test_each_example_word_has_its_phoneme():
    front_end = FrontEnd(TextSettings())
    assert ENGLISH_EXAMPLES.keys() == set(ARPABET)
    for phoneme, words in ENGLISH_EXAMPLES.items():
        assert all(phoneme in front_end.transcript(word).symbols for word in words.split()), words


def test_a_store_without_measurements_gains_them_and_stays_the_same(corpus):
    before = run(corpus)
    measured, journal = report(before)["quality"], before.path / "journal.jsonl"
    records = map(json.loads, journal.read_text().splitlines())
    levels = {each["level_db"] for each in measured.values()}
    older = [row for row in records if not (isinstance(row[1], list) and row[1][0] in levels)]
    assert len(older) == len(journal.read_text().splitlines()) - 5
    journal.write_text("".join(f"{json.dumps(row)}\n" for row in older))
    waveforms = {path: path.stat().st_ino for path in before.path.glob("streams/waveform/*/*")}

    after = run(corpus)
    assert (after.fingerprint, report(after)["quality"]) == (before.fingerprint, measured)
    assert waveforms == {path: path.stat().st_ino for path in waveforms}


@pytest.mark.slow
def test_the_page_fits_a_phone_and_plays_by_keyboard(faulty):
    from tests.browser import (
        assert_one_plays_at_a_time,
        assert_readable_on_a_phone,
        chromium,
        expect,
    )

    with chromium() as browser, browser.new_page() as tab:
        tab.goto((faulty.path / "report.html").as_uri())
        assert_readable_on_a_phone(tab)
        expect(tab.get_by_text("Do this first:")).to_be_in_viewport()
        expect(tab.locator("audio").first).to_have_js_property("readyState", 4)
        tab.keyboard.press("Tab")
        tab.keyboard.press("Space")
        expect(tab.locator("audio").first).to_have_js_property("ended", True)
        assert_one_plays_at_a_time(tab)
