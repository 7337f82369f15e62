"""`graphs.zip` in a voice folder: its networks as ONNX models that hold no weights.

The archive has a model for each method of `Backend`, one for `generate`'s `phases` alone, and the
`voice.json` that they were made for. It may come from a stranger, so the models are checked.
A ready voice with the universal vocoder leaves that vocoder's models to `bundled`'s archive.
"""

import io
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tacotron_tf.config import from_dict, require, to_dict
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.voice_folder import BUNDLED, read_extra, reporting_damage
from tacotron_tf.formats.voice_spec import MAX_NUMBER, VoiceSpec, decode_spec, encode_spec
from tacotron_tf.io.archives import open_archive, read_member, write_archive
from tacotron_tf.io.folders import GRAPHS_FILE, PRETRAINED, SPEC_FILE

# Arithmetic on tensors. None of these loops, branches or reads a file.
_OPERATOR_NAMES = """
    Abs Acos Acosh Add And ArgMax ArgMin Asin Asinh Atan Atanh AveragePool BatchNormalization
    BitShift Cast Ceil Clip Compress Concat Constant ConstantOfShape Conv ConvTranspose Cos Cosh
    CumSum DepthToSpace Div Einsum Elu Equal Erf Exp Expand Flatten Floor Gather GatherElements
    GatherND Gemm GlobalAveragePool GlobalMaxPool Greater GreaterOrEqual HardSigmoid HardSwish
    Identity InstanceNormalization IsInf IsNaN LayerNormalization LeakyRelu Less LessOrEqual Log
    LogSoftmax MatMul Max MaxPool Min Mod Mul Neg NonZero Not OneHot Or PRelu Pad Pow RandomNormal
    RandomNormalLike RandomUniform RandomUniformLike Range Reciprocal ReduceL2 ReduceLogSumExp
    ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Relu Reshape Resize
    ReverseSequence Round ScatterElements ScatterND Selu Shape Sigmoid Sign Sin Sinh Size Slice
    Softmax Softplus Softsign SpaceToDepth Split Sqrt Squeeze Sub Sum Tan Tanh ThresholdedRelu Tile
    TopK Transpose Trilu Unsqueeze Where Xor"""
OPERATORS = frozenset(_OPERATOR_NAMES.split())
WEIGHTS_LOCATION = "weights"  # Marks an initializer that the loader fills from the weights file.

# The small install has no `onnx` package, so its messages are read by their fields' numbers.
# These are the fields that we write. The others hold functions, subgraphs and sparse tensors.
_FIELDS = {
    "model": {1, 2, 3, 4, 5, 6, 7, 8, 14},
    "graph": {1, 2, 5, 10, 11, 12, 13},
    "node": {1, 2, 3, 4, 5, 6, 7},
    "attribute": {1, 2, 3, 4, 5, 7, 8, 9, 13, 20},
    "tensor": set(range(1, 15)),
    "entry": {1, 2},
}
_GRAPH, _NODE, _INITIALIZER = 7, 1, 5
_OPERATOR, _ATTRIBUTE, _DOMAIN, _ATTRIBUTE_TENSOR = 4, 5, 7, 5
_TENSOR_NAME, _EXTERNAL_DATA, _DATA_LOCATION = 8, 13, 14


@dataclass(frozen=True)
class Interface:
    """What a runtime must know of a voice's networks."""

    controls: tuple[str, ...] = ()  # What the acoustic model obeys.
    streams: tuple[str, ...] = ()  # What the vocoder needs for each frame.
    context_frames: int | None = None  # How far the vocoder looks to each side, if that is bounded.
    # Which of `speaker_embedding`, `reference` and `style_weights` it takes, each with its width.
    identity: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, size in {"context_frames": self.context_frames or 0, **self.identity}.items():
            require(0 <= size <= MAX_NUMBER, f"{name} must lie from 0 to {MAX_NUMBER:,}.")


class OnnxGraphs(NamedTuple):
    spec: VoiceSpec  # Of the voice that they were made for.
    models: dict[str, bytes]  # By method.
    weight_shapes: dict[str, dict[str, list[int]]]  # By method, the weights that it reads.
    interface: Interface

    def fit(self, spec: VoiceSpec) -> bool:
        """Weights, lexicon and credit may change beneath the graphs, and nothing else."""
        parts = ("networks", "symbols", "speakers")
        return all(getattr(spec, part) == getattr(self.spec, part) for part in parts)


