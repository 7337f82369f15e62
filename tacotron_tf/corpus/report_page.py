"""`report.html`: one file, with no scripts and nothing to fetch. Users' text is escaped."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from tacotron_tf.corpus.clips import Fit, Take
from tacotron_tf.corpus.report import PAGE, REPORT, Report
from tacotron_tf.corpus.streams import Streams
from tacotron_tf.pages import escaped, head, player, table
from tacotron_tf.storage.atomic import write_bytes

_WORST_CLIPS = 12
_MOST_ROWS = 500
_BINS = 30
_RARE = 10  # A sound heard fewer times is seldom learnt.

_STYLE = """
.charts { display: grid; grid-template-columns: repeat(auto-fit, minmax(14rem, 1fr)); gap: 1.5rem }
figure { margin: 0 } svg { fill: var(--bar); border-bottom: 1px solid var(--faint); display: block }
.axis { display: flex; justify-content: space-between }
.sounds { display: grid; grid-template-columns: repeat(auto-fill, minmax(6rem, 1fr)); gap: .3rem }
.sounds span { padding: .15rem .5rem; border: 1px solid var(--faint); border-radius: .25rem }
.sounds small { float: right } .sounds .rare { color: var(--alarm); border-color: var(--alarm) }
"""


def write_page(report: Report, heard: Sequence[Take]) -> None:
    """`heard` are all the takes with stored features, the skipped ones too."""
    data = report.data
    parts = [
        head("Corpus report", _STYLE),
        *(f"<p>{escape(line)}</p>" for line in report.statistics()),
        f"<p>Skipped: {len(data['skipped'])}. Warnings: {len(data['warnings'])}.</p>",
        _histograms(report),
        _worst_clips(report, heard),
        _findings("Skipped", data["skipped"]),
        _findings("Warnings", data["warnings"]),
        _coverage(data["coverage"]),
        _speakers(data["speakers"]),
    ]
    write_bytes(report.store.path / PAGE, "\n".join(parts).encode("utf-8", "backslashreplace"))


def _histograms(report: Report) -> str:
    takes = report.takes
    seconds = np.array([take.sound.samples for take in takes]) / report.store.mel.sample_rate
    charts = {
        "Seconds": seconds,
        "Characters": np.array([len(take.entry.text or "") for take in takes]),
        "Sounds a second": np.array([take.sounds for take in takes]) / seconds,
        "Mismatch score": np.array([take.suspicion for take in takes]),
    }
    figures = "".join(_histogram(name, values) for name, values in charts.items() if values.any())
    return figures and f'<h2>Kept clips</h2><div class="charts">{figures}</div>'


def _histogram(name: str, values: np.ndarray) -> str:
    whole = np.issubdtype(values.dtype, np.integer)
    width = 1 + np.ptp(values) // _BINS  # Whole numbers need bins of a whole width.
    bins = np.arange(values.min(), values.max() + width + 1, width) if whole else _BINS
    counts, edges = np.histogram(values, bins)
    heights = np.ceil(100 * counts / counts.max())
    bars = "".join(
        f'<rect x="{x}" y="{100 - height:g}" width=".9" height="{height:g}">'
        f"<title>{counts[x]} from {edges[x]:.3g} to {edges[x + 1]:.3g}</title></rect>"
        for x, height in enumerate(heights)
    )
    ticks = "".join(f"<small>{tick:.3g}</small>" for tick in np.linspace(edges[0], edges[-1], 3))
    return (
        f'<figure><figcaption>{name}</figcaption><svg viewBox="0 0 {len(counts)} 100" width="100%" '
        f'height="110" preserveAspectRatio="none">{bars}</svg><div class="axis">{ticks}</div>'
        "</figure>"
    )


def _worst_clips(report: Report, heard: Sequence[Take]) -> str:
    aligned = [take for take in heard if take.fit != Fit()]
    worst = sorted(aligned, key=lambda take: -take.suspicion)[:_WORST_CLIPS]
    kept, streams = set(report.takes), Streams(report.store.path)

    def listen(take: Take) -> str:
        if "waveform" not in take.keys:
            return ""
        return player(streams.read("waveform", take.keys["waveform"]), report.store.mel.sample_rate)

    rows = [
        (
            *escaped(take.entry.id, take.entry.line, take.entry.text),
            f"{take.suspicion:.2f}",
            f"{take.fit.worst_at:.1f}&nbsp;s",
            "kept" if take in kept else "skipped",
            listen(take),
        )
        for take in worst
    ]
    note = "From a score of 1, the transcript is taken not to match the audio."
    columns = "Clip", "Line", "Transcript", "Score", "Worst&nbsp;at", "", "Listen"
    return table("Worst matches", columns, rows, note)


def _findings(title: str, findings: list[dict[str, Any]]) -> str:
    rows = [
        escaped(row["id"], row["reason"], row["source"], row["line"])
        for row in findings[:_MOST_ROWS]
    ]
    note = f"The first {_MOST_ROWS}; {REPORT} has all." if len(findings) > _MOST_ROWS else ""
    return table(f"{title} ({len(findings)})", ("Clip", "Reason", "File", "Line"), rows, note)


def _coverage(counts: dict[str, int]) -> str:
    cells = "".join(
        f'<span class="{"rare" * (n < _RARE)}">{escape(symbol)}<small>{n}</small></span>'
        for symbol, n in sorted(counts.items(), key=lambda item: item[1])
    )
    return cells and (
        f"<h2>Phoneme coverage</h2><p>How often each sound is heard. Those under {_RARE} are "
        f'marked: record more words that have them.</p><div class="sounds">{cells}</div>'
    )


def _speakers(speakers: list[dict[str, Any]]) -> str:
    rows = [
        escaped(row["name"], row["clips"], f"{row['pitch_mean']:.0f} ± {row['pitch_std']:.0f} Hz")
        for row in speakers[:_MOST_ROWS]
    ]
    return table("Speakers", ("Name", "Clips", "Pitch"), rows)
