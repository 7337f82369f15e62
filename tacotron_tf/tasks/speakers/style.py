"""The adversarial style recipe (Ma, McDuff and Song, 2019).

Each sentence is spoken twice. The paired branch follows the sentence's own recording, which is also
its reference. The unpaired branch takes its style from an unrelated clip and runs free, so only the
discriminator can say how well it did. Shapes: B sentences, T frames, M bands.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import Literal

import keras
import tensorflow as tf

from tacotron_tf.corpus.store import Clip, FeatureStore, Split
from tacotron_tf.errors import SettingsError
from tacotron_tf.feeders.examples import Example, Examples, seed_for
from tacotron_tf.feeders.utterances import Annotated, ClipPool, random_below
from tacotron_tf.layers.basic import Block, dense, sequence_mask
from tacotron_tf.layers.images import as_image, column_mask, halved, halving_convs
from tacotron_tf.layers.losses import real_rows, row_mean
from tacotron_tf.models.acoustic import Objective
from tacotron_tf.models.conditioning.network import ReferenceEncoder
from tacotron_tf.models.conditioning.settings import ReferenceEncoderSettings
from tacotron_tf.models.tacotron.settings import TacotronLossSettings, TeacherForcing
from tacotron_tf.tasks.acoustic.task import TacotronTask
from tacotron_tf.tasks.base import ClipByClip
from tacotron_tf.tasks.settings import Extras, Networks
from tacotron_tf.tasks.speakers.settings import StyleTaskSettings
from tacotron_tf.training.task import Batch, Loss, Outcome, Preview, Step, Update

_SHORTEST_FRAMES = 16  # Of an unpaired output, however early it stops.
# A teacher-forcing ratio of 0.
_FREE_RUNNING = Objective(TacotronLossSettings(teacher_forcing=TeacherForcing(0.0)), progress=1.0)
CLASSES = REAL, PAIRED, UNPAIRED = range(3)  # That the discriminator tells apart.


class StyleTask(TacotronTask):
    settings: StyleTaskSettings

    def __init__(
        self, settings: StyleTaskSettings, networks: Networks, store: FeatureStore, extras: Extras
    ) -> None:
        super().__init__(settings, networks, store)
        style = self.model.settings.identity.style
        if style is None or self.model.settings.features != "mel":
            raise SettingsError(
                "The style task needs a Tacotron that predicts mel and has "
                "acoustic.identity.style. Start from --model tacotron_style_small."
            )
        self._unpaired, self._labels = extras.unpaired, Labels(store, settings.labels)
        text_width = self.model.conditioning.width
        self.discriminator = Discriminator(store.mel.bands, text_width, settings.discriminator)
        self.texture = Texture(settings.texture_widths)
        learners = {"acoustic": self.model}
        if self._labels.names:
            self.classifier = learners["classifier"] = dense(style.size, len(self._labels.names))
        self.networks = learners | {"discriminator": self.discriminator, "texture": self.texture}
        self.updates = [
            Update("acoustic", list(learners), self._generate),
            Update("discriminator", ["discriminator"], self._discriminate),
        ]

    def examples(self, split: Split) -> Examples:
        crop = self.settings.reference_frames
        return WithUnpaired(super().examples(split), self.store, self._unpaired, self._labels, crop)

    def previews(self) -> Iterator[Preview]:
        """The two branches take turns."""
        for paired, (example, out) in zip(super().previews(), self._spoken_unpaired, strict=True):
            yield paired
            yield Preview(
                text=paired.text,
                alignment=out["alignment"],
                spectrograms={"predicted": out["mel"], "reference": example["other_mel"]},
                streams={name: out[name] for name in self.model.streams},
                free_running=True,
            )

    def _generate(self, batch: Batch, step: Step) -> Outcome:
        """Validation measures the reconstruction alone: the discriminator changes as it learns."""
        settings = self.settings
        paired = self.forward(batch, step)
        losses = self.model.compute_losses(batch, paired, self.objective(step))
        if not step.training:
            return Outcome(losses, {"paired_text": _mean_text(paired, batch)})
        rows, ramp = real_rows(batch), tf.minimum(step.progress / settings.ramp, 1.0)
        unpaired = self.model(_unpaired(batch), training=True, objective=_FREE_RUNNING)
        made = {
            "paired_mel": paired["mel"],
            "paired_text": _mean_text(paired, batch),
            "unpaired_mel": unpaired["mel"],
            "unpaired_text": _mean_text(unpaired, batch),
            "unpaired_frames": self._frames_spoken(unpaired, batch),
        }
        _, *fakes = self._logits({**batch, **made})
        fooled = sum(_cross_entropy(logits, REAL) for logits in fakes) / 2
        losses["adversarial"] = row_mean(fooled, rows, ramp * settings.adversarial_weight)
        distance = self.texture(
            made["unpaired_mel"], made["unpaired_frames"], batch["other_mel"], batch["other_frames"]
        )
        losses["style"] = row_mean(distance, rows, ramp * settings.style_weight)
        if self._labels.names:
            losses["label"] = self._label_loss({**batch, **made})
        return Outcome(losses, made)

    def _discriminate(self, batch: Batch, step: Step) -> Outcome:
        rows = real_rows(batch)
        if not step.training:  # Validation has no unpaired branch.
            logits = self.discriminator(batch["mel"], batch["frames"], batch["paired_text"])
            return Outcome({"real": row_mean(_cross_entropy(logits, REAL), rows)})
        real, paired, unpaired = self._logits(batch)
        losses = {
            "real": row_mean(_cross_entropy(real, REAL), rows),
            "paired": row_mean(_cross_entropy(paired, PAIRED), rows, 0.5),
            "unpaired": row_mean(_cross_entropy(unpaired, UNPAIRED), rows, 0.5),
        }
        return Outcome(losses)

    def _logits(self, batch: Batch) -> list[tf.Tensor]:
        """Logits for the real, paired and unpaired mels. In one batch, batch norm betrays none."""
        mel = _joined(batch, "mel", "paired_mel", "unpaired_mel")
        frames = _joined(batch, "frames", "frames", "unpaired_frames")
        text = _joined(batch, "paired_text", "paired_text", "unpaired_text")
        return tf.split(self.discriminator(mel, frames, text, training=True), 3)

    def _label_loss(self, batch: Batch) -> Loss:
        """The reference encoder must find a reference's label in it, and in what it led to."""
        mels = [batch[name] for name in ("mel", "paired_mel", "other_mel", "unpaired_mel")]
        frames = _joined(batch, "frames", "frames", "other_frames", "unpaired_frames")
        label = _joined(batch, "label", "label", "other_label", "other_label")
        longest = tf.maximum(tf.shape(batch["mel"])[1], tf.shape(batch["other_mel"])[1])
        mels = [tf.pad(mel, [[0, 0], [0, longest - tf.shape(mel)[1]], [0, 0]]) for mel in mels]
        encoder = self.model.conditioning.style.reference_encoder
        with keras.StatelessScope():  # Generated speech stays out of its running statistics.
            encoded = encoder(tf.concat(mels, 0), frames, training=True)
        errors = _cross_entropy(self.classifier(encoded), label)
        labelled = tf.tile(real_rows(batch), [4]) * tf.cast(label >= 0, tf.float32)
        return row_mean(errors, labelled, self.settings.label_weight)

    def _frames_spoken(self, out: Batch, batch: Batch) -> tf.Tensor:
        """Up to the stop token, if there is one, and at most the paired clip's length."""
        if not self.model.settings.decoder.stop_token:
            return batch["frames"]
        stops = tf.cumsum(tf.cast(out["stop"][..., 0] > 0, tf.int32), axis=1)
        spoken = 1 + tf.reduce_sum(tf.cast(stops == 0, tf.int32), axis=1)
        return tf.minimum(tf.maximum(spoken, _SHORTEST_FRAMES), batch["frames"])

    @functools.cached_property
    def _spoken_unpaired(self) -> ClipByClip:
        def speak(batch: Batch) -> Batch:
            outputs = self.model({n: x for n, x in _unpaired(batch).items() if n != "mel"})
            return outputs | {"mel": self.model.sharpened(outputs["mel"])}

        return ClipByClip(speak, self.examples(self.shown_split))


