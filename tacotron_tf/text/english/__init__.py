"""English: how written forms are read, and how words are pronounced."""
