"""Parts of a report page: one HTML file, with no scripts and nothing to fetch."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
import soundfile

_STYLE = """
:root { color-scheme: light dark; --faint: #8884; --bar: #3b7dd8; --alarm: #d9480f }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2rem 0 .5rem } p { margin: .25rem 0 } small { opacity: .7 }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .35rem .6rem; border-bottom: 1px solid var(--faint) }
td { overflow-wrap: break-word; max-width: 34rem } audio { height: 2rem; vertical-align: middle }
"""


def head(title: str, style: str = "") -> str:
    """The page down to its heading. `style` is CSS to add."""
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; media-src data:; img-src data:">
<title>{title}</title>
<style>{_STYLE}{style}</style>
<h1>{title}</h1>"""


def escaped(*values: object) -> tuple[str, ...]:
    return tuple(escape(str(value)) for value in values)


def table(title: str, columns: Iterable[str], rows: Sequence[Sequence[str]], note: str = "") -> str:
    """Cells are HTML already. Without rows there is no table."""
    top = "".join(f"<th>{column}</th>" for column in columns)
    body = "\n".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return body and f"<h2>{title}</h2><p>{note}</p><table><tr>{top}</tr>\n{body}</table>"


def player(audio: np.ndarray, rate: int) -> str:
    file = io.BytesIO()
    soundfile.write(file, audio, rate, "PCM_16", format="FLAC")
    return f'<audio controls src="{data_url("audio/flac", file.getvalue())}"></audio>'


def data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
