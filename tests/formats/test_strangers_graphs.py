"""A `graphs.zip` that asks for more than arithmetic, or lies about its models."""

import io
import json
import shutil
import zipfile

import onnx
import pytest
from onnx import TensorProto, helper

from tacotron_tf import Voice, VoiceError
from tacotron_tf.formats.voice_folder import find_voice


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(find_voice("en-fast"), tmp_path / "voice")


def change(folder, name, edit):
    with zipfile.ZipFile(io.BytesIO((folder / "graphs.zip").read_bytes())) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    if name == "voice.json":
        edit((document := json.loads(members[name]))["graphs"])
        members[name] = json.dumps(document)
    else:
        edit(model := onnx.load_from_string(members[name]))
        members[name] = model.SerializeToString()
    with zipfile.ZipFile(folder / "graphs.zip", "w") as archive:
        for each, content in members.items():
            archive.writestr(each, content)


def from_file(name, location="notes.txt"):
    tensor = TensorProto(name=name, dims=[4], data_type=TensorProto.UINT8)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=location)
    return tensor


def adding(node):
    return lambda model: model.graph.node.append(node)


def with_a_weight_twice(model):
    weight = next(each for each in model.graph.initializer if each.external_data)
    model.graph.initializer.append(from_file(weight.name, "weights"))


EMPTY = helper.make_graph([], "body", [], [])
EDITS = {
    "an initializer from a file": lambda m: m.graph.initializer.append(from_file("x")),
    "one from a file named weights": lambda m: m.graph.initializer.append(
        from_file("x", "weights")
    ),
    "a weight twice": with_a_weight_twice,
    "a constant from a file": adding(helper.make_node("Constant", [], ["x"], value=from_file("x"))),
    "a sparse tensor": lambda m: m.graph.sparse_initializer.add(values=from_file("x")),
    "a loop": adding(helper.make_node("Loop", ["", ""], ["x"], body=EMPTY)),
    "a subgraph": adding(helper.make_node("Identity", ["mel"], ["x"], body=EMPTY)),
    "another domain": adding(helper.make_node("Add", ["mel", "mel"], ["x"], domain="theirs")),
    "a function": lambda m: m.functions.add(name="Add"),
}


@pytest.mark.parametrize("name", EDITS)
def test_a_model_with_more_than_we_write_is_refused(folder, name):
    (folder.parent / "notes.txt").write_text("mine")
    change(folder, "generate.onnx", EDITS[name])
    with pytest.raises(VoiceError, match=r"from another file|we never write"):
        Voice.load(folder)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("context_frames", "x"),
        ("context_frames", -5),
        ("streams", ["mel", "smell"]),
        ("streams", []),
        ("controls", ["speed"]),
        ("controls", 3),
        ("identity", {"speaker_embedding": 10**12}),
        ("identity", {"speaker_embedding": 8}),
        ("weight_shapes", {"predict": 3}),
        ("weight_shapes", {}),
    ],
)
def test_a_false_description_gives_one_line(folder, key, value):
    change(folder, "voice.json", lambda facts: facts.update({key: value}))
    with pytest.raises(VoiceError, match=r"^[^\n]*graphs\.zip[^\n]*$"):
        Voice.load(folder)


def test_a_model_that_fails_as_it_runs_gives_one_line(folder):
    def with_f0_for_audio(model):
        (last,) = (node for node in model.graph.node if "audio" in node.output)
        last.CopyFrom(helper.make_node("Identity", ["f0"], ["audio"]))

    change(folder, "generate.onnx", with_f0_for_audio)
    with pytest.raises(VoiceError, match="cannot run this voice's graphs"):
        Voice.load(folder).synthesize("Hello.")
