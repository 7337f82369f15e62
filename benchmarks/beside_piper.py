"""Times a voice beside Piper, from text to samples, on the same sentences and cores.

    pip install '.[benchmark]'
    python -m piper.download_voices en_US-ljspeech-medium
    python benchmarks/beside_piper.py --piper en_US-ljspeech-medium.onnx

The systems take turns, so that a busy moment costs them alike. Every figure is a median.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from piper import PiperVoice

from tacotron_tf import Voice
from tacotron_tf.workflows.export import export

FIRST_SECONDS = 0.2
SIXTY_WORDS = (
    "When the last of the boats had come in and the men had hung up the nets to dry on the long "
    "wall by the bay, we sat on the steps of the old inn and spoke of the storm that had kept us "
    "all from our beds for the best part of a week in the dark of May."
)
COMMAND = [sys.executable, "-c", "from tacotron_tf.cli.main import main; main()"]

Speak = Callable[[str], Iterator[float]]  # Yields the seconds of audio in each piece.


class Timing(NamedTuple):
    first: float  # Seconds until the first 200 ms of audio exist.
    whole: float
    audio: float


def timed(speak: Speak, text: str) -> Timing:
    started, first, audio = time.perf_counter(), 0.0, 0.0
    for seconds in speak(text):
        audio += seconds
        if not first and audio >= FIRST_SECONDS:
            first = time.perf_counter() - started
    return Timing(first, time.perf_counter() - started, audio)


def whole(voice: Voice) -> Speak:
    def speak(text: str) -> Iterator[float]:
        yield voice.synthesize(text).duration

    return speak


def streamed(voice: Voice) -> Speak:
    return lambda text: (piece.duration for piece in voice.stream(text))


def by_piper(voice: PiperVoice) -> Speak:
    return lambda text: (len(c.audio_float_array) / c.sample_rate for c in voice.synthesize(text))


def take_turns(
    systems: Mapping[str, Speak], texts: Sequence[str], rounds: int
) -> dict[str, list[list[Timing]]]:
    """By system, round and text."""
    results: dict[str, list[list[Timing]]] = {name: [] for name in systems}
    for _ in range(rounds):
        for name, speak in systems.items():
            time.sleep(0.2)  # The last system's threads may still be spinning.
            timed(speak, texts[0])
            results[name].append([timed(speak, text) for text in texts])
    return results


def report_warm(voices: Mapping[str, Voice], piper: Speak, texts: list[str], rounds: int) -> None:
    ours = {name: whole(voice) for name, voice in voices.items()}
    ours |= {f"{name} stream": streamed(voice) for name, voice in voices.items()}
    short = take_turns({"Piper": piper, **ours}, texts, rounds)
    long = take_turns(ours, [SIXTY_WORDS] * 3, rounds)

    def speed(name: str) -> float:
        return median(sum(t.audio for t in r) / sum(t.whole for t in r) for r in short[name])

    def first_ms(timings: list[list[Timing]]) -> float:
        return 1000 * median(timing.first for each in timings for timing in each)

    piper_first = first_ms(short["Piper"])
    print(f"Piper: {speed('Piper'):.1f} x real time, first audio in {piper_first:.1f} ms")
    for name in voices:
        first = first_ms(short[f"{name} stream"])
        long_first, long_whole = first_ms(long[f"{name} stream"]), first_ms(long[name])
        print(
            f"{name}: {speed(name):.1f} x real time ({speed(name) / speed('Piper'):.1f} x Piper), "
            f"first audio in {first:.1f} ms ({first / piper_first:.2f} of Piper's); on 60 words in "
            f"{long_first:.1f} of {long_whole:.1f} ms ({long_first / long_whole:.2f})"
        )


def report_cold(litert: Path, piper: str, text: str, rounds: int) -> None:
    output = str(litert.with_suffix(".wav"))
    commands = {
        "Piper": [sys.executable, "-m", "piper", "--model", piper, "--output_file", output],
        "LiteRT": [*COMMAND, "synthesize", "--voice", str(litert), "--output", output],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            started = time.perf_counter()
            subprocess.run(command, input=text.encode(), capture_output=True, check=True)
            times[name].append(time.perf_counter() - started)
    theirs, ours = map(median, times.values())
    print(f"Cold start: Piper {theirs:.2f} s, LiteRT {ours:.2f} s ({ours / theirs:.2f} of Piper's)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--piper", required=True, help="Piper's .onnx file, beside its .json")
    parser.add_argument("--voice", help="a run or voice folder; the bundled voice if absent")
    parser.add_argument("--sentences", type=Path, default=Path(__file__).with_name("sentences.txt"))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    texts = [line for line in arguments.sentences.read_text("utf-8").splitlines() if line.strip()]
    with tempfile.TemporaryDirectory() as folder:
        litert = export(arguments.voice, Path(folder), "litert")
        voices = {"TensorFlow": Voice.load(arguments.voice), "LiteRT": Voice.load(litert)}
        report_warm(voices, by_piper(PiperVoice.load(arguments.piper)), texts, arguments.rounds)
        report_cold(litert, arguments.piper, texts[0], arguments.rounds)


if __name__ == "__main__":
    main()
