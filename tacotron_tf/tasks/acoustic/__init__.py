"""The tasks of the acoustic models."""
