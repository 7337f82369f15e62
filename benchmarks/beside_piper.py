"""Times a voice beside Piper and Kokoro, from text to samples, on the same sentences and cores.

    pip install '.[benchmark]'
    python -m piper.download_voices en_US-ljspeech-medium
    python benchmarks/beside_piper.py --piper en_US-ljspeech-medium.onnx

--kokoro adds Kokoro. Its folder holds `model.onnx` and `tokenizer.json` from the Hugging Face
repository onnx-community/Kokoro-82M-v1.0-ONNX, and `af_heart.bin`, one of Kokoro's voices.

The systems take turns, so that a busy moment costs them alike. Every figure is a median.
On a machine that is never quiet, --cpu_time counts the work of all threads in place of the wait.
Piper and Kokoro then get one thread, since their idle threads spin.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tacotron_tf import Voice  # First, as it turns ONNX Runtime's telemetry off.

# isort: split
import numpy as np
import onnxruntime
from piper import PiperVoice

from tacotron_tf.workflows.ship.export import export

FIRST_SECONDS = 0.2
KOKORO_RATE = 24_000
SIXTY_WORDS = (
    "When the last of the boats had come in and the men had hung up the nets to dry on the long "
    "wall by the bay, we sat on the steps of the old inn and spoke of the storm that had kept us "
    "all from our beds for the best part of a week in the dark of May."
)
COMMAND = [sys.executable, "-c", "from tacotron_tf.cli.main import main; main()"]

Speak = Callable[[str], Iterator[float]]  # Yields the seconds of audio in each piece.
Clock = Callable[[], float]


class Timing(NamedTuple):
    first: float  # Seconds until the first 200 ms of audio exist.
    whole: float
    audio: float


def cpu_time() -> float:
    """Of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def on_one_thread(model: Path | str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def timed(speak: Speak, text: str, clock: Clock) -> Timing:
    started, first, audio = clock(), 0.0, 0.0
    for seconds in speak(text):
        audio += seconds
        if not first and audio >= FIRST_SECONDS:
            first = clock() - started
    return Timing(first, clock() - started, audio)


def whole(voice: Voice) -> Speak:
    def speak(text: str) -> Iterator[float]:
        yield voice.synthesize(text).duration

    return speak


def streamed(voice: Voice) -> Speak:
    return lambda text: (piece.duration for piece in voice.stream(text))


def by_piper(voice: PiperVoice) -> Speak:
    return lambda text: (len(c.audio_float_array) / c.sample_rate for c in voice.synthesize(text))


def by_kokoro(session: onnxruntime.InferenceSession, folder: Path, piper: PiperVoice) -> Speak:
    """It reads eSpeak's phonemes, as Piper does."""
    vocabulary = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    styles = np.fromfile(folder / "af_heart.bin", np.float32).reshape(-1, 1, 256)  # By length.

    def speak(text: str) -> Iterator[float]:
        for phonemes in piper.phonemize(text):
            ids = [vocabulary[each] for each in phonemes if each in vocabulary]
            inputs = {"input_ids": [[0, *ids, 0]], "style": styles[len(ids)], "speed": [1.0]}
            yield session.run(None, inputs)[0].size / KOKORO_RATE

    return speak


def take_turns(
    systems: Mapping[str, Speak], texts: Sequence[str], rounds: int, clock: Clock
) -> dict[str, list[list[Timing]]]:
    """By system, round and text."""
    results: dict[str, list[list[Timing]]] = {name: [] for name in systems}
    for _ in range(rounds):
        for name, speak in systems.items():
            time.sleep(0.2)  # The last system's threads may still be spinning.
            timed(speak, texts[0], clock)
            results[name].append([timed(speak, text, clock) for text in texts])
    return results


def speed(rounds: list[list[Timing]]) -> float:
    """Times real time."""
    return median(sum(t.audio for t in each) / sum(t.whole for t in each) for each in rounds)


def first_ms(rounds: list[list[Timing]]) -> float:
    return 1000 * median(timing.first for each in rounds for timing in each)


def report_warm(
    voices: Mapping[str, Voice], piper: Speak, texts: list[str], rounds: int, clock: Clock
) -> float:
    """Returns Piper's speed."""
    ours = {name: whole(voice) for name, voice in voices.items()}
    ours |= {f"{name} stream": streamed(voice) for name, voice in voices.items()}
    short = take_turns({"Piper": piper, **ours}, texts, rounds, clock)
    long = take_turns(ours, [SIXTY_WORDS], rounds, clock)

    piper_speed, piper_first = speed(short["Piper"]), first_ms(short["Piper"])
    print(f"Piper: {piper_speed:.1f} x real time, first audio in {piper_first:.1f} ms")
    for name in voices:
        own, first = speed(short[name]), first_ms(short[f"{name} stream"])
        long_first, long_whole = first_ms(long[f"{name} stream"]), first_ms(long[name])
        print(
            f"{name}: {own:.1f} x real time ({own / piper_speed:.1f} x Piper), "
            f"first audio in {first:.1f} ms ({first / piper_first:.2f} of Piper's); on 60 words in "
            f"{long_first:.1f} of {long_whole:.1f} ms ({long_first / long_whole:.2f})"
        )
    return piper_speed


def report_cold(
    voice: str | None, piper: str, text: str, output: Path, rounds: int, clock: Clock
) -> None:
    """The first round is not counted. It leaves bytecode for both, as a normal install has."""
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": f"{output.parent}/bytecode",
    }
    commands = {
        "Piper": [sys.executable, "-m", "piper", f"--model={piper}", f"--output_file={output}"],
        "ours": [
            *COMMAND,
            "synthesize",
            f"--output={output}",
            *(["--voice", voice] if voice else []),
        ],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(1 + rounds):
        for name, command in commands.items():
            started = clock()
            subprocess.run(
                command, input=text.encode(), capture_output=True, check=True, env=environment
            )
            times[name].append(clock() - started)
    theirs, ours = (median(each[1:]) for each in times.values())
    print(f"Cold start: Piper {theirs:.2f} s, ours {ours:.2f} s ({ours / theirs:.2f} of Piper's)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--piper", required=True, help="Piper's .onnx file, beside its .json")
    parser.add_argument("--kokoro", type=Path, help="a folder of Kokoro's files")
    parser.add_argument("--voice", help="as for `synthesize`; the bundled voice if absent")
    parser.add_argument("--runtimes", action="store_true", help="also in TensorFlow and LiteRT")
    parser.add_argument("--sentences", type=Path, default=Path(__file__).with_name("sentences.txt"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cpu_time", action="store_true")
    arguments = parser.parse_args()
    texts = [line for line in arguments.sentences.read_text("utf-8").splitlines() if line.strip()]
    piper, voice, rounds = PiperVoice.load(arguments.piper), arguments.voice, arguments.rounds
    clock = cpu_time if arguments.cpu_time else time.perf_counter
    if arguments.cpu_time:
        piper.session = on_one_thread(arguments.piper)
    with tempfile.TemporaryDirectory() as scratch:
        folder, voices = Path(scratch), {"Voice.load": Voice.load(voice)}
        if arguments.runtimes:
            voices["TensorFlow"] = Voice.load(export(voice, folder / "plain", "voice"))
            voices["LiteRT"] = Voice.load(export(voice, folder / "voice.tflite", "litert"))
        piper_speed = report_warm(voices, by_piper(piper), texts, rounds, clock)
        report_cold(voice, arguments.piper, texts[0], folder / "cold.wav", rounds, clock)
    if arguments.kokoro:  # It is slow, so it gets one round of three sentences.
        load = on_one_thread if arguments.cpu_time else onnxruntime.InferenceSession
        kokoro = by_kokoro(load(arguments.kokoro / "model.onnx"), arguments.kokoro, piper)
        timings = take_turns({"Kokoro": kokoro}, texts[:3], 1, clock)["Kokoro"]
        print(
            f"Kokoro: {speed(timings):.1f} x real time ({speed(timings) / piper_speed:.2f} x "
            f"Piper), first audio in {first_ms(timings):.0f} ms"
        )


if __name__ == "__main__":
    main()
