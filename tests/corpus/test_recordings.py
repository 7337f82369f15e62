"""One long recording: cut by its text, or drafted."""

import json
import sys
from unittest import mock

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.io.subtitles import Cue, format_cues
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.corpus.segmentation import analysis, cutting, drafting, matching
from tacotron_tf.corpus.segmentation.script import Script
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.errors import CorpusError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import RATE, sentence, speak, write_corpus
from tests.corpus.preparing import run

SAID = [sentence(index) for index in range(70)]
SAID[30] = ", ".join(sentence(index)[:-1].lower() for index in range(100, 108)) + "."


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    clips = [speak(text, seed=index).audio for index, text in enumerate(SAID)]
    path = tmp_path_factory.mktemp("recording") / "book.flac"
    soundfile.write(path, np.concatenate(clips), RATE)
    return path


def cut(book, lines, folder):
    (folder / "text.txt").write_text("\n".join(lines))
    options = ReadingOptions(transcript=folder / "text.txt")
    return prepare([book], folder / "features", load_hparams(), options)


def test_it_is_cut_into_its_sentences_and_the_rest_is_reported(book, tmp_path, monkeypatch):
    untold = {0, 20, 21, 50}
    told = [text for index, text in enumerate(SAID) if index not in untold]
    preface = [f"This is chapter {number} of the contents." for number in range(60)]
    store = cut(book, [*preface, *told[:40], "Nobody says this line.", *told[40:]], tmp_path)

    assert " ".join(clip.text for clip in store.all_clips) == " ".join(told)
    assert max(clip.frames for clip in store.all_clips) < 12 * store.mel.frame_rate
    for clip in store.all_clips:
        if clip.text in SAID:
            speech = speak(clip.text, seed=SAID.index(clip.text)).samples[1:-1].sum() / RATE
            assert speech < clip.frames / store.mel.frame_rate < speech + 0.3
    skipped = json.loads((store.path / "report.json").read_text())["skipped"]
    assert [row["line"] for row in skipped if row["kind"] == "text_not_heard"] == [1, 101]
    assert sum(row["kind"] == "speech_without_text" for row in skipped) == 3

    monkeypatch.delattr(cutting, "analyse_recording")  # A second run has no need of it.
    again = cut(book, (tmp_path / "text.txt").read_text().splitlines(), tmp_path)
    assert again.fingerprint == store.fingerprint

    (cuts,) = store.path.glob("cuts/*")  # They are a corpus of their own.
    corrected = prepare([cuts], store.path, load_hparams())
    assert [clip.text for clip in corrected.all_clips] == [clip.text for clip in store.all_clips]
    assert (cuts / "metadata.csv").is_file()


def subtitled(folder, texts, delay=0.0):
    """A recording of `texts` with its subtitles beside it."""
    clips = [speak(text, seed=index).audio for index, text in enumerate(texts)]
    soundfile.write(folder / "talk.flac", np.concatenate(clips), RATE)
    times = np.cumsum([0, *map(len, clips)]) / RATE + delay
    cues = [Cue(times[n] + 0.2, times[n + 1] - 0.2, text) for n, text in enumerate(texts)]
    (folder / "talk.srt").write_text(format_cues(cues, "srt"))
    return folder / "talk.flac"


def test_the_times_of_subtitles_are_enough_to_cut_by(tmp_path, monkeypatch):
    monkeypatch.setattr(matching._Matcher, "learn_unaided", lambda _: None)
    store = run(subtitled(tmp_path, SAID[:16]))
    assert [clip.text for clip in store.all_clips] == SAID[:16]
    assert [speaker.name for speaker in store.speakers] == ["talk"]


@pytest.mark.slow
def test_subtitles_that_are_out_of_step_still_give_their_words(tmp_path):
    said = SAID[:30] + SAID[31:]
    store = run(subtitled(tmp_path, said, delay=7.3))
    assert len(store.all_clips) > 0.9 * len(said)
    for clip in store.all_clips:
        speech = speak(clip.text, seed=said.index(clip.text)).samples[1:-1].sum() / RATE
        assert speech < clip.frames / store.mel.frame_rate < speech + 0.3


def test_corrections_in_the_cuts_are_used_and_notes_stay(tmp_path):
    talk = subtitled(tmp_path, SAID[:16])
    (cuts,) = run(talk).path.glob("cuts/*")
    rows = (cuts / "metadata.csv").read_text().splitlines()
    rows[2] = rows[2].replace(".", "!")
    (cuts / "metadata.csv").write_text("\r\n".join(rows[:5] + rows[6:]), "utf-8-sig")
    (cuts / "wavs" / "talk_0009.flac").unlink()
    (cuts / "notes.txt").write_text("Mine.")
    expected = [
        text.replace(".", "!") if n == 2 else text
        for n, text in enumerate(SAID[:16])
        if n not in (5, 8)
    ]
    assert [clip.text for clip in run(talk).all_clips] == expected

    (tmp_path / "held.txt").write_text("talk\n")  # A corrected clip is held out with the others.
    with pytest.raises(CorpusError, match="Every clip is on the validation list"):
        run(talk, validation=tmp_path / "held.txt")

    (tmp_path / "features" / "journal.jsonl").unlink()
    assert [clip.text for clip in run(talk).all_clips] == expected

    subtitles = talk.with_suffix(".srt")  # Without its first cue, every clip has another number.
    subtitles.write_text(subtitles.read_text().partition("\n\n")[2])
    assert [clip.text for clip in run(talk).all_clips] == expected[1:]
    assert (cuts / "notes.txt").read_text() == "Mine."


