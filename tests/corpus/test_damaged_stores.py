"""A damaged feature store gives an error of one line, and `prepare` mends it."""

import json
import shutil

import numpy as np
import pytest

from tacotron_tf.corpus.store import MANIFEST, FeatureStore, Streams
from tacotron_tf.errors import CorpusError
from tests.corpora import write_corpus
from tests.corpus.preparing import run
from tests.damage import damaged_bytes, damaged_fields, result_or_none


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    return run(write_corpus(tmp_path_factory.mktemp("damage") / "corpus", clips=4))


@pytest.fixture
def store(prepared, tmp_path):
    return FeatureStore.open(shutil.copytree(prepared.path, tmp_path / "features"))


def open_and_read(path):
    """Uses the first clip as training does."""
    store = FeatureStore.open(path)
    clip = store.all_clips[0]
    assert store.speakers[clip.speaker] and store.with_symbols(store.symbols).fingerprint
    for name in store.streams:
        store.read(clip, name)
    return store


def test_a_changed_byte_of_the_manifest_never_passes_in_silence(store, caplog):
    path = store.path / MANIFEST
    for content in damaged_bytes(path.read_bytes(), 200):
        path.write_bytes(content)
        caplog.clear()
        if opened := result_or_none(open_and_read, store.path):
            assert opened.fingerprint == store.fingerprint or "has changed" in caplog.text


def test_an_odd_field_of_the_manifest_gives_one_line_or_a_store_that_works(store, caplog):
    path = store.path / MANIFEST
    assert not caplog.text
    outcomes = []
    for records in damaged_fields(list(map(json.loads, path.read_bytes().splitlines())), 3):
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        outcomes.append(result_or_none(open_and_read, store.path))
    assert 0.4 < outcomes.count(None) / len(outcomes) < 1


@pytest.mark.parametrize("name", ["waveform", "mel", "durations"])
def test_a_changed_byte_of_an_array_gives_one_line_or_the_same_values(store, name):
    clip, streams = store.all_clips[0], Streams(store.path)
    whole, path = store.read(clip, name), streams.path(name, clip.keys[name])
    for content in damaged_bytes(path.read_bytes(), 150):
        path.write_bytes(content)
        values = result_or_none(store.read, clip, name)
        assert streams.holds(name, clip.keys[name]) == (values is not None)
        if values is not None:
            np.testing.assert_array_equal(values, whole, strict=True)


def test_an_array_is_a_plain_npy_file_and_needs_no_checksum(store):
    clip = store.all_clips[0]
    whole, path = store.read(clip, "mel"), Streams(store.path).path("mel", clip.keys["mel"])
    np.save(path, np.load(path))
    np.testing.assert_array_equal(store.read(clip, "mel"), whole)


def test_another_clips_array_is_refused(store):
    first, second = sorted(store.all_clips, key=lambda clip: clip.frames)[::3]
    Streams(store.path).write("mel", first.keys["mel"], store.read(second, "mel"))
    with pytest.raises(CorpusError, match="does not fit the clip"):
        store.read(first, "mel")


def test_prepare_mends_a_damaged_manifest_and_journal(prepared, store):
    (store.path / MANIFEST).write_bytes(b"\xff")
    journal = store.path / "journal.jsonl"
    for content in damaged_bytes(journal.read_bytes(), 4):
        journal.write_bytes(content)
        mended = run(prepared.path.parent / "corpus", store.path)
        assert mended.fingerprint == prepared.fingerprint
