"""How soon piped text is heard, and how near to its time each cue of a dubbed film starts.

python benchmarks/live_speech.py [--voice VOICE] [--format pcm|mp3]
"""

import argparse
import os
import select
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from tacotron_tf import Voice
from tacotron_tf.audio.io.subtitles import Cue, format_cues

SENTENCES = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()
HEARD = 0.02  # Of the loudest sample.


def first_audio(flags: list[str], loading_seconds: float) -> float:
    """Seconds from writing one sentence to the first byte of audio, with the pipe held open."""
    command = [sys.executable, "-m", "tacotron_tf", "synthesize", "--output=-", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        time.sleep(loading_seconds)
        start = time.perf_counter()
        os.write(process.stdin.fileno(), f"{SENTENCES[0]} ".encode())
        select.select([process.stdout], [], [], 60)
        seconds = time.perf_counter() - start
        process.communicate()
    return seconds


def cue_errors(voice: Voice) -> list[float]:
    """For each sentence, the seconds from its cue's time to its first sample that is heard."""
    cues = [Cue(9.013 * n + 1, 9.013 * n + 8, text) for n, text in enumerate(SENTENCES)]
    speech = voice.synthesize(format_cues(cues, "srt"), text_format="srt")
    levels = np.abs(speech.audio)
    heard = np.flatnonzero(levels > HEARD * levels.max()) / speech.sample_rate
    return [float(heard[heard > cue.start - 0.5][0] - cue.start) for cue in cues]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", default="bundled")
    parser.add_argument("--format", default="pcm")
    parser.add_argument("--loading_seconds", type=float, default=3)
    arguments = parser.parse_args()
    flags = [f"--voice={arguments.voice}", f"--format={arguments.format}"]
    waits = [first_audio(flags, arguments.loading_seconds) for _ in range(3)]
    print(
        f"First audio: {statistics.median(waits):.3f} s (the slowest of three: {max(waits):.3f})."
    )
    errors = [1000 * each for each in cue_errors(Voice.load(arguments.voice))]
    print(
        f"{len(errors)} cues start from {min(errors):.0f} to {max(errors):.0f} ms after their time."
    )


if __name__ == "__main__":
    main()
