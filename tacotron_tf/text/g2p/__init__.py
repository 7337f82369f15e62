"""Grapheme to phoneme: each pronouncer turns words into one kind of symbol."""
