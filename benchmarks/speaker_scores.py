"""Rates each speaker of a ready voice by Distill-MOS, for `tacotron-tf voices`.

    pip install '.[whisper]' && pip install --no-deps distillmos xls-r-sqa
    python benchmarks/speaker_scores.py bundled [--sentences FILE] [--write]

Each speaker says two clips of two sentences, so differences under 0.1 are chance.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from voice_scores import distill_mos

from tacotron_tf import Voice
from tacotron_tf.evaluation.scoring import levelled
from tacotron_tf.formats.voice_folder import find_voice


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("voice")
    parser.add_argument("--sentences", type=Path, default=Path(__file__).with_name("sentences.txt"))
    parser.add_argument("--write", action="store_true", help="into the voice's voice.json")
    args = parser.parse_args()
    lines = [x for x in args.sentences.read_text("utf-8").splitlines() if x and x[0] != "#"]
    texts = [" ".join(lines[:2]), " ".join(lines[2:4])]
    voice, rate = Voice.load(args.voice), distill_mos()
    document = json.loads((path := find_voice(args.voice) / "voice.json").read_bytes())
    notes = document["voice"].setdefault("speaker_notes", {})
    for speaker in voice.speakers:
        speeches = (voice.synthesize(text, speaker=speaker) for text in texts)
        score = np.mean(rate(texts, [levelled(each.audio, each.sample_rate) for each in speeches]))
        notes.setdefault(speaker, {})["mos"] = round(float(score), 2)
        print(f"{speaker}: {score:.2f}", flush=True)
    if args.write:
        path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
