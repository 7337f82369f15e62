"""WaveGlow (Prenger, Valle and Catanzaro, 2019)."""
