"""Whether a run's memory stays flat, and how long its steps waited for data.

python benchmarks/long_run.py RUN
"""

import json
import sys
from itertools import groupby
from pathlib import Path


def main(run: str) -> None:
    rows = map(json.loads, Path(run, "metrics.jsonl").read_text().splitlines())
    trained = (row for row in rows if row.get("split") == "train")
    for stage, group in groupby(trained, key=lambda row: row["stage"]):
        logged = list(group)
        waited = sum(row["data_wait_share"] for row in logged) / len(logged)
        marks = (logged[(len(logged) - 1) * quarter // 4] for quarter in range(1, 5))
        memory = ", ".join(f"{row['peak_memory_mb']:.0f} MB at step {row['step']}" for row in marks)
        print(f"{stage}: waited for data {waited:.2%} of the time; peak memory {memory}")


if __name__ == "__main__":
    main(*sys.argv[1:])
