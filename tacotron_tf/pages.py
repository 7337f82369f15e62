"""Parts of a report page: one HTML file, with nothing to fetch."""

import base64
import hashlib
import io
from collections.abc import Sequence
from html import escape, unescape
from pathlib import Path
from typing import Literal

import numpy as np
import soundfile

Level = Literal["good", "warn", "bad"]  # Of a verdict, and its box's class.
STYLESHEET = Path(__file__).with_name("pages.css")  # The served pages link to it too.

# The only script that a page may run: a player that starts stops the others.
_SCRIPT = """addEventListener("play", ({ target }) => {
  for (const other of document.querySelectorAll("audio")) if (other !== target) other.pause();
}, true);"""
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()


def head(title: str, style: Path) -> str:
    """The page down to its heading. `style` is its own stylesheet."""
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; media-src data: file:; img-src data:;
  script-src 'sha256-{_SCRIPT_HASH}'">
<title>{title}</title>
<script>{_SCRIPT}</script>
<style>{STYLESHEET.read_text("utf-8")}{style.read_text("utf-8")}</style>
<h1>{title}</h1>"""


def escaped(*values: object) -> tuple[str, ...]:
    return tuple(escape(str(value)) for value in values)


def verdict(level: Level, headline: str, *paragraphs: str) -> str:
    """The box that opens a report. Its words are HTML already."""
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f'<section class="card verdict {level}"><h2>{headline}</h2>{body}</section>'


def table(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]], note: str = "") -> str:
    """Cells are HTML already. Without rows there is no table."""
    if not rows:
        return ""
    top = "".join(f"<th>{column}</th>" for column in columns)
    body = "\n".join(_row(columns, cells) for cells in rows)
    return f"<h2>{title}</h2><p>{note}</p><table><thead><tr>{top}</tr></thead>\n{body}</table>"


def _row(columns: Sequence[str], cells: Sequence[str]) -> str:
    """A narrow screen has no room for a header, so shows each cell's label."""
    labelled = (
        f'<td data-label="{escape(unescape(column))}">{cell}</td>'
        for column, cell in zip(columns, cells, strict=True)
    )
    return f"<tr>{''.join(labelled)}</tr>"


def player(name: str, address: str) -> str:
    """`name` tells a screen reader what it plays."""
    later = "" if address.startswith("data:") else ' preload="none"'
    return f'<audio controls{later} src="{escape(address)}" aria-label="{escape(name)}"></audio>'


def audio_url(audio: np.ndarray, rate: int) -> str:
    file = io.BytesIO()
    soundfile.write(file, audio, rate, "PCM_16", format="FLAC")
    return data_url("audio/flac", file.getvalue())


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
