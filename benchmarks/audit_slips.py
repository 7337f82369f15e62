"""Whether the audit finds where a list's rows slip, and how many right clips it skips.

    python benchmarks/audit_slips.py CORPUS [--clean OTHER_CORPUS] [--slips 10]

In each trial one random line is dropped from the transcripts of the corpus's first 200 clips, or
one is added, and the rest move up or down. A clip is wrong if its text is no longer its own. The
same clips are also prepared as they are, and so is each `--clean` corpus.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

import numpy as np

from tacotron_tf.corpus.entries import Entry, Findings
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams


def audit(entries: list[Entry], texts: list[str], output: Path) -> tuple[set[int], list[int]]:
    """The lines that are skipped, and those from which the verdict says that the rows slip."""
    listing = output.with_suffix(".txt")
    rows = (f"{entry.audio}|{text}\n" for entry, text in zip(entries, texts, strict=False))
    listing.write_text("".join(rows), encoding="utf-8")
    prepare([listing], output, load_hparams(), ReadingOptions(columns=("audio", "text")))
    report = json.loads((output / "report.json").read_text(encoding="utf-8"))
    named = re.findall(r"shifted from line (\d+)", " ".join(report["verdict"]["steps"]))
    return {row["line"] for row in report["skipped"]}, [int(line) for line in named]


def main(arguments: argparse.Namespace, folder: Path) -> None:
    def read(corpus: str) -> tuple[list[Entry], list[str]]:
        entries = read_corpora([corpus], ReadingOptions(), Findings())
        return entries, [entry.text or "" for entry in entries]

    entries, true = read(arguments.corpus)
    entries, random = entries[: arguments.clips], np.random.default_rng(arguments.seed)
    found = wrong = kept = 0
    for trial, line in enumerate(random.choice(len(entries) - 5, arguments.slips, False) + 1):
        rest = [true[-1], *true[line - 1 :]] if trial % 2 else true[line:]
        texts = (true[: line - 1] + rest)[: len(entries)]
        skipped, named = audit(entries, texts, folder / "slipped")
        changed = {n + 1 for n, text in enumerate(texts) if text != true[n]}
        found += len(named) == 1 and abs(named[0] - line) <= 1
        wrong, kept = wrong + len(changed), kept + len(changed - skipped)
        print(
            f"{'Added' if trial % 2 else 'Dropped'} line {line}: named {named}, and kept "
            f"{len(changed - skipped)} of {len(changed)} wrong clips."
        )
    print(f"Named within one line: {found} of {arguments.slips}. Kept: {kept} of {wrong} wrong.")

    for number, (own, texts) in enumerate([(entries, true), *map(read, arguments.clean)]):
        skipped, named = audit(own, texts, folder / (f"clean{number}" if number else "slipped"))
        print(f"Right clips skipped: {len(skipped)} of {len(own)}. Slips named: {len(named)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--clean", action="append", default=[])
    parser.add_argument("--clips", type=int, default=200)
    parser.add_argument("--slips", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, help="A folder whose features can be reused.")
    with tempfile.TemporaryDirectory() as temporary:
        main(arguments := parser.parse_args(), arguments.output or Path(temporary))
