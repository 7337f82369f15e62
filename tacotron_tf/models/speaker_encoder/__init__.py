"""Speaker encoders: from a clip to a vector that tells its speaker from others."""
