"""The flags of keithito's and NVIDIA's training scripts."""
