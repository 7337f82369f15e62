"""Prepared features as a `tf.data.Dataset`, for `keras.Model.fit` or a loop of one's own."""

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from tacotron_tf.config import require
from tacotron_tf.corpus.store import FeatureStore, Split
from tacotron_tf.errors import CorpusError
from tacotron_tf.tensorflow_setup import load_tensorflow

if TYPE_CHECKING:
    import tensorflow as tf

ACOUSTIC_STREAMS = ("mel", "linear", "lpc", "f0", "energy", "durations")


def table_key(kind: str, names: Sequence[str]) -> str:
    """A key by which a batch says what its ids mean, so that a model can check as it is traced."""
    return f"{kind}:{len(names)}:{zlib.crc32(repr(list(names)).encode()):08x}"


class Features(FeatureStore):
    """A feature store that also gives datasets. `Features.open(path)` opens one."""

    def dataset(
        self,
        split: Split = "train",
        batch_size: int = 16,
        streams: Sequence[str] | None = None,
        seed: int | None = None,
    ) -> "tf.data.Dataset":
        """One epoch of batches, each a dict of tensors padded with zeros. It calls no Python.

        A batch has int32 `symbols` [B, L]; int32 `lengths` (of the symbols), `frames`, `speaker`
        and `seed`, each [B]; `label` [B], if the corpus has labels; and the streams: `mel`,
        `linear` and `lpc` [B, T, width], `f0` and `energy` [B, T], and int32 `durations` [B, L].
        Two more keys name the tables of symbols and speakers, and a model refuses any but its own.

        Args:
            split: "train", which is shuffled anew in each epoch, or "val", which is not.
            batch_size: Clips in a batch, which are of like length. The last may have fewer.
            streams: What to read. By default, all that the store has for an acoustic model.
            seed: Fixes the shuffling, as `keras.utils.set_random_seed` also does.
        """
        require(split in ("train", "val"), f"split must be 'train' or 'val', not {split!r}.")
        require(batch_size > 0, f"batch_size must be above 0, not {batch_size}.")
        if not (clips := self.clips(split)):
            raise CorpusError(f"{self.path} has no '{split}' clips. See corpus.validation_share.")
        if streams is None:
            streams = [name for name in ACOUSTIC_STREAMS if name in self.streams]
        load_tensorflow()  # Only now, since preparing needs none.
        from tacotron_tf.feeders.feeder import no_autograph, one_epoch
        from tacotron_tf.feeders.utterances import Utterances

        epoch = one_epoch(Utterances(self, clips, streams), batch_size, split == "train", seed)
        speakers = [speaker.name for speaker in self.speakers]
        keys = table_key("symbols", self.symbols.symbols), table_key("speakers", speakers)
        return epoch.map(no_autograph(lambda batch: batch | dict.fromkeys(keys, batch["speaker"])))
