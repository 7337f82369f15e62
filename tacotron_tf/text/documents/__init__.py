"""Markdown, HTML, EPUB, PDF, DOCX and subtitles, read as a person would read them aloud."""
