"""SSML: markup for pauses, pace, pitch, volume and pronunciation."""
