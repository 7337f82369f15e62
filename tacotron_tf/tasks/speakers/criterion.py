"""The losses that teach a speaker encoder. Shapes: N speakers, M crops of each, E channels."""

import keras
import tensorflow as tf

from tacotron_tf.layers.basic import Block, dense
from tacotron_tf.layers.images import unit_length


class Criterion(Block):
    """Its scale, its bias and its classifier learn beside the encoder."""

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
