"""The two kinds of model that a voice runs. Any `keras.Layer` with their methods will do."""

from tacotron_tf.models.acoustic import AcousticModel, Tensors
from tacotron_tf.models.vocoder import Vocoder

__all__ = ["AcousticModel", "Tensors", "Vocoder"]
