"""The feature store: what a repeated `prepare` reuses, and what later releases can open."""

import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tacotron_tf.audio.mel import log_linear
from tacotron_tf.corpus.store import MANIFEST, FeatureStore, Streams
from tacotron_tf.corpus.workspace import Workspace
from tacotron_tf.errors import CorpusError
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import RATE, sentence, speak, write_corpus
from tests.corpus.preparing import run


@pytest.fixture
def written(monkeypatch):
    """The name of the stream of each array that is written from now on."""
    names, write = [], Streams.write
    monkeypatch.setattr(
        Streams, "write", lambda s, name, *rest: (names.append(name), write(s, name, *rest))
    )
    return names


def test_a_second_run_computes_nothing_even_after_a_move(corpus, written):
    first = run(corpus)
    written.clear()
    moved = shutil.copytree(corpus, corpus.parent / "moved" / "corpus")
    assert run(moved, first.path).fingerprint == first.fingerprint
    assert not written


def test_new_text_reuses_the_audio_features(corpus, written):
    run(corpus)
    written.clear()
    assert "e" in run(corpus, overrides={"text.mode": "characters"}).symbols
    assert set(written) == {"durations"}


def test_a_new_mel_recipe_reuses_the_waveforms(corpus, written):
    run(corpus)
    written.clear()
    store = run(corpus, overrides={"mel.bands": 40})
    assert store.read(store.all_clips[0], "mel").shape[1] == 40
    assert not {"waveform", "f0"} & set(written)
    assert len(list(store.path.glob("streams/mel/*/*"))) == 5


def test_a_recording_that_changes_under_the_same_size_and_date_is_redone(corpus, written):
    first = run(corpus)
    path = corpus / "wavs" / "clip002.wav"
    before = path.stat()
    soundfile.write(path, speak(sentence(2), pitch=190, seed=2).audio, RATE)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    written.clear()
    second = run(corpus)
    assert path.stat().st_size == before.st_size and written.count("waveform") == 1
    assert (
        first.fingerprint != second.fingerprint == run(corpus, corpus.parent / "fresh").fingerprint
    )


def test_it_resumes_after_an_interruption_and_mends_torn_files(tmp_path, monkeypatch, written):
    corpus = write_corpus(tmp_path / "corpus", clips=8)
    whole = run(corpus, tmp_path / "whole")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("tacotron_tf.corpus.features.extraction.track_intonation", interrupt)
        run(corpus)
    output = tmp_path / "features"
    assert not FeatureStore.exists(output)
    with (output / "journal.jsonl").open("a") as journal:
        journal.write('["torn", [1,')
    mel = next(output.glob("streams/mel/*/*"))
    mel.write_bytes(mel.read_bytes()[:500])
    written.clear()
    assert run(corpus).fingerprint == whole.fingerprint
    assert (written.count("waveform"), written.count("mel")) == (0, 1)


def test_worker_processes_give_the_same_store(corpus, monkeypatch):
    alone = prepare([corpus], corpus.parent / "alone", load_hparams(), workers=1)
    monkeypatch.setattr("tacotron_tf.corpus.workspace._JOBS_WORTH_A_PROCESS", 1)
    assert (
        prepare([corpus], corpus.parent / "shared", load_hparams(), workers=2).fingerprint
        == alone.fingerprint
    )


def test_pinned_features_outlive_a_new_prepare_until_the_pin_is_deleted(corpus):
    first = run(corpus)
    mels = [first.read(clip, "mel") for clip in first.all_clips]
    first.pin()
    run(corpus, overrides={"corpus.level_db": -30})
    (pinned,) = FeatureStore.pinned(first.path)
    assert pinned.fingerprint == first.fingerprint
    for clip, mel in zip(pinned.all_clips, mels, strict=True):
        np.testing.assert_array_equal(pinned.read(clip, "mel"), mel)
    shutil.rmtree(first.path / "pinned")
    run(corpus, overrides={"corpus.level_db": -30})
    assert len(list(first.path.glob("streams/mel/*/*"))) == 5


def test_an_earlier_releases_audio_is_made_again_and_stays_for_its_runs(corpus, written):
    old = prepare([corpus], corpus.parent / "features", load_hparams(), waveform_version=1)
    written.clear()
    prepare([corpus], old.path, load_hparams())
    assert written.count("waveform") == 5
    assert [store.fingerprint for store in FeatureStore.pinned(old.path)] == [old.fingerprint]
    assert all(len(old.read(clip, "waveform")) for clip in old.all_clips)


def test_the_output_must_be_free(corpus):
    with pytest.raises(CorpusError, match="holds other files"):
        run(corpus, corpus)
    with Workspace(corpus.parent / "features"), pytest.raises(CorpusError, match="Another"):
        run(corpus)


def test_a_store_takes_a_new_stream_with_no_new_format(corpus):
    store = run(corpus)
    Streams(store.path).write("teacher", "abc", np.arange(3.0))
    clips = tuple(replace(clip, keys={**clip.keys, "teacher": "abc"}) for clip in store.all_clips)
    replace(store, streams={**store.streams, "teacher": {}}, all_clips=clips).save()
    again = FeatureStore.open(store.path)
    assert again.read(again.all_clips[0], "teacher").tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace('"version":1', '"version":99', 1), "Upgrade"),
        (lambda text: text[: text.rindex('{"id"')], "damaged"),
        (lambda text: "", "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(change, message, corpus):
    manifest = run(corpus).path / MANIFEST
    manifest.write_text(change(manifest.read_text()))
    with pytest.raises(CorpusError, match=message):
        FeatureStore.open(manifest.parent)


def test_only_the_streams_that_a_model_reads_are_added(corpus, written):
    assert "linear" not in run(corpus).streams
    written.clear()
    hparams = load_hparams("tacotron", {"mel": {}, "text": {}})
    store = prepare([corpus], corpus.parent / "features", hparams)
    assert set(written) == {"linear"}
    clip = store.all_clips[0]
    expected = log_linear(store.read(clip, "waveform"), store.mel)
    np.testing.assert_allclose(store.read(clip, "linear"), expected, atol=5e-3)


def test_a_store_takes_another_voices_symbols(corpus):
    store = run(corpus)
    table = SymbolTable(("_", "Z", "unused", "DH"))
    renumbered = store.with_symbols(table)
    assert renumbered.symbols.symbols[:4] == table.symbols
    for old, new in zip(store.all_clips, renumbered.all_clips, strict=True):
        names = [store.symbols.symbols[index] for index in old.symbols]
        assert [renumbered.symbols.symbols[index] for index in new.symbols] == names


def test_a_store_from_before_a_setting_existed_still_opens(corpus):
    store = run(corpus)
    manifest = (store.path / MANIFEST).read_text(encoding="utf-8")
    older = re.sub(r',"(preemphasis|framing|label)":[^,}]+', "", manifest)
    assert older != manifest
    (store.path / MANIFEST).write_text(older, encoding="utf-8")
    opened = FeatureStore.open(store.path)
    assert (opened.mel, opened.all_clips) == (store.mel, store.all_clips)
