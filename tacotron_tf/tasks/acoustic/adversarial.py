"""An acoustic model with a discriminator and a phoneme classifier, which learn beside it.

The mel with the least error is an average of many ways to speak, and sounds muffled. A
discriminator makes the model commit to one. A classifier that knows each phoneme from the
recordings makes it keep similar ones apart.

Shapes: B sentences, T frames, W frames of a window, M bands, S symbols.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.layers.basic import Block, conv1d, dense, sequence_mask
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.losses import Loss, masked_mean
from tacotron_tf.layers.random import fold_in, next_seed, random_scope
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.layers.stacks import ConvolutionStack
from tacotron_tf.tasks.acoustic.task import AcousticTask, TacotronTask
from tacotron_tf.tasks.settings import Networks
from tacotron_tf.training.task import Batch, Outcome, Step, Update

_REAL, _FAKE = 1.0, 0.0
DISCRIMINATOR, CLASSIFIER = "critic", "listener"  # Their names in checkpoints.
# The classifier hears only a noisy envelope, or a model could please it with inaudible detail.
_CEPSTRA, _NOISE = 20, 0.3
_STACK = StackSettings("convolution", blocks=2, kernel=3, hidden=96, dropout=0.1)


class AdversarialTask(AcousticTask):
    """The task of `fastpitch` stages. Its `AdversarialSettings` turn the two networks on."""

    def __init__(self, settings: Any, networks: Networks, store: FeatureStore) -> None:
        super().__init__(settings, networks, store)
        self.symbols, has_mel = self.model.context.symbols, "mel" in self.model.streams
        if settings.adversarial_weight and has_mel:
            self.networks[DISCRIMINATOR] = MelDiscriminator(store.mel.bands)
            losses, scale = self._discriminator_losses, settings.discriminator_learning_rate_scale
            self.updates.append(Update(DISCRIMINATOR, [DISCRIMINATOR], losses, scale))
        if settings.listener_weight and has_mel:
            self.networks[CLASSIFIER] = PhonemeClassifier(store.mel.bands, len(self.symbols))
            losses, scale = self._classifier_losses, settings.classifier_learning_rate_scale
            self.updates.append(Update(CLASSIFIER, [CLASSIFIER], losses, scale))

    def compute(self, batch: Batch, step: Step) -> Outcome:
        """The generator's losses."""
        outputs, objective = self.forward(batch, step), self.objective(step)
        losses, aux = self.model.compute_losses(batch, outputs, objective), {}
        if DISCRIMINATOR in self.networks:
            mel, weight = outputs["mel"], self.settings.adversarial_weight
            losses["adversarial"] = self._least_squares(mel, batch, _REAL, objective.ramp * weight)
            aux["predicted_mel"] = mel
        if CLASSIFIER in self.networks:
            mel, weight = outputs["mel"], self.settings.listener_weight
            aligned = outputs if "alignment_logits" in outputs else batch  # By its own aligner.
            alignment = HardAlignment(aligned["durations"], tf.shape(mel)[1]).matrix
            places = tf.argmax(alignment, axis=-1, output_type=tf.int32)
            aux["phonemes"] = tf.gather(batch["symbols"], places, batch_dims=1)  # [B, T]
            errors, mask = self._phoneme_errors(mel, {**batch, **aux}, step)
            recorded, _ = self._phoneme_errors(batch["mel"], {**batch, **aux}, step)
            # To be as clear as the speaker is enough. Beyond that, the model would exaggerate.
            excess = tf.nn.relu(errors - tf.stop_gradient(recorded))
            losses["phoneme"] = masked_mean(excess, mask, objective.ramp * weight)
        return Outcome(losses, aux)

    def _discriminator_losses(self, batch: Batch, step: Step) -> Outcome:
        real = self._least_squares(batch["mel"], batch, _REAL)
        fake = self._least_squares(batch["predicted_mel"], batch, _FAKE)
        return Outcome({"real": real, "fake": fake})

    def _classifier_losses(self, batch: Batch, step: Step) -> Outcome:
        return Outcome({"phoneme": masked_mean(*self._phoneme_errors(batch["mel"], batch, step))})

    def _least_squares(
        self, mel: tf.Tensor, batch: Batch, target: float, weight: float | tf.Tensor = 1.0
    ) -> Loss:
        scores, mask = self.networks[DISCRIMINATOR](*self._window(mel, batch))
        errors = [tf.reduce_mean(tf.square(view - target), axis=-1) for view in scores]
        return masked_mean(tf.stack(errors, axis=-1), mask, weight)

    def _phoneme_errors(
        self, mel: tf.Tensor, batch: Batch, step: Step
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The cross-entropy and its mask, each [B, W, 1]. Pauses all sound alike, so are masked."""
        phonemes, mask = self._window(batch["phonemes"], batch)
        with random_scope(fold_in(step.seed, CLASSIFIER)):  # Both mels get the same noise.
            logits = self.networks[CLASSIFIER](*self._window(mel, batch), training=step.training)
        errors = tf.nn.sparse_softmax_cross_entropy_with_logits(phonemes, logits)
        return errors[..., None], mask * tf.gather(self.symbols.spoken, phonemes)[..., None]

    def _window(self, values: tf.Tensor, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        """[B, T, ...] -> a random window of each row, [B, W, ...], and its mask."""
        frames = self.settings.window_frames
        start = batch["seed"] % tf.maximum(batch["frames"] - frames + 1, 1)
        steps = tf.minimum(start[:, None] + tf.range(frames), tf.shape(values)[1] - 1)
        window = tf.gather(values, steps, batch_dims=1)
        return window, sequence_mask(batch["frames"], window)


class AdversarialTacotronTask(AdversarialTask, TacotronTask):
    """The task of `tacotron` stages."""


class Shape(NamedTuple):
    """One layer of a discriminator; pairs are (frames, bands)."""

    channels: int
    kernel: tuple[int, int]
    stride: tuple[int, int] = (1, 1)


# One looks at small patches of texture, the other at whole frames, with bands as its channels.
_PATCHES = (
    Shape(16, (3, 7), (1, 2)),
    Shape(32, (3, 5), (2, 2)),
    Shape(32, (3, 3), (1, 2)),
    Shape(1, (3, 3)),
)
_FRAMES = (Shape(96, (3, 1)), Shape(96, (5, 1), (2, 1)), Shape(96, (3, 1)), Shape(1, (3, 1)))


class MelDiscriminator(Block):
    """Tells a real spectrogram from a predicted one."""

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.patches = _layers(bands, 1, _PATCHES)
        self.frames = _layers(1, bands, _FRAMES)

    def call(self, mel: tf.Tensor, mask: tf.Tensor) -> tuple[list[tf.Tensor], tf.Tensor]:
        """Gives each view's scores, [B, T / 2, places], and which of those steps are real."""
        mel = (mel + 6) / 2
        views = [(self.patches, mel[..., None]), (self.frames, mel[:, :, None])]
        scores = []
        for layers, x in views:
            steps = mask[..., None]
            for index, layer in enumerate(layers):
                x *= steps  # Before the activation, whose fusion by oneDNN fails in training.
                x = layer(tf.nn.leaky_relu(x) if index else x)
                steps = steps[:, :: layer.stride[0]]
            scores.append(x[..., 0])
        return scores, steps[..., 0]


class _Layer(Block):
    """A convolution over [B, T, M, C], with a bias for each band: height matters in a spectrum."""

    def __init__(self, bands: int, inputs: int, shape: Shape) -> None:
        super().__init__()
        shape = Shape(*shape)  # A config holds it as a list.
        self.stride = shape.stride
        self.kernel = self.weight((*shape.kernel, inputs, shape.channels), "he_uniform")
        self.bias = self.weight((-(-bands // shape.stride[1]), shape.channels), "zeros")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        # "SAME" would move the stride's grid with the length of the batch.
        padding = [[0, 0], *([size // 2] * 2 for size in self.kernel.shape[:2]), [0, 0]]
        return tf.nn.conv2d(x, self.kernel, list(self.stride), padding) + self.bias


def _layers(bands: int, inputs: int, shapes: Sequence[Shape]) -> list[_Layer]:
    layers = []
    for shape in shapes:
        layers.append(_Layer(bands, inputs, shape))
        bands, inputs = layers[-1].bias.shape
    return layers


class PhonemeClassifier(Block):
    """Names each frame's phoneme from seven frames alone, so that it cannot guess from the word."""

    def __init__(self, bands: int, symbols: int) -> None:
        super().__init__()
        angles = np.outer(np.arange(bands) + 0.5, np.arange(_CEPSTRA)) * np.pi / bands
        scales = np.r_[0.5, 1, 1.5, np.full(_CEPSTRA - 3, 3)] / bands  # To about unit variance.
        self._to_cepstra = (np.cos(angles) * scales).astype(np.float32)  # [M, cepstra]
        self.input_projection = conv1d(_CEPSTRA, _STACK.hidden, 3)
        self.stack = ConvolutionStack(_STACK.hidden, _STACK)
        self.output_projection = dense(_STACK.hidden, symbols)

    def call(self, mel: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        """[B, T, M] -> [B, T, S] logits."""
        cepstra = (mel + 6) @ tf.constant(self._to_cepstra, mel.dtype)
        if training:
            cepstra += tf.random.stateless_normal(tf.shape(cepstra), next_seed(), stddev=_NOISE)
        x = self.input_projection(cepstra * mask)
        return self.output_projection(self.stack(x, mask, training=training))
