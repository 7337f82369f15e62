"""Measure how good a voice is, and whether it beats another voice or an earlier checkpoint.

tacotron-tf evaluate --voice runs/mine
tacotron-tf evaluate --voice runs/mine --baseline runs/mine/checkpoints/ckpt-1200

Prints JSON, and writes a page with a verdict and the worst sentences to listen to.
"""

import json

from tacotron_tf.cli.flags import Flags, Values


def define(flags: Flags) -> None:
    flags.text(
        "voice",
        "A run folder, a voice folder, a LiteRT file, RUN/checkpoints/ckpt-STEP or 'bundled'.",
        "bundled",
    )
    flags.text("baseline", "A second voice to compare it with, named in the same way.")
    flags.path(
        "input",
        "Prepared features, whose held-out clips the voice is measured against. If absent, those "
        "in the run folder.",
    )
    flags.switch("all_clips", "Use any clip of --input that the voice did not train on.")
    flags.path("text_file", "Sentences to read, one a line, in place of the built-in ones.")
    flags.text("speaker", "Judge only this speaker of the voice.")
    flags.integer("max_sentences", "More take longer, and show smaller differences.", 50)
    flags.text(
        "whisper",
        "The model for the WER: a name on the Hugging Face hub, a folder, or 'none'. "
        "If absent, openai/whisper-base.",
    )
    flags.path("output", "The page to write.", "evaluation.html")


def run(values: Values) -> None:
    from tacotron_tf.workflows.evaluate import EvaluateRequest, evaluate

    page = vars(values).pop("output")
    results = evaluate(EvaluateRequest(**vars(values)), page)
    print(json.dumps(results.to_json(), indent=2, ensure_ascii=False, allow_nan=False))
