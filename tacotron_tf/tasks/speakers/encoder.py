"""Trains a speaker encoder. Shapes: N speakers, M crops of each, B = N * M rows, E channels."""

import logging
import zlib
from collections.abc import Iterator, Sequence

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore, Split
from tacotron_tf.errors import CorpusError, SettingsError
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.sampler import SpeakerSampler
from tacotron_tf.layers.basic import Block, dense
from tacotron_tf.layers.images import unit_length
from tacotron_tf.layers.losses import real_rows, row_mean
from tacotron_tf.models.speaker_encoder.network import SpeakerEncoder
from tacotron_tf.tasks.base import ModelTask
from tacotron_tf.tasks.settings import Extras, Networks
from tacotron_tf.tasks.speakers.crops import Augmentation, SpeakerCrops
from tacotron_tf.tasks.speakers.settings import SpeakerEncoderTaskSettings
from tacotron_tf.training.settings import DataSettings
from tacotron_tf.training.task import Batch, Loss, Outcome, Preview, Step, Update

logger = logging.getLogger(__name__)

_MOST_CLIPS_MEASURED = 30  # Of each held-out speaker.
_MOST_SPEAKERS_DRAWN = 10


class SpeakerEncoderTask(ModelTask):
    model: SpeakerEncoder
    best_by = "equal_error_rate"

    def __init__(
        self,
        settings: SpeakerEncoderTaskSettings,
        networks: Networks,
        store: FeatureStore,
        extras: Extras,
    ) -> None:
        super().__init__(settings, networks, store)
        self._trained, self._held_out = _split_speakers(store, settings)
        self._augmentation = Augmentation(extras, settings.augmentation, store.mel.sample_rate)
        people = len(self._trained) * (1 + len(settings.augmentation.warps))
        self.criterion = Criterion(settings.loss, self.model.settings.size, people)
        self.networks["criterion"] = self.criterion
        self._embed = self.model.for_one_clip()
        self.updates = [Update("encoder", list(self.networks), self.compute, pool=self._pool)]
        self._batch_size = 0  # Known once the engine asks for the order.

    def examples(self, split: Split) -> SpeakerCrops:
        """None for validation, which `metrics` does on whole clips."""
        speakers = self._trained if split == "train" else []
        return SpeakerCrops(self.store, speakers, self.settings, self._augmentation)

    def order(self, examples: Examples, data: DataSettings, seed: int) -> SpeakerSampler:
        each = self.settings.clips_per_speaker
        speakers, spare = divmod(data.batch_size, each)
        if spare or speakers < 2:
            raise SettingsError(
                f"data.batch_size must be a multiple of clips_per_speaker ({each}), for at least "
                f"2 speakers, not {data.batch_size}."
            )
        if speakers > len(self._trained):
            raise CorpusError(
                f"A batch needs {speakers} different speakers, but only {len(self._trained)} are "
                f"left to train on. Add speakers, or set data.batch_size="
                f"{len(self._trained) * each}."
            )
        self._batch_size = data.batch_size
        lengths, people = examples.lengths, examples.speakers
        return SpeakerSampler(lengths, data.batch_size, seed=seed, speakers=people, group_size=each)

    def compute(self, batch: Batch, step: Step) -> Outcome:
        real = real_rows(batch)
        rows = tf.reduce_sum(real)
        embeddings = self.model.embed_crops(batch["mel"], real, step.training)
        whole = self._in_place(embeddings, batch)
        if "pooled" in batch:
            # Every shard works out the whole batch's loss, and counts its own share of it. Only
            # this shard can move its own rows, so their gradient must not shrink by that share.
            change = whole - tf.stop_gradient(whole)
            whole = batch["pooled"] + change * self._batch_size / tf.maximum(rows, 1)
        groups = tf.reshape(whole, [-1, self.settings.clips_per_speaker, whole.shape[1]])
        losses = {"comparison": Loss(self.criterion.compare(groups) * rows, rows)}
        if self.settings.loss == "softmax_prototypical":
            errors = self.criterion.classify(embeddings, batch["speaker"])
            losses["classification"] = row_mean(errors, real)
        losses["scale"] = Loss(self.criterion.scale[0] * rows, rows, weight=0)
        return Outcome(losses)

    def metrics(self) -> dict[str, float]:
        if not self._held_out:
            return {}
        return {self.best_by: equal_error_rate(*self._embedded(self._held_out))}

    def previews(self) -> Iterator[Preview]:
        embeddings, names = self._embedded((self._held_out or self._trained)[:_MOST_SPEAKERS_DRAWN])
        yield Preview(embeddings=embeddings, labels=names)

    def _pool(self, batch: Batch, step: Step) -> Batch:
        embeddings = self.model.embed_crops(batch["mel"], real_rows(batch), step.training)
        return {"pooled": self._in_place(embeddings, batch)}

    def _in_place(self, embeddings: tf.Tensor, batch: Batch) -> tf.Tensor:
        """[the whole batch, E], with zeros in the rows of other shards."""
        places = tf.one_hot(tf.where(batch["frames"] > 0, batch["place"], -1), self._batch_size)
        return tf.matmul(places, embeddings, transpose_a=True)

    def _embedded(self, speakers: Sequence[Sequence[Clip]]) -> tuple[np.ndarray, list[str]]:
        clips = [clip for own in speakers for clip in own[:_MOST_CLIPS_MEASURED]]
        embeddings = [self._embed(self.store.read(clip, "mel")) for clip in clips]
        return np.array(embeddings), [self.store.speakers[clip.speaker].name for clip in clips]


