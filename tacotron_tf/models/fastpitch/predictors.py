"""The parts of FastPitch that decide how a sentence is said."""

import tensorflow as tf

from tacotron_tf.layers.basic import Block, Conv, LayerNorm, Seed, branch, dropout
from tacotron_tf.layers.stacks import make_stack
from tacotron_tf.models.fastpitch.settings import ContourSettings, PredictorSettings


class SymbolPredictor(Block):
    """[B, L, C] -> [B, L, 1]."""

    def __init__(self, inputs: int, settings: PredictorSettings) -> None:
        super().__init__()
        self.rate = settings.dropout
        widths = [inputs, *[settings.width] * (settings.layers - 1)]
        self.convs = [Conv(width, settings.width, settings.kernel) for width in widths]
        self.norms = [LayerNorm(settings.width) for _ in widths]
        self.output_projection = Conv(settings.width, 1)

    def call(self, x: tf.Tensor, valid: tf.Tensor, *, seed: Seed = None) -> tf.Tensor:
        for index, (conv, norm) in enumerate(zip(self.convs, self.norms, strict=True)):
            x = dropout(norm(tf.nn.relu(conv(x * valid))), self.rate, branch(seed, index))
        return self.output_projection(x) * valid


class ContourPredictor(Block):
    """[B, T, C] -> standardised pitch and the log-odds of voicing, each [B, T, 1]."""

    def __init__(self, inputs: int, settings: ContourSettings) -> None:
        super().__init__()
        self.liveliness = settings.liveliness
        self.input_projection = Conv(inputs, settings.width)
        self.stack = make_stack(settings.width, settings.stack)
        self.output_projection = Conv(settings.width, 2)

    def call(self, x: tf.Tensor, valid: tf.Tensor, *, seed: Seed = None) -> list[tf.Tensor]:
        hidden = self.stack(self.input_projection(x), valid, seed=seed)
        return tf.split(self.output_projection(hidden), 2, axis=-1)
