"""`report.html`: one file, with nothing to fetch. Users' text is escaped."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from tacotron_tf import pages
from tacotron_tf.audio import quality
from tacotron_tf.audio.io.reading import open_audio
from tacotron_tf.corpus.audit.report import PAGE, REPORT, Report
from tacotron_tf.corpus.audit.verdict import KEEP_FLAG, RARE, Verdict, example_words, problem_of
from tacotron_tf.corpus.entries import Finding, Fit, PendingClip
from tacotron_tf.corpus.readers.source import is_audio
from tacotron_tf.errors import AudioError
from tacotron_tf.formats.voice_spec import sentence_hash
from tacotron_tf.io.atomic import write_text
from tacotron_tf.pages import escaped, table
from tacotron_tf.text.frontend.front_end import FrontEnd

_WORST_CLIPS = 12
_OPEN_ROWS = 5  # Of each kind of finding. The others are folded away.
_MOST_ROWS = 500
_BINS = 30
_STYLE = Path(__file__).with_suffix(".css")

_EMBEDDED_SECONDS = 300  # Of each list. That is about 10 MB.
_LONGEST_SECONDS = 30
_HIGHEST_RATE = 24000


class Players:
    """Embeds a list's first clips. The rest play from their files, so the page stays small."""

    def __init__(self) -> None:
        self._seconds_left: float = _EMBEDDED_SECONDS

    def of(self, path: Path, span: tuple[float, float] | None, name: str) -> str:
        """Nothing for a file that holds no audio to play."""
        start, length = span or (0.0, _LONGEST_SECONDS)
        try:
            with open_audio(path, start) as source:
                if self._seconds_left <= 0:
                    part = f"#t={start:g},{start + length:g}" if span else ""
                    return pages.player(name, path.absolute().as_uri() + part)
                rate = min(source.rate, _HIGHEST_RATE)
                audio = source.read_mono(rate, min(length, _LONGEST_SECONDS))
        except AudioError:
            return ""
        self._seconds_left -= len(audio) / rate
        return pages.player(name, pages.audio_url(audio.clip(-1, 1), rate)) if len(audio) else ""


def write_page(report: Report) -> None:
    parts = [
        pages.head("Corpus report", _STYLE),
        _verdict(report.verdict),
        *(f"<p>{escape(line)}</p>" for line in report.statistics()),
        _findings(report, skipped=True),
        _findings(report, skipped=False),
        _worst_matches(report),
        _sound(report.usual_quality),
        _histograms(report),
        _coverage(report),
        _speakers(report.data["speakers"]),
    ]
    write_text(report.store.path / PAGE, "\n".join(parts))


def _verdict(verdict: Verdict) -> str:
    steps = [f"<b>{urgency}</b> {escape(step)}" for urgency, step in verdict.advice()]
    paragraphs = *steps[:1], escape(verdict.amount), *steps[1:]
    return pages.verdict(verdict.level, escape(verdict.headline), *paragraphs)


def _findings(report: Report, skipped: bool) -> str:
    """A list for each kind, with the worst first, under what to do about it."""
    findings = report.findings.skipped if skipped else report.findings.warnings
    parts = [f"<h2>{'Skipped' if skipped else 'Warnings'} ({len(findings)})</h2>"]
    for kind, cases in report.by_kind(findings).items():
        name, remedy = problem_of(kind)
        if skipped and kind in quality.REMEDIES:
            remedy += f" To keep these clips as they are, add {KEEP_FLAG}"
        players = Players()
        rows = [_clip(case, report.by_id.get(case.id), players) for case in cases[:_MOST_ROWS]]
        if len(cases) > _MOST_ROWS:
            rows.append(f"<p>These are the first {_MOST_ROWS}; {REPORT} has all.</p>")
        parts += f"<h3>{escape(name)} ({len(cases)})</h3><p>{escape(remedy)}</p>", _folded(rows)
    return "\n".join(parts) if findings else ""


def _worst_matches(report: Report) -> str:
    aligned = [clip for clip in report.clips if clip.fit != Fit() and clip.mismatch_score < 1]
    if not aligned:
        return ""
    players, front_end, rows = Players(), FrontEnd(report.store.text), []
    for clip in sorted(aligned, key=lambda clip: -clip.mismatch_score)[:_WORST_CLIPS]:
        score = f"Mismatch score {clip.mismatch_score:.2f}, worst at {clip.fit.worst_at:.1f} s."
        text = clip.entry.text or ""
        spoken = front_end.transcript(text).spoken
        if sentence_hash(spoken) != sentence_hash(text):
            score += f' The text was read as "{spoken}"'
        rows.append(_clip(Finding.about(clip.entry, "", score), clip, players))
    note = "Of the clips under the limit of 1, these fit their transcripts least well."
    return f"<h2>Worst matches</h2><p>{note}</p>{_folded(rows)}"


