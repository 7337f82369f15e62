"""Counts the yes-or-no questions that rise, by the pitch that is tracked in their sound.

    python benchmarks/questions.py heart reed kathleen [--voice bundled]

A question rises if the last sixth of its voiced frames lies 2 semitones above its own median.
The same words as statements are the control.
"""

import argparse
from pathlib import Path

import numpy as np

from tacotron_tf import Voice
from tacotron_tf.audio.pitch import measure_range, track_pitch
from tacotron_tf.audio.settings import MelSettings


def final_rises(voice: Voice, texts: list[str], speaker: str) -> np.ndarray:
    """In semitones."""
    mel = MelSettings(voice.sample_rate)
    clips = [voice.synthesize(text, speaker=speaker).audio for text in texts]
    limits = measure_range(track_pitch(clip, mel) for clip in clips[:10])  # Or creak reads as high.
    tracks = (track_pitch(clip, mel, limits) for clip in clips)
    melodies = (12 * np.log2(f0[f0 > 0]) for f0 in tracks)
    return np.array([np.median(x[len(x) * 5 // 6 :]) - np.median(x) for x in melodies])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("speakers", nargs="+")
    parser.add_argument("--voice", default="bundled")
    parser.add_argument("--questions", type=Path, default=Path(__file__).with_suffix(".txt"))
    args = parser.parse_args()
    voice, questions = Voice.load(args.voice), args.questions.read_text("utf-8").splitlines()
    statements = [question.replace("?", ".") for question in questions]
    for speaker in args.speakers:
        asked, stated = (final_rises(voice, texts, speaker) for texts in (questions, statements))
        print(
            f"{speaker}: {(asked >= 2).sum()} of {len(asked)} questions rise, by a median of "
            f"{np.median(asked):.1f} semitones, and {(stated >= 2).sum()} statements."
        )


if __name__ == "__main__":
    main()
