"""The tasks of the vocoders."""
