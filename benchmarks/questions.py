"""Counts the yes-or-no questions that rise, by the pitch that is tracked in their sound.

    python benchmarks/questions.py heart reed kathleen [--voice bundled]

A question rises if the last sixth of its voiced frames lies 2 semitones above its own median,
and 3 above the ending of the same words as a statement.
"""

import argparse
from pathlib import Path

import numpy as np

from tacotron_tf import Voice
from tacotron_tf.audio.pitch import track_pitch
from tacotron_tf.audio.settings import MelSettings


def ending_and_median(voice: Voice, text: str, speaker: str) -> tuple[float, float]:
    """In semitones."""
    audio = voice.synthesize(text, speaker=speaker).audio
    f0 = track_pitch(audio, MelSettings(voice.sample_rate))
    melody = 12 * np.log2(f0[f0 > 0])
    return np.median(melody[len(melody) * 5 // 6 :]), np.median(melody)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speakers", nargs="+")
    parser.add_argument("--voice", default="bundled")
    parser.add_argument("--questions", type=Path, default=Path(__file__).with_suffix(".txt"))
    args = parser.parse_args()
    voice, questions = Voice.load(args.voice), args.questions.read_text("utf-8").splitlines()
    for speaker in args.speakers:
        failed = []
        for question in questions:
            ending, median = ending_and_median(voice, question, speaker)
            stated, _ = ending_and_median(voice, question.replace("?", "."), speaker)
            if ending - median < 2 or ending - stated < 3:
                failed.append(question)
        print(f"{speaker}: {len(questions) - len(failed)} of {len(questions)} rise.", *failed)


if __name__ == "__main__":
    main()