def _unpaired(batch: Batch) -> Batch:
    """The same text with the other clip as its reference. Its own recording gives only a length."""
    own = {name: values for name, values in batch.items() if name != "f0"}
    reference = {"reference": batch["other_mel"], "reference_frames": batch["other_frames"]}
    return own | reference | {"unpaired": tf.constant(True)}


def _joined(batch: Batch, *names: str) -> tf.Tensor:
    return tf.concat([batch[name] for name in names], axis=0)


def _mean_text(out: Batch, batch: Batch) -> tf.Tensor:
    """[B, C]. It passes no gradient, or the model could fool the discriminator through it."""
    mask = sequence_mask(batch["lengths"], out["memory"])
    total = tf.reduce_sum(out["memory"] * mask, axis=1)
    return tf.stop_gradient(total / tf.maximum(tf.reduce_sum(mask, axis=1), 1))


def _cross_entropy(logits: tf.Tensor, label: tf.Tensor | int) -> tf.Tensor:
    return -tf.reduce_sum(tf.one_hot(label, logits.shape[1]) * tf.nn.log_softmax(logits), axis=1)


class Discriminator(Block):
    """A mel [B, T, M] and the mean of its encoded text [B, C] -> logits of the classes."""

    def __init__(self, bands: int, text_width: int, settings: ReferenceEncoderSettings) -> None:
        super().__init__()
        self.encoder = ReferenceEncoder(bands, settings)
        self.joint = dense(settings.size + text_width, settings.size)
        self.output_projection = dense(settings.size, len(CLASSES))

    def call(
        self, mel: tf.Tensor, frames: tf.Tensor, text: tf.Tensor, training: bool = False
    ) -> tf.Tensor:
        both = tf.concat([self.encoder(mel, frames, training=training), text], axis=-1)
        return self.output_projection(tf.nn.relu(self.joint(both)))


