"""FastPitch: every frame at once, from predicted durations and pitch."""
