"""Runs a voice's networks, in Keras or in LiteRT, and makes the exported graphs."""
