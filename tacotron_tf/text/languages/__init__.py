"""What is particular to each language: its words as data, and its grammar."""
