"""Mandarin: Hanzi or pinyin in, initials and finals with tones out."""