def _clip(finding: Finding, clip: PendingClip | None, players: Players) -> str:
    # A recording that has no transcript is listed nowhere, and so is its own source.
    audio = finding.audio or (finding.source if is_audio(finding.source) else "")
    file = Path(audio)
    # An id has folders in it where the files' names alone would collide.
    name = finding.id + file.suffix if finding.id.endswith(file.stem) else file.name
    text = f"<q>{escape(clip.entry.text)}</q><br>" if clip and clip.entry.text else ""
    player = players.of(file, finding.span, name) if audio else ""
    return (
        f'<div class="clip"><div><b title="{escape(audio)}">{escape(name)}</b> '
        f'<small title="{escape(finding.source)}">{escape(Path(finding.source).name)}, '
        f"line {finding.line}</small><br>{text}{escape(finding.reason)}</div>{player}</div>"
    )


def _folded(rows: Sequence[str]) -> str:
    shown, rest = "\n".join(rows[:_OPEN_ROWS]), "\n".join(rows[_OPEN_ROWS:])
    return shown + (rest and f"<details><summary>Show the others</summary>{rest}</details>")


def _sound(usual: quality.Quality | None) -> str:
    if usual is None:
        return ""
    measurements = [
        ("Level of the speech", usual.level_db, "{:.0f} dBFS", "under", quality.QUIET_DB),
        ("Signal-to-noise ratio", usual.snr_db, "{:.0f} dB", "under", quality.NOISY_SNR_DB),
        ("Reverberation", usual.reverb_seconds, "{:.2f} s", "over", quality.REVERBERANT_SECONDS),
        ("Bandwidth", usual.bandwidth_hz, "{:,.0f} Hz", "under", quality.NARROW_HZ),
    ]
    rows = [
        (name, form.format(value), f"{side} {form.format(limit)}")
        for name, value, form, side, limit in measurements
        if value is not None
    ]
    note = "A clip is also flagged when it is much worse than its speaker's others."
    return table("Sound", ("", "Median clip", "Flagged"), rows, note)


def _histograms(report: Report) -> str:
    clips = report.clips
    seconds = np.array([clip.seconds for clip in clips])
    qualities = [clip.quality for clip in clips if clip.quality]
    charts = {
        "Seconds": seconds,
        "Characters": np.array([len(clip.entry.text or "") for clip in clips]),
        "Sounds a second": np.array([clip.sounds for clip in clips]) / seconds,
        "Mismatch score": np.array([clip.mismatch_score for clip in clips]),
        "Level, dBFS": np.array([each.level_db for each in qualities]),
        "Signal-to-noise ratio, dB": np.array([each.snr_db for each in qualities if each.snr_db]),
    }
    figures = "".join(_histogram(name, values) for name, values in charts.items() if values.any())
    return figures and f'<h2>Kept clips</h2><div class="grid">{figures}</div>'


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
        f'height="110" preserveAspectRatio="none" role="img" aria-label="Histogram">{bars}</svg>'
        f'<div class="axis">{ticks}</div></figure>'
    )


def _coverage(report: Report) -> str:
    counts = report.coverage
    ordered = sorted(counts, key=counts.__getitem__)
    examples = example_words(report.store, (name for name in ordered if counts[name] < RARE))

    def cell(name: str) -> str:
        label = f"{escape(name)}<span>{counts[name]}</span>"
        if name not in examples:
            return f"<div>{label}</div>"
        words = escape(f"as in {', '.join(examples[name])}") if examples[name] else ""
        return f'<div class="bad">{label}<small>{words}</small></div>'

    rare, common = map(cell, examples), (cell(name) for name in ordered if name not in examples)
    note = f"These are heard fewer than {RARE} times. Record more words that have them."
    if not examples:
        note = f"Every sound is heard at least {RARE} times."
    section = (
        f'<h2>Phoneme coverage</h2><p>{note}</p><div class="sounds">{"".join(rare)}</div><details>'
        f'<summary>Show the common sounds</summary><div class="sounds">{"".join(common)}</div>'
        "</details>"
    )
    return section if counts else ""


def _speakers(speakers: list[dict[str, Any]]) -> str:
    rows = [
        escaped(row["name"], row["clips"], f"{row['pitch_mean']:.0f} ± {row['pitch_std']:.0f} Hz")
        for row in speakers[:_MOST_ROWS]
    ]
    return table("Speakers", ("Name", "Clips", "Pitch"), rows)
