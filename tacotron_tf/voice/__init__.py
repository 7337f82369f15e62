"""A trained voice: its folder, and `Voice`, which speaks through a backend loaded by name."""