class Texture(Block):
    """[B]: how far two mels' Gram matrices lie apart, in one random network that never learns."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.convs = halving_convs(widths, bias=False)

    def call(
        self, mel: tf.Tensor, frames: tf.Tensor, other: tf.Tensor, other_frames: tf.Tensor
    ) -> tf.Tensor:
        pairs = zip(self._grams(mel, frames), self._grams(other, other_frames), strict=True)
        return tf.add_n([tf.reduce_mean(tf.square(a - b), axis=[1, 2]) for a, b in pairs])

    def _grams(self, mel: tf.Tensor, frames: tf.Tensor) -> list[tf.Tensor]:
        """For each layer, [B, C, C]: the mean product of each two channels."""
        x, grams = as_image(mel, frames), []
        for conv in self.convs:
            x, frames = tf.nn.relu(conv(x)), halved(frames)
            x *= column_mask(frames, x)
            places = tf.cast(tf.maximum(frames, 1) * x.shape[2], tf.float32)[:, None, None]
            flat = tf.reshape(x, [tf.shape(x)[0], -1, x.shape[3]])
            grams.append(tf.matmul(flat, flat, transpose_a=True) / places)
        return grams


class Labels:
    """The styles that the corpus names, in its label column or as its speakers."""

    def __init__(self, store: FeatureStore, source: Literal["column", "speakers"]) -> None:
        self._source = source
        names = store.labels if source == "column" else [each.name for each in store.speakers]
        self.names = list(names) if len(names) > 1 else []

    def of(self, clip: Clip, store: FeatureStore) -> int:
        """An index into `names`, or -1. The clip may be from another store."""
        name = clip.label if self._source == "column" else store.speakers[clip.speaker].name
        return self.names.index(name) if name in self.names else -1


class WithUnpaired(Annotated):
    """Adds `label`, and `other_mel`, `other_frames` and `other_label` of a clip drawn at random.

    That comes from `unpaired`, or else from the training clips, with each speaker as likely.
    """

    def __init__(
        self,
        examples: Examples,
        store: FeatureStore,
        unpaired: FeatureStore | None,
        labels: Labels,
        crop: int,
    ) -> None:
        super().__init__(examples)
        others = unpaired.all_clips if unpaired else store.clips("train")
        self._pool = pool = ClipPool(unpaired or store, others, crop)
        by_id = {clip.id: labels.of(clip, store) for clip in store.all_clips}
        self._labels = tf.constant([by_id[name] for name in self.ids], tf.int32)
        self._other_labels = tf.constant([labels.of(c, unpaired or store) for c in pool.clips])
        number = tf.TensorSpec([], tf.int32)
        self.spec |= {"label": number, "other_label": number, "other_frames": number}
        self.spec["other_mel"] = pool.spec
        self.sizes["other_mel"] = [pool.longest] * len(self.ids)

    def read(self, index: tf.Tensor, seed: tf.Tensor) -> Example:
        own_seed = seed_for("unpaired", seed)
        group = random_below(len(self._pool.speakers), own_seed, "speaker")
        other = self._pool.draw(group, own_seed)
        mel = self._pool.mel(other, own_seed)
        return super().read(index, seed) | {
            "label": tf.gather(self._labels, index),
            "other_mel": mel,
            "other_frames": tf.shape(mel)[0],
            "other_label": tf.gather(self._other_labels, other),
        }
