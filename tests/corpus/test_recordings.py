"""One long recording: cut by its text, or drafted."""

import json
import sys
from unittest import mock

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.corpus.segmentation import analysis, cutting, drafting
from tacotron_tf.corpus.segmentation.script import Script
from tacotron_tf.errors import CorpusError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import RATE, sentence, speak, write_corpus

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
    script = Script(['"Pay $5," he said. “Now', "or never?” (She paid.)"], FrontEnd(TextSettings()))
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
