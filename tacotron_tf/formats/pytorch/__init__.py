"""Reads PyTorch files with NumPy alone, and never runs what they ask to have run."""
