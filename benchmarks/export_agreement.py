"""Measures how far a voice's exports and streams lie from its whole sentences in TensorFlow.

    python benchmarks/export_agreement.py [--voice V] [--sentences FILE] [--audio FOLDER]

With --audio, each form's speech is kept in a folder of its own, for a recogniser to score.
"""

import argparse
import dataclasses
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from tacotron_tf import Speech, Voice  # First, as it turns ONNX Runtime's telemetry off.

# isort: split
import numpy as np
import sherpa_onnx

from tacotron_tf.export.saved_model.prepared import prepare_text
from tacotron_tf.voice.loading import read_spec
from tacotron_tf.workflows.ship.export import export

NEUTRAL = {"speaker": [""], "pace": [1.0], "pitch_shift": [0.0], "seed": [0]}


def by_saved_model(model: Any, text: str, ids: list[int], library: Speech) -> Speech:
    """The audio comes from the text, and the mel from the library's symbols."""
    audio = model.signatures["serving_default"](text=[text])["audio"]
    mel = model.signatures["symbols_to_mel"](symbols=[ids], **NEUTRAL)["mel"]
    return dataclasses.replace(library, audio=audio.numpy()[0], mel=mel.numpy()[0])


def in_sherpa(folder: Path) -> Any:
    vits = sherpa_onnx.OfflineTtsVitsModelConfig(
        model=f"{folder}/model.onnx", tokens=f"{folder}/tokens.txt", lexicon=f"{folder}/lexicon.txt"
    )
    model = sherpa_onnx.OfflineTtsModelConfig(vits=vits)
    rules = f"{folder}/hyphens.fst"
    return sherpa_onnx.OfflineTts(
        sherpa_onnx.OfflineTtsConfig(model=model, rule_fsts=rules, silence_scale=1)
    )


def distance(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.abs(first - second).max()) if first.shape == second.shape else np.inf


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--voice", help="a run or voice folder; the bundled voice if absent")
    parser.add_argument("--sentences", type=Path, default=Path(__file__).with_name("sentences.txt"))
    parser.add_argument("--audio", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the exports")
    arguments = parser.parse_args()
    texts = [line for line in arguments.sentences.read_text("utf-8").splitlines() if line.strip()]
    spec = read_spec(arguments.voice)

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        voices = {
            name: Voice.load(export(arguments.voice, folder / name, kind, overwrite=True))
            for name, kind in {"library": "voice", "litert": "litert", "onnx": "onnx"}.items()
        }
        sherpa = in_sherpa(folder / "onnx")
        import tensorflow as tf  # After the voices, which load it quietly.

        model = tf.saved_model.load(export(arguments.voice, folder / "savedmodel", "savedmodel"))

    distances = defaultdict(list)
    for number, text in enumerate(texts, start=1):
        forms = {name: voice.synthesize(text) for name, voice in voices.items()}
        library = forms["library"]
        ids = spec.symbols.ids([symbol for symbol, _ in library.symbols])
        is_plain = model.signatures["text_to_symbols"](text=[text])["status"][0] == "ok"
        distances["savedmodel needs preparing"].append(float(not is_plain))
        sent = text if is_plain else prepare_text(spec, text)
        forms["savedmodel"] = by_saved_model(model, sent, ids, library)
        for name in ("litert", "onnx", "savedmodel"):
            distances[f"{name} mel"].append(distance(forms[name].mel, library.mel))
            distances[f"{name} audio"].append(distance(forms[name].audio, library.audio))
        samples = np.array(sherpa.generate(text).samples, np.float32)
        forms["sherpa"] = dataclasses.replace(library, audio=samples)
        distances["sherpa audio"].append(distance(samples, library.audio))
        read = model.signatures["text_to_symbols"](text=[sent])["symbols"].numpy()[0]
        distances["savedmodel reads otherwise"].append(float(read.tolist() != list(ids)))
        for name, voice in voices.items():
            stream = Speech.join(voice.stream(text))
            distances[f"{name} stream"].append(distance(stream.audio, forms[name].audio))
        for name, speech in forms.items() if arguments.audio else ():
            speech.save(arguments.audio / name / f"{number:04}.wav")
    for name, values in distances.items():
        spread = f"median {np.median(values):.1e}, largest {max(values):.1e}"
        print(f"{name}: {spread}, {sum(value > 1e-2 for value in values)} over 1e-2")


if __name__ == "__main__":
    main()
