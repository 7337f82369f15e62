"""Audio files and their features, in NumPy."""
