import json

import pytest

from tacotron_tf.evaluation.candidates import read_trends


def rows(losses, split="val", stage="acoustic", first=1):
    return [
        {"step": 100 * step, "stage": stage, "split": split, "loss": loss}
        for step, loss in enumerate(losses, start=first)
    ]


def trends(folder, records, tail=""):
    path = folder / "metrics.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in records) + tail)
    return [(t.stage, t.direction, t.change, t.since_step) for t in read_trends(path)]


@pytest.mark.parametrize(
    ("losses", "expected"),
    [
        ([4, 3, 2, 1.5, 1.5], ("falling", -25, 300)),
        ([4, 3, 2, 2, 1.99], ("level", -0.5, 300)),
        ([4, 2, 2.5, 2.2], ("rising", 10, 200)),
    ],
)
def test_direction(tmp_path, losses, expected):
    assert trends(tmp_path, rows(losses)) == [("acoustic", *expected)]


def test_only_the_validation_of_the_weights_that_speak_counts(tmp_path):
    records = [
        *rows([1, 2], "train"),
        *rows([1, 2]),
        *rows([2, 0.1, 0.1], "val_ema"),
        {"step": 350, "event": "rollback"},
        *rows([1, None], "val_ema", first=2),
        *rows([1], stage="vocoder"),
        *(row | {"adversarial": 0.4} for row in rows([1, 2], stage="polish")),
    ]
    assert trends(tmp_path, records, '{"step": 4') == [("acoustic", "falling", -50, 100)]


def test_two_validations_at_the_very_end_of_a_stage_show_nothing(tmp_path):
    start = {"step": 0, "event": "stage", "stage": "acoustic"}
    assert trends(tmp_path, [start, *rows([2, 2], first=9)]) == []
