"""The task of both Tacotrons."""
