"""Markdown, HTML and EPUB, read as a person would read them aloud."""
