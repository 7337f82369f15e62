"""How an audiobook's time and memory grow with its length: one book, then one ten times as long.

python benchmarks/audiobook.py [--voice VOICE] [--chapters 3] [--format md|pdf|docx]

A chapter is about a page. PDF and DOCX are written by LibreOffice, which must be installed.
"""

import argparse
import html
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SENTENCES = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()


def write_book(chapters: int, kind: str, folder: Path) -> Path:
    book, numbers = folder / f"{chapters}.{kind}", range(1, chapters + 1)
    if kind == "md":
        text = "\n\n".join(SENTENCES)
        book.write_text("".join(f"# Chapter {n}\n\n{text}\n\n" for n in numbers), "utf-8")
        return book
    text, page = "<p>".join(map(html.escape, SENTENCES)), book.with_suffix(".html")
    page.write_text("".join(f"<h1>Chapter {n}</h1><p>{text}" for n in numbers), "utf-8-sig")
    conversion = ["--infilter=HTML (StarWriter)", "--convert-to", kind, "--outdir", str(folder)]
    subprocess.run(["soffice", "--headless", *conversion, page], check=True, capture_output=True)
    return book


def cost(book: Path, flags: list[str]) -> tuple[float, int]:
    """The whole command's processor seconds, and its peak memory in the system's own unit."""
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
    parser.add_argument("--format", choices=["md", "pdf", "docx"], default="md")
    arguments = parser.parse_args()
    flags = [f"--voice={arguments.voice}"] if arguments.voice else []
    with tempfile.TemporaryDirectory() as folder:
        (short_time, short_memory), (long_time, long_memory) = (
            cost(write_book(factor * arguments.chapters, arguments.format, Path(folder)), flags)
            for factor in (1, 10)
        )
    print(f"Time: {short_time:.1f} s, then {long_time:.1f} s: {long_time / short_time:.1f} times.")
    print(f"Memory: {short_memory}, then {long_memory}: {long_memory / short_memory:.2f} times.")


if __name__ == "__main__":
    main()