def test_cuts_that_nobody_touched_give_way_to_new_ones(tmp_path):
    talk = subtitled(tmp_path, SAID[:16])
    (before,) = run(talk).path.glob("cuts/*")
    talk.with_suffix(".srt").write_text(talk.with_suffix(".srt").read_text().replace(".", "!"))
    (after,) = run(talk).path.glob("cuts/*")
    assert after != before


def test_the_text_of_another_recording_is_refused(book, tmp_path):
    prose = "we all know how little time remains before winter comes over these hills again"
    random = np.random.default_rng(0)
    lines = [" ".join(random.choice(prose.split(), 5)) + "." for _ in range(70)]
    with pytest.raises(CorpusError, match="does not match the recording"):
        cut(book, lines, tmp_path)


def test_a_silent_recording_is_refused(tmp_path):
    soundfile.write(tmp_path / "hush.wav", np.zeros(40 * 8000), 8000)
    with pytest.raises(CorpusError, match="No clip is usable"):
        cut(tmp_path / "hush.wav", SAID[:10], tmp_path)


def test_a_recording_without_text_names_both_remedies(book, tmp_path):
    with pytest.raises(CorpusError, match=r"--transcript.*--draft"):
        prepare([book], tmp_path, load_hparams())


def test_clips_keep_their_text_as_written():
    lines = '"Pay $5," he said. “Now', "or never?” (She paid.)"
    script = Script([Cue(0, 0, line) for line in lines], FrontEnd(TextSettings()))
    texts = [script.text(passage) for passage in script.passages]
    assert texts == ['"Pay $5," he said.', "“Now or never?”", "(She paid.)"]
    assert [script.can_cut_before(index) for index in (1, 2, 3)] == [True, False, True]


def test_analysis_in_blocks_keeps_the_frames_in_step(book):
    audio = soundfile.read(book, dtype="float32")[0]
    level = log_mel(audio, analysis.MEL).mean(axis=1)
    measured = analysis.analyse_recording(book).cepstra[:, 0]
    assert len(measured) == len(level)
    fits = [
        np.corrcoef(np.roll(measured, shift)[-3000:], level[-3000:])[0, 1] for shift in (-1, 0, 1)
    ]
    assert np.argmax(fits) == 1


def test_a_draft_hears_everything_once_in_pieces_that_whisper_can_take(book, tmp_path):
    drafting.write_draft(book, tmp_path / "draft.txt", lambda: lambda audio: str(len(audio)))
    lengths = [int(line) for line in (tmp_path / "draft.txt").read_text().split()]
    assert max(lengths) < 30 * 16000
    assert sum(lengths) / 16000 == pytest.approx(soundfile.info(book).duration, abs=0.02)
    with pytest.raises(CorpusError, match="may hold corrections"):
        drafting.write_draft(book, tmp_path / "draft.txt", lambda: str)


@pytest.mark.parametrize("draft", ["voice/draft.csv", "elsewhere/draft.csv"])
def test_a_draft_of_a_folder_is_a_list_that_prepare_reads(draft, tmp_path, read):
    folder = write_corpus(tmp_path / "voice", clips=2)
    drafting.write_draft(folder, tmp_path / draft, lambda: lambda audio: " Some | words. ")
    entries, _ = read(tmp_path / draft)
    assert [(e.id, e.text) for e in entries] == [
        ("clip000", "Some words."),
        ("clip001", "Some words."),
    ]


@pytest.mark.parametrize(("language", "code"), [("nb", "no"), ("fil", "tl"), ("de", "de")])
def test_whisper_is_given_its_own_code_for_a_language(language, code, monkeypatch):
    transformers = mock.MagicMock()
    network = transformers.WhisperForConditionalGeneration.from_pretrained().float().to()
    network.generation_config.lang_to_id = {"<|no|>": 1, "<|tl|>": 2, "<|de|>": 3}
    monkeypatch.setitem(sys.modules, "transformers", transformers)
    monkeypatch.setitem(sys.modules, "torch", mock.MagicMock())
    drafting.load_whisper("any", language)(np.zeros(160, np.float32))
    assert network.generate.call_args.kwargs["language"] == code


def test_without_the_extra_drafting_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(CorpusError, match=r"pip install '\.\[whisper\]'"):
        drafting.load_whisper("openai/whisper-tiny", "en")
