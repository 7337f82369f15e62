"""How an audiobook's time and memory grow with its length: one book, then one ten times as long.

python benchmarks/audiobook.py [--voice VOICE] [--chapters 3]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SENTENCES = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()


def cost(chapters: int, flags: list[str], folder: Path) -> tuple[float, int]:
    """The whole command's processor seconds, and its peak memory in the system's own unit."""
    book = folder / f"{chapters}.md"
    paragraphs = "\n\n".join(SENTENCES)
    book.write_text(
        "".join(f"# Chapter {n + 1}\n\n{paragraphs}\n\n" for n in range(chapters)), "utf-8"
    )
    files = [f"--text_file={book}", f"--output={book.with_suffix('.m4b')}"]
    process = subprocess.Popen([sys.executable, "-m", "tacotron_tf", "synthesize", *files, *flags])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The book could not be made.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice")
    parser.add_argument("--chapters", type=int, default=3, help="Of the shorter book.")
    arguments = parser.parse_args()
    flags = [f"--voice={arguments.voice}"] if arguments.voice else []
    with tempfile.TemporaryDirectory() as folder:
        short_time, short_memory = cost(arguments.chapters, flags, Path(folder))
        long_time, long_memory = cost(10 * arguments.chapters, flags, Path(folder))
    print(f"Time: {short_time:.1f} s, then {long_time:.1f} s: {long_time / short_time:.1f} times.")
    print(f"Memory: {short_memory}, then {long_memory}: {long_memory / short_memory:.2f} times.")


if __name__ == "__main__":
    main()
