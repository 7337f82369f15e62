"""`graphs.zip` in a voice folder: its networks as ONNX models that hold no weights.

The archive has a model for each method of `Backend`, one for `generate`'s `phases` alone, and the
`voice.json` that they were made for.
"""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tacotron_tf.errors import VoiceError, one_line
from tacotron_tf.storage.archives import open_archive, read_member
from tacotron_tf.storage.folders import GRAPHS_FILE, SPEC_FILE
from tacotron_tf.storage.voice_folder import read_extra
from tacotron_tf.storage.voice_spec import VoiceSpec, decode_spec, encode_spec


class OnnxGraphs(NamedTuple):
    spec: VoiceSpec  # Of the voice that they were made for.
    models: dict[str, bytes]  # By method.
    weight_shapes: dict[str, dict[str, list[int]]]  # By method, the weights that it reads.
    # The rest are the attributes of `Backend`.
    controls: list[str]
    streams: list[str]
    context_frames: int | None
    identity: Mapping[str, int]

    def fit(self, spec: VoiceSpec) -> bool:
        """Weights, lexicon and credit may change beneath the graphs, and nothing else."""
        parts = ("networks", "symbols", "speakers")
        return all(getattr(spec, part) == getattr(self.spec, part) for part in parts)


def encode_graphs(graphs: OnnxGraphs) -> bytes:
    facts = graphs._asdict()
    members = {f"{name}.onnx": model for name, model in facts.pop("models").items()}
    spec = facts.pop("spec")
    members[SPEC_FILE] = encode_spec(spec, graphs=facts)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def read_graphs(source: Path) -> OnnxGraphs | None:
    """The graphs of a voice folder or zip file, if it has any."""
    path = source / GRAPHS_FILE
    if (content := read_extra(source, GRAPHS_FILE)) is None:
        return None
    stored_bytes = source.stat().st_size if source.is_file() else None
    try:
        with open_archive(io.BytesIO(content), stored_bytes) as archive:
            members = {each.filename: read_member(archive, each) for each in archive.infolist()}
        spec, document = decode_spec(members[SPEC_FILE], path)
        facts = document["graphs"]
        models = {name: members[f"{name}.onnx"] for name in facts["weight_shapes"]}
        return OnnxGraphs(spec, models, **facts)
    except (ValueError, KeyError, TypeError) as error:
        raise VoiceError(
            f"{path} is damaged ({one_line(error)}). Copy or export it again."
        ) from error
