"""The presets' optimisers, which also work in a plain `fit`, and their learning-rate schedules."""

from tacotron_tf.training.optimizers.rules import LAMB, SGD, Adam, Muon, RAdam

__all__ = ["LAMB", "SGD", "Adam", "Muon", "RAdam"]
