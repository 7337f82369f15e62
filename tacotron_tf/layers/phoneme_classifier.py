"""Names the phoneme in each frame of a mel. Shapes: T frames, M bands, S symbols."""

import numpy as np
import tensorflow as tf

from tacotron_tf.layers.basic import Block, conv1d, dense
from tacotron_tf.layers.random import next_seed
from tacotron_tf.layers.settings import StackSettings
from tacotron_tf.layers.stacks import ConvolutionStack

_CEPSTRA = 20  # The envelope alone: a model could please it with fine detail that nobody hears.
_WIDTH = 96
_STACK = StackSettings("convolution", blocks=2, kernel=3, hidden=_WIDTH, dropout=0.1)
_NOISE = 0.3  # On the scaled cepstra. Likewise, it must not depend on small differences.


class PhonemeClassifier(Block):
    """Names each frame's phoneme from seven frames alone, so that it cannot guess from the word."""

    def __init__(self, bands: int, symbols: int) -> None:
        super().__init__()
        angles = np.outer(np.arange(bands) + 0.5, np.arange(_CEPSTRA)) * np.pi / bands
        scales = np.r_[0.5, 1, 1.5, np.full(_CEPSTRA - 3, 3)] / bands  # To about unit variance.
        self._to_cepstra = (np.cos(angles) * scales).astype(np.float32)  # [M, cepstra]
        self.input_projection = conv1d(_CEPSTRA, _WIDTH, 3)
        self.stack = ConvolutionStack(_WIDTH, _STACK)
        self.output_projection = dense(_WIDTH, symbols)

    def call(self, mel: tf.Tensor, mask: tf.Tensor, training: bool = False) -> tf.Tensor:
        """[B, T, M] -> [B, T, S] logits."""
        cepstra = (mel + 6) @ tf.constant(self._to_cepstra, mel.dtype)
        if training:
            cepstra += tf.random.stateless_normal(tf.shape(cepstra), next_seed(), stddev=_NOISE)
        x = self.input_projection(cepstra * mask)
        return self.output_projection(self.stack(x, mask, training=training))
