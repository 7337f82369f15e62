"""A folder a family: its settings, which need no TensorFlow, and its network."""