def encode_graphs(graphs: OnnxGraphs) -> bytes:
    members = {f"{name}.onnx": model for name, model in graphs.models.items()}
    facts = {"weight_shapes": graphs.weight_shapes, **to_dict(graphs.interface)}
    write_archive(
        file := io.BytesIO(), members | {SPEC_FILE: encode_spec(graphs.spec, graphs=facts)}
    )
    return file.getvalue()


def read_graphs(source: Path) -> OnnxGraphs | None:
    """The graphs of a voice folder or zip file, if it has any."""
    path = source / GRAPHS_FILE
    if (content := read_extra(source, GRAPHS_FILE)) is None:
        return None
    stored_bytes = source.stat().st_size if source.is_file() else None
    with reporting_damage(path, KeyError, TypeError, SettingsError):
        with open_archive(io.BytesIO(content), stored_bytes) as archive:
            members = {each.filename: read_member(archive, each) for each in archive.infolist()}
        spec, document = decode_spec(members[SPEC_FILE], path)
        facts = dict(document["graphs"])
        shapes = facts.pop("weight_shapes")
        models = {name: members[f"{name}.onnx"] for name in shapes}
        if source.parent != PRETRAINED:  # Our own were checked when they were made.
            for name, model in models.items():
                check_model(model, dict(shapes[name]))
        if "generate" not in models and source != BUNDLED and (bundled := read_graphs(BUNDLED)):
            if bundled.spec.vocoder != spec.vocoder:
                raise ValueError("it lacks its vocoder's model")
            models, shapes = bundled.models | models, bundled.weight_shapes | shapes
        return OnnxGraphs(spec, models, shapes, from_dict(Interface, facts))


def has_convolutions(model: bytes) -> bool:
    """Without parsing it: whether a node's field of the operator may read "Conv"."""
    return bytes([_OPERATOR << 3 | 2, 4]) + b"Conv" in model


def check_model(model: bytes, weights: Collection[str]) -> None:
    """Raises ValueError unless it is made of `OPERATORS`, and holds all its data but `weights`."""
    unfilled = {name.encode() for name in weights}
    for graph in _read(model, "model")[_GRAPH]:
        parts = _read(graph, "graph")
        for node in (_read(each, "node") for each in parts[_NODE]):
            operator = b".".join(filter(None, node[_DOMAIN] + node[_OPERATOR])).decode()
            if operator not in OPERATORS:
                raise ValueError(f"it uses the operator {operator}, which we never write")
            for attribute in node[_ATTRIBUTE]:
                for tensor in _read(attribute, "attribute")[_ATTRIBUTE_TENSOR]:
                    _check_tensor(tensor, set())
        for tensor in parts[_INITIALIZER]:
            _check_tensor(tensor, unfilled)


def _check_tensor(message: bytes, unfilled: set[bytes]) -> None:
    """ONNX Runtime would read any external data that we do not replace from a file."""
    tensor = _read(message, "tensor")
    if tensor[_EXTERNAL_DATA] or any(tensor[_DATA_LOCATION]):
        places = [_read(entry, "entry") for entry in tensor[_EXTERNAL_DATA]]
        name = b"\0".join(tensor[_TENSOR_NAME])
        if name not in unfilled or places != [{1: [b"location"], 2: [WEIGHTS_LOCATION.encode()]}]:
            raise ValueError("it asks for data from another file")
        unfilled.remove(name)


def _read(message: bytes, kind: str) -> defaultdict[int, list[Any]]:
    """A protocol buffer's values, by the numbers of their fields."""
    from google.protobuf import empty_pb2, unknown_fields
    from google.protobuf.message import DecodeError

    values = defaultdict(list)
    try:
        for each in unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message)):
            values[each.field_number].append(each.data)
    except DecodeError:
        raise ValueError("it holds something other than an ONNX model") from None
    if not values.keys() <= _FIELDS[kind]:
        raise ValueError(f"an ONNX {kind} in it has parts that we never write")
    return values
