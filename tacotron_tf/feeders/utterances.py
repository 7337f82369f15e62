"""Clips of a feature store as examples, which TensorFlow operations read, and who speaks them."""

import functools
import os
from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import FULL_SCALE, Clip, FeatureStore, Streams
from tacotron_tf.errors import CorpusError, suggest
from tacotron_tf.feeders.examples import Example, Examples, TensorExamples, read_example, seed_for
from tacotron_tf.io.arrays import CHECKSUM_BYTES, CHECKSUM_MARK

_STORED_TYPES = {"waveform": tf.int16, "linear": tf.float16, "durations": tf.int32}
_ONE_AXIS = ("waveform", "f0", "energy", "durations")
# For an array of one or two axes, NumPy writes a description and pads it to a fixed size.
_MAGIC_BYTES, _HEADER_BYTES = 10, 128
_TENSOR_CORE_MULTIPLE = 8


class Utterances(TensorExamples):
    """Each example has `frames`, `speaker`, a random `seed` and the named streams.

    Where the corpus has labels, `label` is an index into the store's, or -1.

    Args:
        store: Holds the streams.
        clips: Some of its clips.
        streams: What to read, such as "mel" and "f0".
        crop: Makes each example a random stretch of at most this many frames. Without it an
            example is a whole clip, and also has `symbols` and their count, `lengths`.
    """

    def __init__(
        self,
        store: FeatureStore,
        clips: Sequence[Clip],
        streams: Sequence[str],
        crop: int | None = None,
    ) -> None:
        self._crop, self._hop = crop, store.mel.hop_size
        self._readers = {name: StreamReader(store, clips, name) for name in streams}
        self.ids = [clip.id for clip in clips]
        self.speakers = [clip.speaker for clip in clips]
        self.lengths = [min(clip.frames, crop or clip.frames) for clip in clips]

        counts = [len(clip.symbols) for clip in clips]
        numbers = {"frames": [clip.frames for clip in clips], "speaker": self.speakers}
        if store.labels:
            numbers["label"] = [store.labels.index(c.label) if c.label else -1 for c in clips]
        self.spec = {name: reader.spec for name, reader in self._readers.items()}
        if crop is None:
            numbers["lengths"] = counts
            self._symbols = tf.constant([id for clip in clips for id in clip.symbols], tf.int32)
            self._symbol_starts = tf.constant(np.cumsum([0, *counts]), tf.int32)
            self.spec["symbols"] = tf.TensorSpec([None], tf.int32)
        self._numbers = {name: tf.constant(values, tf.int32) for name, values in numbers.items()}
        self.spec |= dict.fromkeys([*numbers, "seed"], tf.TensorSpec([], tf.int32))

        frames = [crop] * len(clips) if crop else padded_sizes(self.lengths)
        sizes = {
            **dict.fromkeys(streams, frames),
            **dict.fromkeys(("symbols", "durations"), padded_sizes(counts)),
            "waveform": [each * self._hop for each in frames],
        }
        self.sizes = {name: each for name, each in sizes.items() if name in self.spec}

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        example = {name: tf.gather(values, index) for name, values in self._numbers.items()}
        example["seed"] = random_below(1 << 30, seed, "seed")
        if self._crop:
            spare = tf.maximum(example["frames"] - self._crop, 0)
            start = random_below(spare + 1, seed, "crop")
            example["frames"] -= spare
        else:
            start, first = 0, tf.gather(self._symbol_starts, index)
            example["symbols"] = self._symbols[first : first + example["lengths"]]
        for name, reader in self._readers.items():
            example[name] = self._cut(name, reader(index), start, example["frames"])
        return example

    def _cut(self, name: str, values: tf.Tensor, start: tf.Tensor, frames: tf.Tensor) -> tf.Tensor:
        if name == "waveform":  # A whole hop for each frame, the last included.
            samples = values[start * self._hop : (start + frames) * self._hop]
            return tf.pad(samples, [[0, frames * self._hop - tf.size(samples)]])
        return values if name == "durations" else values[start : start + frames]


def padded_sizes(lengths: Sequence[int]) -> list[int]:
    """Rounds lengths up to those at which a GPU multiplies fastest."""
    return [length + -length % _TENSOR_CORE_MULTIPLE for length in lengths]


