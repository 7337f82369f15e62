"""WaveNet (van den Oord et al., 2016), in the form that Parakeet gave it."""
