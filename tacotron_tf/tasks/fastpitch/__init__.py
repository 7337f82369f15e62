"""The task of FastPitch."""
