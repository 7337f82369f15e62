"""How many wrong transcripts the audit finds, and how many right ones it doubts.

    python benchmarks/audit_mismatches.py CORPUS [--output FEATURES]

Gives 30 clips another sentence of like length, and takes the last three words from 30 more.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from tacotron_tf.audio.quality import REMEDIES as SOUND_FAULTS
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams

EACH = 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--output", type=Path, help="A store whose audio features can be reused.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    entries = read_corpora([arguments.corpus], ReadingOptions(), Findings())
    true = [entry.text or "" for entry in entries]
    random = np.random.default_rng(arguments.seed)
    order = [int(index) for index in random.permutation(len(true)) if len(true[index].split()) > 3]
    swapped, shortened, texts = set(order[:EACH]), set(order[EACH : 2 * EACH]), list(true)
    for index in swapped:
        others = (true[other] for other in order if true[other] != true[index])
        texts[index] = min(others, key=lambda text: abs(len(text) - len(true[index])))
    for index in shortened:
        texts[index] = " ".join(true[index].split()[:-3])

    with tempfile.TemporaryDirectory() as folder:
        rows = (f"{entry.audio}|{text}\n" for entry, text in zip(entries, texts, strict=True))
        Path(folder, "list.txt").write_text("".join(rows), encoding="utf-8")
        output = arguments.output or Path(folder, "features")
        prepare([Path(folder, "list.txt")], output, load_hparams())
        report = json.loads((output / "report.json").read_text(encoding="utf-8"))
    findings = report["skipped"] + report["warnings"]
    flagged = {row["line"] - 1 for row in findings if row["kind"] not in SOUND_FAULTS}
    groups = {
        "Another sentence": swapped,
        "Last three words missing": shortened,
        "Unchanged": set(range(len(true))) - swapped - shortened,
    }
    for name, group in groups.items():
        found = len(group & flagged)
        print(f"{name}: {found} of {len(group)} flagged ({found / len(group):.1%})")


if __name__ == "__main__":
    main()
