"""Times `prepare` from an empty store, and measures how it grows with the corpus.

    python benchmarks/prepare_speed.py CORPUS [--copies 10]

Each copy is the corpus at a slightly different speed, so that no clip is a duplicate. Memory is
the peak sum of the resident sets of the command and its workers. Needs psutil.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil
import soundfile

from tacotron_tf.corpus.entries import Entry, Findings
from tacotron_tf.corpus.readers.registry import read_corpora
from tacotron_tf.corpus.settings import ReadingOptions

COMMAND = [sys.executable, "-c", "from tacotron_tf.cli.main import main; main()", "prepare"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.megabytes:.0f} MB"


def measure(corpus: Path, output: Path) -> Cost:
    before, began, peak = os.times(), time.perf_counter(), 0
    command = [*COMMAND, "--input", str(corpus), "--output", str(output)]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    if process.returncode:
        sys.exit("`prepare` failed.")
    after = os.times()
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Cost(time.perf_counter() - began, cpu, peak / 1e6)


def write_copies(entries: list[Entry], copies: int, folder: Path) -> Path:
    (folder / "wavs").mkdir(parents=True)
    with (folder / "metadata.csv").open("w", encoding="utf-8") as rows:
        for index, entry in enumerate(entries):
            samples, rate = soundfile.read(entry.audio, dtype="int16")
            for copy in range(copies):
                speed = 1 + 0.004 * (copy - copies // 2)
                path = folder / "wavs" / f"{index}_{copy}.flac"
                soundfile.write(path, samples[copy:], round(rate * speed / 10) * 10)
                rows.write(f"{path.stem}|{entry.text}\n")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--copies", type=int, default=0)
    arguments = parser.parse_args()
    entries = read_corpora([arguments.corpus], ReadingOptions(), Findings())
    audio = sum(soundfile.info(entry.audio).duration for entry in entries)
    with tempfile.TemporaryDirectory() as folder:
        one = measure(arguments.corpus, Path(folder, "one"))
        print(f"From an empty store: {one}; {audio / one.seconds:.0f} times real time", flush=True)
        print(f"Again, unchanged: {measure(arguments.corpus, Path(folder, 'one'))}", flush=True)
        if arguments.copies:
            corpus = write_copies(entries, arguments.copies, Path(folder, "corpus"))
            many = measure(corpus, Path(folder, "many"))
            ratios = ", ".join(f"{new / old:.2f}" for new, old in zip(many, one, strict=True))
            print(f"{arguments.copies} copies: {many}; as ratios, {ratios}")


if __name__ == "__main__":
    main()
