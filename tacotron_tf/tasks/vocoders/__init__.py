"""The tasks of the large vocoders."""
