"""Converts PyTorch checkpoints to our settings and weights. It never imports TensorFlow."""
