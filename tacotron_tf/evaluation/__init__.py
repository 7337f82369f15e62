"""Measures how good a voice is, and whether another is better."""
