"""The files that hold a voice, and how those of earlier releases are read."""
