"""Whether speaker similarity ranks recordings, their fine-tuned voice and another's voice.

    python benchmarks/likeness.py CORPUS... --output FOLDER [--steps 200] [--start VOICE]

Each corpus is one speaker. Only the starting voice's acoustic model is fine-tuned, and the other
person's voice is that one as it was. It should not have learnt any of these speakers.
"""

import argparse
from pathlib import Path

from tacotron_tf.evaluation.metrics import SIMILARITY
from tacotron_tf.evaluation.scoring import BASELINE, VOICE
from tacotron_tf.training.launch import Launch
from tacotron_tf.workflows.evaluate import EvaluateRequest, evaluate
from tacotron_tf.workflows.train.settings import TrainRequest
from tacotron_tf.workflows.train.start import train

SENTENCES = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--start", default="bundled")
    arguments = parser.parse_args()
    start = arguments.start

    overrides = {
        "training.max_steps": arguments.steps,
        "training.max_minutes": None,
        "training.sample_interval": 0,
        "training.validation_interval": 0,
        "stages.polish.share": 1e-9,
    }
    for corpus in arguments.corpora:
        run = arguments.output / corpus.name
        tuning = TrainRequest(
            [corpus], "fastpitch_small", overrides, vocoder=start, init_from=start
        )
        train(tuning, Launch(run))
        request = EvaluateRequest(str(run), start, max_sentences=SENTENCES, whisper="none")
        results = evaluate(request, arguments.output / f"{corpus.name}.html")
        tuned, other = (results.estimates[who][SIMILARITY].value for who in (VOICE, BASELINE))
        print(f"{corpus.name}: fine-tuned {tuned:.2f}, {start} {other:.2f}")
        print(f"  {results.similarity_scale}", flush=True)


if __name__ == "__main__":
    main()
