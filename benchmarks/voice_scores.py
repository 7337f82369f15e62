"""Scores voices by three unrelated models, finely enough to choose between settings.

    pip install '.[evaluate]' && pip install --no-deps distillmos xls-r-sqa
    python benchmarks/voice_scores.py bundled runs/mine [--sentences FILE] [--pace 0.9]

Each figure comes with its standard error. After the first voice, that is the error of the
difference from it, on the same sentences.
"""

import argparse
import contextlib
import importlib
import sys
import types
from collections.abc import Callable
from pathlib import Path

import numpy as np

from tacotron_tf import Voice
from tacotron_tf.evaluation.scoring import RATE, levelled, load_mos_predictor

# Short words that cannot be guessed from the rest, so that a slurred sound shows.
SENTENCES = Path(__file__).with_name("hard_sentences.txt")
WHISPER_SAMPLES = 30 * RATE
GROUP = 5  # Sentences that Whisper hears at once. A short clip costs it as much as a long one.

Scorer = Callable[[list[str], list[np.ndarray]], list[float]]


def clarity(model: str) -> Scorer:
    """Whisper's negative log-likelihood of the true words, a token. It varies less than WER."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    processor = transformers.WhisperProcessor.from_pretrained(model)
    whisper = transformers.WhisperForConditionalGeneration.from_pretrained(model)

    @torch.no_grad()
    def surprise(texts: list[str], clips: list[np.ndarray]) -> float:
        audio = np.concatenate([np.pad(clip, RATE // 4) for clip in clips])
        if len(audio) > WHISPER_SAMPLES:
            sys.exit(f"{GROUP} sentences must fit in 30 seconds. Those from '{texts[0]}' do not.")
        features = processor(audio, sampling_rate=RATE, return_tensors="pt").input_features
        tokens = torch.tensor(processor.tokenizer(" " + " ".join(texts)).input_ids)
        logits = whisper(features, decoder_input_ids=tokens[None, :-1]).logits[0]
        errors = torch.nn.functional.cross_entropy(logits, tokens[1:], reduction="none")
        pieces = processor.batch_decode(tokens[1:, None], skip_special_tokens=True)
        return float(errors[[any(map(str.isalpha, piece)) for piece in pieces]].mean())

    return lambda texts, clips: [
        surprise(texts[start : start + GROUP], clips[start : start + GROUP])
        for start in range(0, len(texts), GROUP)
    ]


def distill_mos() -> Scorer:
    import torch

    # The package imports torchaudio, which only its command uses.
    sys.modules.setdefault("torchaudio", types.ModuleType("torchaudio"))
    with contextlib.redirect_stdout(sys.stderr):
        model = importlib.import_module("distillmos").ConvTransformerSQAModel().eval()
    model.requires_grad_(False)
    return lambda _, clips: [float(model(torch.from_numpy(clip)[None])) for clip in clips]


def dnsmos() -> Scorer:
    rate = load_mos_predictor()
    return lambda _, clips: [rate(clip) for clip in clips]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("voices", nargs="+", help="run or voice folders, or bundled")
    parser.add_argument("--sentences", type=Path, default=SENTENCES)
    parser.add_argument("--pace", type=float, default=1.0)
    parser.add_argument("--whisper", default="openai/whisper-base.en")
    arguments = parser.parse_args()
    texts = [line for line in arguments.sentences.read_text("utf-8").splitlines() if line.strip()]
    scorers = {
        "clarity": clarity(arguments.whisper),
        "Distill-MOS": distill_mos(),
        "DNSMOS": dnsmos(),
    }

    first: dict[str, np.ndarray] = {}
    for name in arguments.voices:
        voice = Voice.load(name)
        speeches = (voice.synthesize(text, pace=arguments.pace) for text in texts)
        clips = [levelled(speech.audio, speech.sample_rate) for speech in speeches]
        scores = {metric: np.array(scorer(texts, clips)) for metric, scorer in scorers.items()}
        errors = {
            metric: np.std(values - first.get(metric, 0), ddof=1) / np.sqrt(len(values))
            for metric, values in scores.items()
        }
        means = (f"{f} {values.mean():.3f} ± {errors[f]:.3f}" for f, values in scores.items())
        print(f"{name}: {', '.join(means)}", flush=True)
        first = first or scores


if __name__ == "__main__":
    main()