def random_below(limit: tf.Tensor | int, seed: tf.Tensor, purpose: str) -> tf.Tensor:
    return tf.random.stateless_uniform([], seed_for(purpose, seed), 0, limit, tf.int32)


class StreamReader:
    """One stream of some clips, by index. It gives what `FeatureStore.read` does."""

    def __init__(self, store: FeatureStore, clips: Sequence[Clip], name: str) -> None:
        for clip in clips:
            if name not in clip.keys:
                remedy = suggest(name, clip.keys)
                raise CorpusError(f"{store.path} has no '{name}' stream. {remedy}")
        files = Streams(store.path.absolute())
        paths = [os.fsencode(files.path(name, clip.keys[name])) for clip in clips]
        self._paths = tf.constant(paths, tf.string)
        lengths = [len(clip.symbols) if name == "durations" else clip.frames for clip in clips]
        self._lengths = tf.constant(lengths, tf.int32)
        self._name = name
        self._width = None if name in _ONE_AXIS else store.mel.width(name)
        shape = [None, self._width] if self._width else [None]
        self.spec = tf.TensorSpec(shape, tf.int32 if name == "durations" else tf.float32)

    def __call__(self, index: tf.Tensor) -> tf.Tensor:
        path = tf.gather(self._paths, index)
        try:
            values = self._read(path)
            if self._name != "waveform":
                fits = tf.shape(values)[0] >= tf.gather(self._lengths, index)
                with tf.control_dependencies([_require(fits, path)]):
                    values = tf.identity(values)
        except tf.errors.OpError as error:  # In a dataset it comes later; see `Feeder.stream`.
            file = os.fsdecode(path.numpy())
            raise CorpusError(f"{file} is missing or damaged. Run `prepare` again.") from error
        return values / FULL_SCALE if self._name == "waveform" else values

    def _read(self, path: tf.Tensor) -> tf.Tensor:
        content = _without_checksum(tf.io.read_file(path))
        header = tf.strings.substr(content, 0, _HEADER_BYTES) + " " * _MAGIC_BYTES  # Even if empty.
        description = tf.strings.strip(tf.strings.substr(header, _MAGIC_BYTES, -1))
        decode = functools.partial(self._decode, path, content, description)
        if self._name == "f0":  # What comes from another program's LPC features is in float64.
            double = tf.strings.regex_full_match(description, ".*'<f8'.*")
            return tf.cond(double, lambda: decode(tf.float64), lambda: decode(tf.float32))
        return decode(_STORED_TYPES.get(self._name, tf.float32))

    def _decode(
        self, path: tf.Tensor, content: tf.Tensor, description: tf.Tensor, dtype: tf.DType
    ) -> tf.Tensor:
        """The description must be that of exactly the data that follows it."""
        width = self._width or 1
        data_bytes, row_bytes = tf.strings.length(content) - _HEADER_BYTES, width * dtype.size
        rows = tf.strings.as_string(data_bytes // row_bytes)
        start = f"{{'descr': '{np.dtype(dtype.name).str}', 'fortran_order': "
        end = ", 'shape': (" + rows + (f", {width}), }}" if self._width else ",), }")
        by_rows = tf.equal(description, start + "False" + end)
        by_columns = tf.equal(description, start + "True" + end)
        whole = (by_rows | by_columns) & tf.equal(data_bytes % row_bytes, 0)
        with tf.control_dependencies([_require(whole, path)]):
            data = tf.strings.substr(content, _HEADER_BYTES, -1)
        values = tf.cast(tf.io.decode_raw(data, dtype), self.spec.dtype)
        if not self._width:
            return values
        values = tf.reshape(values, tf.where(by_rows, [-1, width], [width, -1]))
        values = tf.transpose(values, tf.where(by_rows, [0, 1], [1, 0]))
        return tf.ensure_shape(values, self.spec.shape)


def _require(condition: tf.Tensor, path: tf.Tensor) -> tf.Operation:
    return tf.raw_ops.Assert(condition=condition, data=[path, "is damaged. Run `prepare` again."])


def _without_checksum(content: tf.Tensor) -> tf.Tensor:
    """A checksum that does not match stays on, so that the data is too long for its description."""
    size = tf.maximum(tf.strings.length(content) - CHECKSUM_BYTES, 0) // 2 * 2
    body, tail = tf.strings.substr(content, 0, size), tf.strings.substr(content, size, -1)
    tail = tf.io.decode_raw(tail, tf.int16, fixed_length=CHECKSUM_BYTES)
    total = tf.reduce_sum(tf.io.decode_raw(body, tf.int16), keepdims=True)  # It wraps round.
    expected = tf.concat([np.frombuffer(CHECKSUM_MARK, "<i2"), total], axis=0)
    return tf.where(tf.reduce_all(tf.equal(tail, expected)), body, content)


class Annotated(TensorExamples):
    """The same examples. A subclass adds to `spec` and to what `read` gives."""

    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        self.ids, self.lengths, self.speakers = examples.ids, examples.lengths, examples.speakers
        self.spec = dict(examples.spec)
        self.sizes: dict[str, Sequence[int]] = dict(getattr(examples, "sizes", {}))

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        return read_example(self._examples, index, seed)


class WithEmbeddings(Annotated):
    """Adds each clip's own `speaker_embedding`, looked up by its id."""

    def __init__(self, examples: Examples, embeddings: Mapping[str, np.ndarray]) -> None:
        super().__init__(examples)
        size = len(next(iter(embeddings.values())))
        rows = np.array([embeddings[name] for name in self.ids], np.float32)
        self._embeddings = tf.constant(rows.reshape(-1, size))
        self.spec["speaker_embedding"] = tf.TensorSpec([size])

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        return super().read(index, seed) | {"speaker_embedding": tf.gather(self._embeddings, index)}


class ClipPool:
    """Clips in groups, one for each speaker, from which to draw a random crop of a mel."""

    def __init__(self, store: FeatureStore, clips: Sequence[Clip], crop: int) -> None:
        self.clips = sorted(clips, key=lambda clip: clip.speaker)
        speakers = [clip.speaker for clip in self.clips]
        self.speakers, starts, counts = np.unique(speakers, return_index=True, return_counts=True)
        self._spans = tf.constant(np.column_stack([starts, counts]), tf.int32)
        self._mel, self._crop = StreamReader(store, self.clips, "mel"), crop
        self.spec = self._mel.spec
        self.longest = min(crop, max(clip.frames for clip in clips))

    def draw(self, group: tf.Tensor, seed: tf.Tensor, avoid: tf.Tensor | int = -1) -> tf.Tensor:
        """An index into `clips`. It is `avoid` only if the group has no other."""
        start, count = tf.unstack(tf.gather(self._spans, group))
        offset = random_below(count, seed, "clip")
        return start + tf.where(tf.equal(start + offset, avoid), (offset - 1) % count, offset)

    def mel(self, index: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        mel = self._mel(index)
        start = random_below(tf.maximum(tf.shape(mel)[0] - self._crop, 0) + 1, seed, "crop")
        return mel[start : start + self._crop]


class WithReferences(Annotated):
    """Adds a `reference` from another clip of the speaker, so that it cannot betray the words."""

    def __init__(self, examples: Examples, store: FeatureStore, crop: int) -> None:
        super().__init__(examples)
        trained = {clip.speaker for clip in store.clips("train")}  # One may be held out whole.
        clips = [c for c in store.all_clips if c.split == "train" or c.speaker not in trained]
        self._pool = pool = ClipPool(store, clips, crop)
        positions = {clip.id: position for position, clip in enumerate(pool.clips)}
        self._own = tf.constant([positions.get(name, -1) for name in self.ids], tf.int32)
        self._groups = tf.constant(np.searchsorted(pool.speakers, self.speakers), tf.int32)
        self.spec |= {"reference": pool.spec, "reference_frames": tf.TensorSpec([], tf.int32)}
        self.sizes["reference"] = [pool.longest] * len(self.ids)

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        own_seed = seed_for("reference", seed)
        group, own = tf.gather(self._groups, index), tf.gather(self._own, index)
        mel = self._pool.mel(self._pool.draw(group, own_seed, avoid=own), own_seed)
        return super().read(index, seed) | {"reference": mel, "reference_frames": tf.shape(mel)[0]}
