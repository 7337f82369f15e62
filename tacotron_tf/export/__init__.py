"""A voice in the forms that other programs run."""
