"""How often the audit names a planted fault's cause, and how many untouched clips it flags.

    python -m benchmarks.audit_sound CORPUS [--clips 600]

Ten clips each get hiss 6 dB under the speech, a room's echo, a level 26 dB lower, and a sample
rate of 8 kHz that is then converted back.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import librosa
import numpy as np
import soundfile

from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.settings import ReadingOptions
from tacotron_tf.workflows.data.prepare import prepare
from tacotron_tf.workflows.hparams import load_hparams
from tests.audio.faults import PLANTED

CAUSES = ("noisy", "echo", "quiet", "low_bandwidth")
EACH = 10
RATE = 22050


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--clips", type=int, help="Use only this many, chosen at random.")
    parser.add_argument("--output", type=Path, help="A store whose audio features can be reused.")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    entries = read_corpora([arguments.corpus], ReadingOptions(), Findings())
    order = np.random.default_rng(arguments.seed).permutation(len(entries))[: arguments.clips]
    causes = dict(enumerate(np.repeat(CAUSES, EACH).tolist(), start=1))  # By line.
    with tempfile.TemporaryDirectory() as folder:
        rows = []
        for line, entry in enumerate((entries[index] for index in order), start=1):
            path = Path(entry.audio)
            if line in causes:
                spoilt = PLANTED[causes[line]](librosa.load(path, sr=RATE)[0], RATE)
                path = Path(folder, f"{entry.id}.wav")
                soundfile.write(path, spoilt, RATE)
            rows.append(f"{path}|{entry.text}\n")
        Path(folder, "list.txt").write_text("".join(rows), encoding="utf-8")
        output = arguments.output or Path(folder, "features")
        prepare([Path(folder, "list.txt")], output, load_hparams())
        report = json.loads((output / "report.json").read_text(encoding="utf-8"))

    kinds = defaultdict(set)
    for finding in report["skipped"] + report["warnings"]:
        kinds[finding["line"]].add(finding["kind"])
    for cause in CAUSES:
        found = [kinds.get(line, set()) for line in causes if causes[line] == cause]
        named, alone = sum(cause in each for each in found), found.count({cause})
        print(f"{cause}: named for {named} of {EACH}, and alone for {alone}")
    flagged, others = len(kinds.keys() - causes.keys()), len(order) - len(causes)
    print(f"Untouched: {flagged} of {others} flagged ({flagged / others:.1%})")


if __name__ == "__main__":
    main()
