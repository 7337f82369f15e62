"""Trains a speaker encoder on batches of N speakers by M crops."""

import functools
import logging
import zlib
from collections.abc import Iterator, Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore, Split
from tacotron_tf.errors import CorpusError, SettingsError
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.feeders.sampler import SpeakerSampler
from tacotron_tf.layers.losses import real_rows, row_mean
from tacotron_tf.models.speaker_encoder.network import SpeakerEncoder
from tacotron_tf.models.speaker_encoder.verification import equal_error_rate
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.tasks.speakers.augmentation import Augmentation
from tacotron_tf.tasks.speakers.criterion import Criterion
from tacotron_tf.tasks.speakers.crops import SpeakerCrops
from tacotron_tf.tasks.speakers.settings import SpeakerEncoderTaskSettings
from tacotron_tf.training.settings import DataSettings
from tacotron_tf.training.task import Batch, Loss, Outcome, Preview, Step, Task, Update

logger = logging.getLogger(__name__)

_MOST_CLIPS_MEASURED = 30  # Of each held-out speaker.
_MOST_SPEAKERS_DRAWN = 10


class SpeakerEncoderTask(Task):
    best_by = "equal_error_rate"

    def __init__(
        self,
        settings: SpeakerEncoderTaskSettings,
        networks: Mapping[str, keras.Layer],
        store: FeatureStore,
        extras: Extras,
    ) -> None:
        self.settings, self.store = settings, store
        self.encoder: SpeakerEncoder = networks["encoder"]
        self._trained, self._held_out = _split_speakers(store, settings)
        self._augmentation = Augmentation(extras, settings.augmentation, store.mel.sample_rate)
        people = len(self._trained) * (1 + len(settings.augmentation.warps))
        self.criterion = Criterion(settings.loss, self.encoder.settings.size, people)
        self.networks = {"encoder": self.encoder, "criterion": self.criterion}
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
        return SpeakerSampler(
            examples.lengths,
            data.batch_size,
            seed=seed,
            speakers=examples.speakers,
            group_size=each,
        )

    def compute(self, batch: Batch, step: Step) -> Outcome:
        real = real_rows(batch)
        rows = tf.reduce_sum(real)
        embeddings = self.encoder.embed_crops(batch["mel"], real, step.training)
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
        return (
            {self.best_by: equal_error_rate(*self._embedded(self._held_out))}
            if self._held_out
            else {}
        )

    def previews(self) -> Iterator[Preview]:
        embeddings, names = self._embedded((self._held_out or self._trained)[:_MOST_SPEAKERS_DRAWN])
        yield Preview(embeddings=embeddings, labels=names)

    def _pool(self, batch: Batch, step: Step) -> Batch:
        real = real_rows(batch)
        embeddings = self.encoder.embed_crops(batch["mel"], real, step.training)
        return {"pooled": self._in_place(embeddings, batch)}

    def _in_place(self, embeddings: tf.Tensor, batch: Batch) -> tf.Tensor:
        """[the whole batch, E], with zeros in the rows of other shards."""
        places = tf.one_hot(tf.where(batch["frames"] > 0, batch["place"], -1), self._batch_size)
        return tf.matmul(places, embeddings, transpose_a=True)

    def _embedded(self, speakers: Sequence[Sequence[Clip]]) -> tuple[np.ndarray, list[str]]:
        clips = [clip for own in speakers for clip in own[:_MOST_CLIPS_MEASURED]]
        embeddings = [self._embed(self.store.read(clip, "mel")) for clip in clips]
        return np.array(embeddings), [self.store.speakers[clip.speaker].name for clip in clips]

    @functools.cached_property
    def _embed(self) -> tf.types.experimental.PolymorphicFunction:
        return self.encoder.for_one_clip()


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
    names = sorted(
        clips.keys() - skipped, key=lambda name: (zlib.crc32(ascii(name).encode()), name)
    )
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
