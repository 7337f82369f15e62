"""Whether each of the speaker encoder's networks and losses learns, at a small size.

    python benchmarks/speaker_encoder_variants.py FEATURES RUNS [--steps 300]

FEATURES were prepared for speaker_encoder_small. Prints the loss over the first and the last tenth
of the steps, and the equal error rate on the held-out speakers.
"""

import argparse
import json
from pathlib import Path

from tacotron_tf.training.launch import Launch
from tacotron_tf.workflows.train.settings import TrainRequest
from tacotron_tf.workflows.train.start import train

RESNET = {"kind": "resnet", "widths": [8, 8, 16], "blocks": [1, 1, 1], "attention_width": 16}
LSTM = {"kind": "lstm", "width": 96, "layers": 1}
CONVOLUTION = {"kind": "convolution", "width": 64}
VARIANTS = [
    (LSTM, "ge2e"),
    (RESNET, "angular_prototypical"),
    (CONVOLUTION, "ge2e_contrast"),
    (CONVOLUTION, "softmax_prototypical"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features")
    parser.add_argument("runs", type=Path)
    parser.add_argument("--steps", type=int, default=300)
    arguments = parser.parse_args()

    for body, loss in VARIANTS:
        overrides = {
            "encoder.body": body,
            "stages.encoder.task.loss": loss,
            "stages.encoder.task.crop_frames": 48,
            "data.batch_size": 32,
            "optimizer.learning_rate": 5e-3,
            "training.max_steps": arguments.steps,
            "training.validation_interval": 0,
            "training.log_interval": arguments.steps // 10,
            "training.sample_interval": 0,
        }
        folder = arguments.runs / f"{body['kind']}-{loss}"
        request = TrainRequest([arguments.features], "speaker_encoder_small", overrides)
        train(request, Launch(folder))
        rows = list(map(json.loads, (folder / "metrics.jsonl").read_text().splitlines()))
        losses = [row["comparison"] for row in rows if row.get("split") == "train"]
        rate = [row["equal_error_rate"] for row in rows if row.get("split") == "val"][-1]
        print(f"{folder.name}: loss {losses[0]:.2f} -> {losses[-1]:.2f}, error rate {rate:.1%}")


if __name__ == "__main__":
    main()