def _split_speakers(
    store: FeatureStore, settings: SpeakerEncoderTaskSettings
) -> tuple[list[list[Clip]], list[list[Clip]]]:
    """The clips of each speaker to train on, and of each to hold out."""
    clips: dict[str, list[Clip]] = {speaker.name: [] for speaker in store.speakers}
    for clip in store.all_clips:
        clips[store.speakers[clip.speaker].name].append(clip)
    fewest = settings.clips_per_speaker
    if skipped := [name for name, own in clips.items() if len(own) < fewest]:
        shown = ", ".join(skipped[:10]) + (", ..." if skipped[10:] else "")
        message = "Skipping %d of %d speakers, who have fewer than %d clips: %s."
        logger.warning(message, len(skipped), len(clips), fewest, shown)
    # In the order of their hashes, so that the choice barely moves as a corpus grows.
    kept = clips.keys() - skipped
    names = sorted(kept, key=lambda name: (zlib.crc32(ascii(name).encode()), name))
    listed = [name for name in names if all(clip.split == "val" for clip in clips[name])]
    held = listed if len(listed) >= 2 else names[: settings.held_out_speakers]
    if len(names) - len(held) < 2:
        raise CorpusError(
            f"{len(names)} of {len(clips)} speakers have {fewest} clips or more: too few to train "
            f"on 2 and hold out {len(held) if held == listed else settings.held_out_speakers}.\n"
            "Give a folder with a subfolder for each of many speakers, or lower held_out_speakers."
        )
    logger.info("Training on %d speakers, and holding out %d.", len(names) - len(held), len(held))
    return [clips[name] for name in names if name not in held], [clips[name] for name in held]


class Criterion(Block):
    """The losses. Their scale, bias and classifier learn beside the encoder."""

    def __init__(self, loss: str, size: int, speakers: int) -> None:
        super().__init__()
        self.kind = loss
        self.scale = self.weight((1,), keras.initializers.Constant(10.0))
        self.bias = self.weight((1,), keras.initializers.Constant(-5.0))
        if loss == "softmax_prototypical":
            self.classifier = dense(size, speakers)

    def compare(self, embeddings: tf.Tensor) -> tf.Tensor:
        """[N, M, E] -> the mean loss of telling these speakers apart."""
        x = unit_length(embeddings)
        own = tf.eye(tf.shape(x)[0])[:, None]  # [N, 1, N]
        total = tf.reduce_sum(x, axis=1, keepdims=True)
        if self.kind.startswith("ge2e"):  # Each crop against every centroid, less itself.
            to_all = tf.einsum("nme,ke->nmk", x, unit_length(total[:, 0]))
            to_own = tf.reduce_sum(x * unit_length(total - x), axis=-1, keepdims=True)
            cosines = own * to_own + (1 - own) * to_all
        else:  # Each speaker's first crop against every speaker's others.
            cosines = tf.einsum("nme,ke->nmk", x[:, :1], unit_length(total[:, 0] - x[:, 0]))
        logits = tf.maximum(self.scale, 1e-6) * cosines + self.bias
        if self.kind == "ge2e_contrast":
            odds = tf.sigmoid(logits)
            nearest_other = tf.reduce_max(odds * (1 - own), axis=-1)
            return tf.reduce_mean(1 - tf.reduce_sum(odds * own, axis=-1) + nearest_other)
        return -tf.reduce_mean(tf.reduce_sum(own * tf.nn.log_softmax(logits), axis=-1))

    def classify(self, embeddings: tf.Tensor, speaker: tf.Tensor) -> tf.Tensor:
        """[B, E] -> [B]: the cross-entropy of naming each row's speaker."""
        logits = self.classifier(embeddings)
        return tf.nn.softmax_cross_entropy_with_logits(tf.one_hot(speaker, logits.shape[1]), logits)


def equal_error_rate(embeddings: np.ndarray, speakers: Sequence[object]) -> float:
    """Over all pairs of [clips, E] unit vectors: where as many are wrongly joined as parted."""
    labels = np.asarray(speakers)
    first, second = np.triu_indices(len(labels), k=1)
    scores, same = (embeddings @ embeddings.T)[first, second], labels[first] == labels[second]
    genuine, impostor = np.sort(scores[same]), np.sort(scores[~same])
    thresholds = np.append(np.unique(scores), np.inf)  # A pair is joined from the threshold up.
    parted = np.searchsorted(genuine, thresholds) / len(genuine)
    joined = 1 - np.searchsorted(impostor, thresholds) / len(impostor)
    return float(np.interp(0, parted - joined, parted))
