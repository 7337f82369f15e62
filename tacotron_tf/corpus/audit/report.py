"""What `prepare` tells of a corpus: `report.json`, and a summary for the terminal."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tacotron_tf.audio.quality import Quality, median_quality
from tacotron_tf.config import to_dict
from tacotron_tf.corpus.audit.verdict import count_phonemes, judge_corpus
from tacotron_tf.corpus.entries import Clips, Finding, Findings
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.errors import count
from tacotron_tf.io.atomic import write_text

VERSION = 1
REPORT = "report.json"
PAGE = "report.html"

_EXAMPLES = 3  # Of each kind of finding, on the terminal.
# By kind of finding, a measurement that is lowest for the worst clip.
_SOUNDNESS: dict[str, Callable[[Quality], float]] = {
    "noisy": lambda sound: sound.snr_db or 0,
    "quiet": lambda sound: sound.level_db,
    "low_bandwidth": lambda sound: sound.bandwidth_hz,
    "clipped": lambda sound: -sound.clipped_share,
    "echo": lambda sound: -(sound.reverb_seconds or 0) - (sound.echo_gain or 0),
}


class Report:
    """`clips` are those that were kept, and `extracted` all that had sound."""

    def __init__(
        self, store: FeatureStore, clips: Clips, extracted: Clips, findings: Findings
    ) -> None:
        self.store, self.clips, self.findings = store, clips, findings
        self.by_id = {clip.entry.id: clip for clip in extracted}
        self.coverage = count_phonemes(store)
        seconds = sum(clip.sound.samples for clip in clips) / store.mel.sample_rate
        self.verdict = judge_corpus(findings, len(clips), seconds, self.coverage)
        qualities = [clip.quality for clip in extracted if clip.quality]
        self.usual_quality = median_quality(qualities) if qualities else None
        speakers = Counter(clip.speaker for clip in store.all_clips)
        self.data: dict[str, Any] = {
            "version": VERSION,
            "verdict": to_dict(self.verdict),
            "kept": len(clips),
            "hours": round(seconds / 3600, 6),
            "train": len(store.clips("train")),
            "val": len(store.clips("val")),
            "characters": _spread([len(clip.text) for clip in store.all_clips]),
            "symbols": _spread([len(clip.symbols) for clip in store.all_clips]),
            "frames": _spread([clip.frames for clip in clips]),
            "sample_rates": dict(Counter(clip.sound.rate for clip in clips).most_common()),
            "mixed_down": sum(clip.sound.channels > 1 for clip in clips),
            "speakers": [
                to_dict(speaker) | {"clips": speakers[index]}
                for index, speaker in enumerate(store.speakers)
            ],
            "coverage": self.coverage,
            "skipped": to_dict(_in_order(findings.skipped)),
            "warnings": to_dict(_in_order(findings.warnings)),
            "quality": {clip.entry.id: to_dict(clip.quality) for clip in extracted if clip.quality},
        }

    def save(self) -> None:
        write_text(self.store.path / REPORT, json.dumps(self.data, indent=1, ensure_ascii=False))

    def statistics(self) -> Iterator[str]:
        data = self.data
        yield (
            f"Kept {count(data['kept'], 'clip')} ({data['hours']:.2f} hours) of "
            f"{count(len(data['speakers']), 'speaker')}: {data['train']} to train on, "
            f"{data['val']} held out."
        )
        lengths = {"characters": "Text length", "symbols": "Text length", "frames": "Mel length"}
        for unit, name in lengths.items():
            if (spread := data[unit])["max"]:
                yield f"{name}: {spread['min']} to {spread['max']} {unit}, mean {spread['mean']}."
        if data["kept"]:
            rates = ", ".join(f"{n} at {rate} Hz" for rate, n in data["sample_rates"].items())
            mixed = f"; {data['mixed_down']} mixed down to mono" if data["mixed_down"] else ""
            yield f"Recordings: {rates}{mixed}. Stored at {self.store.mel.sample_rate} Hz."
        if unheard := [symbol for symbol, n in data["coverage"].items() if not n]:
            yield f"Never heard, so the voice will not learn them: {' '.join(unheard)}."

    def by_kind(self, findings: list[Finding]) -> dict[str, list[Finding]]:
        """The commonest kind first, and within each the worst case first."""

        def soundness(finding: Finding) -> float:
            clip = self.by_id.get(finding.id)
            if clip and clip.quality and finding.kind in _SOUNDNESS:
                return _SOUNDNESS[finding.kind](clip.quality)
            return -clip.mismatch_score if clip and finding.kind == "mismatched" else 0

        kinds = Counter(finding.kind for finding in findings).most_common()
        ranked = sorted(_in_order(findings), key=soundness)
        return {kind: [each for each in ranked if each.kind == kind] for kind, _ in kinds}

    def problems(self) -> Iterator[str]:
        """A count for each kind of finding, with its worst few cases."""
        lists = {"Skipped": self.findings.skipped, "Warned of": self.findings.warnings}
        for verb, findings in lists.items():
            for kind, cases in self.by_kind(findings).items():
                n, seconds = len(cases), sum(finding.seconds for finding in cases)
                lost = f" ({seconds / 60:.1f} minutes)" if seconds >= 3 else ""
                yield f"{verb} {n}, {kind.replace('_', ' ')}{lost}:"
                yield from (f"  {finding}" for finding in cases[:_EXAMPLES])
                if n > _EXAMPLES:
                    yield f"  and {n - _EXAMPLES} more"


def _spread(values: list[int]) -> dict[str, float]:
    values = values or [0]
    return {"min": min(values), "mean": round(float(np.mean(values)), 1), "max": max(values)}


def _in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (finding.source, finding.line))


def rejected_ids(folder: Path) -> set[str]:
    """The clips that had sound and were still skipped, by the folder's report if it has one."""
    try:
        skipped = json.loads((folder / REPORT).read_bytes())["skipped"]
        return {finding["id"] for finding in skipped if finding["seconds"]}
    except (OSError, ValueError, KeyError, TypeError):
        return set()
