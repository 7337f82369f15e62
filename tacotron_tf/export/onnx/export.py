"""Converts a voice into ONNX files. Each function gives their contents by name."""

import onnx

from tacotron_tf.export.onnx import companions
from tacotron_tf.export.onnx.conversion import convert
from tacotron_tf.export.onnx.layers import use_stand_ins
from tacotron_tf.export.onnx.model import model_graph
from tacotron_tf.export.words import dictionary_notice
from tacotron_tf.formats.graphs import GRAPHS_FILE, OnnxGraphs, encode_graphs
from tacotron_tf.formats.voice_folder import StoredVoice
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.models.loading import load_networks
from tacotron_tf.voice.runtimes.graphs import Graphs


def model_files(voice: StoredVoice) -> dict[str, bytes]:
    """What sherpa-onnx and Piper read."""
    spec, networks = voice.spec, load_networks(voice)
    use_stand_ins(networks)
    sounds = companions.lexicon_sounds(spec)
    model = convert(model_graph(Graphs.of(spec, networks), sounds), named_weights(networks))
    onnx.helper.set_model_props(model, companions.sherpa_metadata(spec))
    files = {
        "model.onnx": model.SerializeToString(),
        "tokens.txt": companions.tokens_text(spec).encode(),
        "lexicon.txt": companions.lexicon_text(spec, sounds).encode(),
        "hyphens.fst": companions.hyphen_rules(),
    }
    if spec.text.base_language == "en":
        files |= dictionary_notice()
    if config := companions.piper_config(spec):
        files["model.onnx.json"] = config.encode()
    return files


def graph_files(voice: StoredVoice) -> dict[str, bytes]:
    """What a voice folder needs in order to speak without TensorFlow, with all its controls."""
    networks = load_networks(voice)
    use_stand_ins(networks)
    graphs, weights = Graphs.of(voice.spec, networks), named_weights(networks)
    methods = graphs.by_name(batch=1, optional=True)
    models = {name: convert(graph, weights, external=True) for name, graph in methods.items()}
    # With the phases known beforehand, the parts of a sentence can be vocoded at once.
    models["phases"] = onnx.utils.Extractor(models["generate"]).extract_model(
        list(methods["generate"].inputs), ["phases"]
    )
    converted = OnnxGraphs(
        spec=voice.spec,
        models={name: model.SerializeToString() for name, model in models.items()},
        weight_shapes={
            name: {t.name: list(t.dims) for t in model.graph.initializer if t.name in weights}
            for name, model in models.items()
        },
        interface=graphs.interface,
    )
    return {GRAPHS_FILE: encode_graphs(converted)}
