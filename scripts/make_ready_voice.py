"""Puts a run or a voice into the package as a ready voice, with 8-bit weights and ONNX graphs.

    python scripts/make_ready_voice.py runs/german de-kerstin --sex female

If its vocoder is the universal one, it names the package's weights and uses `bundled`'s graphs.
Without a source, `make_ready_voice.py NAME` only converts that ready voice's graphs again.
`benchmarks/speaker_scores.py NAME --write` then rates its speakers.
"""

import argparse
import dataclasses
import json
from pathlib import Path

import numpy as np

from tacotron_tf.formats.graphs import GRAPHS_FILE, encode_graphs, read_graphs
from tacotron_tf.formats.voice_folder import BUNDLED, PRETRAINED, read_voice, write_voice
from tacotron_tf.formats.voice_spec import SpeakerNotes, encode_spec
from tacotron_tf.formats.weights_file import decode_weights
from tacotron_tf.io.folders import SPEC_FILE
from tacotron_tf.workflows.ship.export import export


def store(source: str, folder: Path, notes: SpeakerNotes) -> None:
    spec, weights = read_voice(source)
    described = dict.fromkeys(spec.speaker_names, notes) | dict(spec.speaker_notes)
    spec = dataclasses.replace(spec, speaker_notes=described)
    (shared,) = PRETRAINED.glob("vocoder-*.npz")
    with shared.open("rb") as file:
        universal = decode_weights(file)
    is_universal = all(np.array_equal(weights.get(name), each) for name, each in universal.items())
    own = {name: weights[name] for name in weights if not (is_universal and name in universal)}
    write_voice(folder, spec, own, float16=True, bits=8)
    if is_universal:
        name = json.loads((folder / SPEC_FILE).read_bytes())["weights"]
        document = encode_spec(spec, weights=name, shared_weights=shared.name)
        (folder / SPEC_FILE).write_bytes(document)
    print("It shares the universal vocoder." if is_universal else "It holds its own vocoder.")


def convert(folder: Path) -> None:
    export(folder, folder, "voice", graphs=True, overwrite=True)
    graphs = read_graphs(folder)
    if graphs and folder != BUNDLED and graphs.spec.vocoder == read_voice(BUNDLED).spec.vocoder:
        own = [name for name in graphs.models if name not in ("generate", "phases")]
        graphs = graphs._replace(
            models={name: graphs.models[name] for name in own},
            weight_shapes={name: graphs.weight_shapes[name] for name in own},
        )
        (folder / GRAPHS_FILE).write_bytes(encode_graphs(graphs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", nargs="?", help="a run or a voice folder")
    parser.add_argument("name", help="of the ready voice")
    parser.add_argument("--sex", choices=["female", "male"], help="of its speakers")
    parser.add_argument("--synthetic", action="store_true", help="they learnt from a synthesiser")
    args = parser.parse_args()
    folder = PRETRAINED / args.name
    if args.source:
        store(args.source, folder, SpeakerNotes(args.sex, args.synthetic))
    convert(folder)


if __name__ == "__main__":
    main()
