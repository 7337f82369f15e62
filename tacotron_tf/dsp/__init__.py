"""Signal processing in TensorFlow, with no weights: excitation, harmonics, noise and pitch."""
