"""Keras blocks and signal operations that models share."""
