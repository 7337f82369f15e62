"""The models that turn frames into sound: a file for each, and their settings together."""
