import dataclasses
import shutil

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.corpus.store import Streams
from tacotron_tf.errors import CorpusError, SettingsError
from tacotron_tf.feeders.features import Features
from tacotron_tf.feeders.feeder import Feeder
from tacotron_tf.feeders.sampler import BatchIndices, fit_buckets
from tacotron_tf.feeders.utterances import StreamReader, Utterances, WithEmbeddings, WithReferences
from tacotron_tf.tasks.speakers.style import Labels, WithUnpaired
from tests.corpora import prepared_store

FIRST = BatchIndices(0, (0,))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a [glob]")
    return Features.open(prepared_store(folder, clips=8, speakers=2, streams=["linear"]).path)


@pytest.fixture
def copy(store, tmp_path):
    return Features.open(shutil.copytree(store.path, tmp_path / "features"))


def file_of(store, name):
    return Streams(store.path).path(name, store.all_clips[0].keys[name])


def operations(dataset):
    graph = tf.compat.v1.GraphDef.FromString(dataset._as_serialized_graph().numpy())
    inner = (node for function in graph.library.function for node in function.node_def)
    return {node.op for node in (*graph.node, *inner)}


def test_every_stream_reads_as_in_numpy(store):
    assert {"waveform", "linear", "durations", "f0"} < store.streams.keys()
    for name in store.streams:
        values, expected = (
            StreamReader(store, store.all_clips, name)(3),
            store.read(store.all_clips[3], name),
        )
        np.testing.assert_array_equal(values, expected, strict=True)


@pytest.mark.parametrize(("name", "change"), [("mel", np.asfortranarray), ("f0", np.float64)])
def test_arrays_from_other_toolkits_read_alike(copy, name, change):
    values = np.load(file_of(copy, name))
    np.save(file_of(copy, name), change(values))
    (batch,) = Feeder(Utterances(copy, copy.all_clips, [name])).load(FIRST)
    np.testing.assert_array_equal(batch[name][0], values, strict=True)


@pytest.mark.parametrize(
    "damage",
    [
        None,
        lambda data: b"",
        lambda data: data[:50],
        lambda data: data[:-1],
        lambda data: data[: -4 * 80],  # A whole frame.
        lambda data: data.replace(b"<f4", b"<i4", 1),
        lambda data: data[:1000] + bytes([data[1000] ^ 1]) + data[1001:],
    ],
)
def test_a_damaged_file_is_named_in_one_line(copy, damage):
    path = file_of(copy, "mel")
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(CorpusError) as caught:
        Feeder(Utterances(copy, copy.all_clips, ["mel"])).load(FIRST)
    assert str(caught.value) == f"{path} is missing or damaged. Run `prepare` again."


def test_a_file_that_is_shorter_than_its_clip_is_refused(copy):
    np.save(file_of(copy, "mel"), np.load(file_of(copy, "mel"))[:-1])
    with pytest.raises(CorpusError, match="missing or damaged"):
        Feeder(Utterances(copy, copy.all_clips, ["mel"])).load(FIRST)


def test_a_crop_follows_from_the_seed_and_the_position_alone(store):
    clip, examples = store.all_clips[0], Utterances(store, store.all_clips, ["mel", "waveform"], 9)

    def starts(seed, positions):
        stream = Feeder(examples, seed).stream(BatchIndices(n, (0,)) for n in positions)
        for _, (batch,) in stream:
            start = (store.read(clip, "mel") == np.array(batch["mel"][0, 0])).all(axis=1).argmax()
            samples = store.read(clip, "waveform")[start * 256 : (start + 8) * 256]
            np.testing.assert_array_equal(batch["waveform"][0, : 8 * 256], samples)
            yield start

    whole = list(starts(0, range(8)))
    assert len(set(whole)) > 4
    assert list(starts(0, range(3, 8))) == whole[3:]
    assert list(starts(1, range(8))) != whole


def in_one_shape(examples, rows=1):
    return Feeder(examples, buckets=fit_buckets(examples.lengths, examples.sizes, rows, most=1))


