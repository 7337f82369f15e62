"""Text to speech on TensorFlow 2 and Keras 3."""
