"""Measure how good a voice is, and whether it beats another voice or an earlier checkpoint.

tacotron-tf evaluate --voice runs/mine
tacotron-tf evaluate --voice runs/mine --baseline runs/mine/checkpoints/ckpt-1200

Prints JSON, and writes a page with the worst sentences to listen to.
"""

import functools
import json
from pathlib import Path

from absl import flags

from tacotron_tf.config import require


def define(values: flags.FlagValues) -> None:
    string = functools.partial(flags.DEFINE_string, flag_values=values)
    string(
        "voice",
        "bundled",
        "A run folder, a voice folder, a LiteRT file, RUN/checkpoints/ckpt-STEP or 'bundled'.",
    )
    string("baseline", None, "A second voice to compare it with, named in the same way.")
    string(
        "input",
        None,
        "Prepared features, whose held-out clips the voice is measured against. If absent, those "
        "in the run folder.",
    )
    flags.DEFINE_bool(
        "all_clips", False, "Use all of --input, as the voice never trained on it.", values
    )
    string("text_file", None, "Sentences to read, one a line, in place of the built-in ones.")
    string("speaker", None, "Judge only this speaker of the voice.")
    flags.DEFINE_integer(
        "max_sentences", 50, "More take longer, and show smaller differences.", 1, None, values
    )
    string(
        "whisper",
        None,
        "The model for word errors: a name on the Hugging Face hub, a folder, or 'none'. "
        "If absent, openai/whisper-base.",
    )
    string("output", "evaluation.html", "The page to write.")


def run(values: flags.FlagValues) -> None:
    for name in ("voice", "baseline", "input", "text_file", "speaker", "whisper", "output"):
        require(values[name].value != "", f"--{name} is empty. Give it a value, or leave it out.")

    from tacotron_tf.workflows.evaluate import EvaluateRequest, evaluate

    request = EvaluateRequest(
        voice=values.voice,
        baseline=values.baseline,
        features=Path(values.input).expanduser() if values.input else None,
        all_clips=values.all_clips,
        text_file=Path(values.text_file).expanduser() if values.text_file else None,
        speaker=values.speaker,
        max_sentences=values.max_sentences,
        whisper=values.whisper,
    )
    results = evaluate(request, Path(values.output).expanduser())
    print(json.dumps(results.to_json(), indent=2, ensure_ascii=False, allow_nan=False))
