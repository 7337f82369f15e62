"""Other toolkits' checkpoints and flags."""