def test_an_acoustic_dataset_calls_no_python(store):
    examples = Utterances(store, store.clips("train"), ["mel", "f0", "durations"])
    examples = WithUnpaired(examples, store, None, Labels(store, "speakers"), crop=20)
    examples = WithEmbeddings(examples, {c.id: np.full(3, c.frames) for c in store.all_clips})
    feeder = in_one_shape(WithReferences(examples, store, crop=30), rows=2)
    dataset = feeder.dataset([BatchIndices(0, (2, 1))])
    found = operations(dataset)
    assert {"ReadFile", "ParallelMapDatasetV2", "PaddedBatchDatasetV2", "PrefetchDataset"} < found
    assert not [name for name in found if "PyFunc" in name or "Generator" in name]
    batch = next(iter(dataset))
    np.testing.assert_array_equal(batch["speaker_embedding"][:, 0], batch["frames"])
    np.testing.assert_array_equal(batch["label"], batch["speaker"])
    assert (batch["reference"].shape, batch["other_mel"].shape) == ((2, 30, 80), (2, 20, 80))


def test_a_subclass_with_a_python_load_is_obeyed(store):
    class Louder(Utterances):
        def load(self, index, random):
            example = super().load(index, random)
            return example | {"mel": example["mel"] + 1}

    (batch,) = Feeder(WithReferences(Louder(store, store.all_clips, ["mel"]), store, 9)).load(FIRST)
    np.testing.assert_array_equal(batch["mel"][0], store.read(store.all_clips[0], "mel") + 1)


def test_any_lengths_are_padded_to_four_sizes_with_samples_and_frames_in_step(store):
    clips = [dataclasses.replace(store.all_clips[0], frames=n) for n in range(1, 100)]
    examples = Utterances(store, clips, ["mel", "waveform"], crop=None)
    buckets = fit_buckets(examples.lengths, examples.sizes, 1)
    stream = Feeder(examples, buckets=buckets).stream(BatchIndices(n, (n,)) for n in range(99))
    sizes = {(batch["mel"].shape[1], batch["waveform"].shape[1]) for _, (batch,) in stream}
    assert sizes == {(frames, frames * 256) for frames in (24, 56, 80, 104)}


def test_what_a_subclass_adds_for_each_frame_is_padded_like_the_frames(store):
    class WithPeaks(Utterances):
        def read(self, index, seed):
            example = super().read(index, seed)
            return example | {"peak": tf.reduce_max(example["mel"], axis=1)}

    examples = WithPeaks(store, store.all_clips, ["mel"])
    examples.spec["peak"] = tf.TensorSpec([None])
    (batch,) = in_one_shape(examples).load(FIRST)
    assert batch["peak"].shape == batch["mel"].shape[:2]


def test_an_epoch_has_each_clip_once_in_a_new_order(store):
    clips, dataset = store.clips("train"), store.dataset("train", batch_size=2, seed=0)
    assert len(dataset) == -(-len(clips) // 2)
    assert {"symbols", "mel", "linear", "f0", "energy", "durations"} < dataset.element_spec.keys()
    assert not [name for name in operations(dataset) if "PyFunc" in name]

    def epoch():
        rows = dataset.unbatch().as_numpy_iterator()
        return tuple(tuple(row["symbols"][: row["lengths"]].tolist()) for row in rows)

    epochs = [epoch() for _ in range(3)]
    assert all(sorted(each) == sorted(clip.symbols for clip in clips) for each in epochs)
    assert len(set(epochs)) > 1


@pytest.mark.parametrize("batch_size", [2, 3, 100])
def test_only_an_epochs_last_batch_is_short(store, batch_size):
    full, short = divmod(len(store.clips("train")), batch_size)
    dataset = store.dataset("train", batch_size=batch_size, streams=["f0"])
    for _ in range(4):
        sizes = [len(batch["lengths"]) for batch in dataset]
        assert sizes == [batch_size] * full + [short] * bool(short)


def test_a_dataset_that_cannot_be_made_is_refused(store):
    with pytest.raises(SettingsError, match="'train' or 'val', not 'test'"):
        store.dataset("test")
    with pytest.raises(SettingsError, match="batch_size must be above 0"):
        store.dataset("train", batch_size=0)
    with pytest.raises(CorpusError, match="no 'lpc' stream"):
        store.dataset("train", streams=["lpc"])
    with pytest.raises(CorpusError, match="no 'val' clips"):
        dataclasses.replace(store, all_clips=store.clips("train")).dataset("val")
