"""Converts a voice into ONNX files. Each public function gives their contents by name."""

import json
import struct

import onnx

from tacotron_tf.export.onnx import model as vits
from tacotron_tf.export.onnx.conversion import convert
from tacotron_tf.export.onnx.layers import use_stand_ins
from tacotron_tf.export.words import dictionary_notice, word_sounds
from tacotron_tf.formats.graphs import GRAPHS_FILE, OnnxGraphs, encode_graphs
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.models.loading import load_networks
from tacotron_tf.text.g2p.espeak import espeak_name
from tacotron_tf.text.symbols import GAP, PAD, START
from tacotron_tf.voice.runtimes.graphs import Graphs

_NUMBERS = tuple(map(str, range(2101)))  # sherpa-onnx reads no digits, so these are words.
_SIGNS = "%&+=@°"  # These are read where they stand, unlike "$".
_PAUSES = "()—–…"  # sherpa-onnx takes these for words.


def model_files(voice: StoredVoice) -> dict[str, bytes]:
    """The model that sherpa-onnx and Piper run, and what they need in order to read text."""
    spec, networks = voice.spec, load_networks(voice)
    use_stand_ins(networks)
    files = {"hyphens.fst": _hyphen_rules()}
    known = word_sounds(spec, (*_NUMBERS, *_SIGNS))
    # An entry of the lexicon cannot hold a space.
    sounds: vits.Sounds = {word: [x for x in each if x != GAP] for word, each in known.items()}
    if spec.text.base_language == "en":
        sounds = vits.halves(sounds) | sounds
        files |= dictionary_notice()
    model = convert(vits.model_graph(Graphs.of(spec, networks), sounds), named_weights(networks))
    onnx.helper.set_model_props(model, _sherpa_metadata(spec))
    if vits.is_spelled(spec):
        pieces = vits.Spelling(spec.symbols)
        files["model.onnx.json"] = _piper_config(spec, pieces).encode()
        tokens = pieces.code_points
        sounds = {word: vits.code_points("".join(each)) for word, each in sounds.items()}
    else:
        own = {name: index for index, name in enumerate(spec.symbols.symbols)}
        tokens = own | spec.symbols.index | vits.mark_ids(spec.symbols)
    sounds |= {"’": [PAD]} | {mark: [mark] for mark in _PAUSES if mark in tokens}
    lexicon = sorted(f"{word} {' '.join(each)}\n" for word, each in sounds.items())
    return files | {
        "model.onnx": model.SerializeToString(),
        "tokens.txt": "".join(f"{token} {index}\n" for token, index in tokens.items()).encode(),
        "lexicon.txt": "".join(lexicon).encode(),
    }


def graph_files(voice: StoredVoice) -> dict[str, bytes]:
    """What a voice folder needs in order to speak without TensorFlow, with all its controls."""
    networks = load_networks(voice)
    use_stand_ins(networks)
    graphs, weights = Graphs.of(voice.spec, networks), named_weights(networks)
    methods = graphs.by_name(batch=1, optional=True)
    models = {name: convert(graph, weights, external=True) for name, graph in methods.items()}
    # With the phases known beforehand, the parts of a sentence can be vocoded at once.
    generate = onnx.utils.Extractor(models["generate"])
    models["phases"] = generate.extract_model(list(methods["generate"].inputs), ["phases"])
    shapes = {
        name: {t.name: list(t.dims) for t in model.graph.initializer if t.name in weights}
        for name, model in models.items()
    }
    contents = {name: model.SerializeToString() for name, model in models.items()}
    return {GRAPHS_FILE: encode_graphs(OnnxGraphs(voice.spec, contents, shapes, graphs.interface))}


def _sherpa_metadata(spec: VoiceSpec) -> dict[str, str]:
    marks = vits.mark_ids(spec.symbols).keys() - {START, GAP}
    return {
        "model_type": "vits",
        "comment": "piper",  # It chooses the model's inputs.
        "language": "English" if spec.text.base_language == "en" else spec.text.language,
        "voice": espeak_name(spec.text.language),
        "sample_rate": str(spec.mel.sample_rate),
        "n_speakers": str(len(spec.speakers)),
        "punctuation": " ".join(sorted(marks)),
        "credit": spec.credit,
    }


def _hyphen_rules() -> bytes:
    """sherpa-onnx cuts a text at each hyphen, unless these rules have made that a space first.

    They are a transducer of bytes, in OpenFst's vector format. Its second state follows a space,
    where a hyphen is a dash, and becomes a comma.
    """
    fst = struct.pack("<ii6si8siiQqqq", 2125659606, 6, b"vector", 8, b"standard", 2, 0, 3, 0, 2, 0)
    for hyphen in b" ,":
        fst += struct.pack("<fq", 0, 255)  # The state's final weight, and its count of arcs.
        for byte in range(1, 256):
            output = hyphen if byte == ord("-") else byte
            fst += struct.pack("<iifi", byte, output, 0, byte == ord(" "))
    return fst


def _piper_config(spec: VoiceSpec, pieces: vits.Spelling) -> str:
    ids, by_letters = pieces.code_points, spec.text.resolved_mode == "characters"
    if by_letters:  # Piper sends them as they are written.
        capitals = {name.upper(): ids[name] for name in ids if len(name.upper()) == 1}
        apostrophe = {"’": ids["'"]} if "'" in ids else {}
        ids = capitals | apostrophe | dict.fromkeys("\t\n", ids[GAP]) | ids
    config = {
        "audio": {"sample_rate": spec.mel.sample_rate},
        "espeak": {"voice": espeak_name(spec.text.language)},
        "language": {"code": spec.text.language},
        "inference": {"noise_scale": 0.0, "length_scale": 1.0, "noise_w": 0.0},
        "hop_length": spec.mel.hop_size,
        "phoneme_type": "text" if by_letters else "espeak",
        "phoneme_id_map": {name: [index] for name, index in ids.items()},
        "num_symbols": len(pieces.symbols),
        "num_speakers": len(spec.speakers),
        "speaker_id_map": {speaker.name: index for index, speaker in enumerate(spec.speakers)},
    }
    return json.dumps(config, indent=2, ensure_ascii=False) + "\n"
