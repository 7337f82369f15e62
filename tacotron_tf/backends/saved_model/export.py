"""Writes a voice as the next version in a TensorFlow Serving model folder."""

import logging
from pathlib import Path
from typing import Any

import tensorflow as tf

from tacotron_tf.backends.archive import save_archive
from tacotron_tf.backends.graphs import Graphs
from tacotron_tf.backends.saved_model.signatures import Signatures
from tacotron_tf.backends.saved_model.text.reader import TextReader, has_graph_form
from tacotron_tf.storage.atomic import atomic_folder
from tacotron_tf.voice.folder import SPEC_FILE, StoredVoice
from tacotron_tf.voice.spec import encode_spec

logger = logging.getLogger(__name__)


def export_saved_model(voice: StoredVoice, base: Path) -> Path:
    spec = voice.spec
    reader = TextReader(spec.text, spec.symbols) if has_graph_form(spec.text) else None
    if reader is None:
        logger.warning(
            "Only Python can read this voice's text (%s, %s), so the SavedModel takes symbol ids. "
            "Get symbols from `tacotron-tf text --symbols`, and ids from assets.extra/%s.",
            *(spec.text.language, spec.text.resolved_mode, SPEC_FILE),
        )
    endpoints = Signatures(Graphs.load(voice), reader).endpoints()
    versions = (int(path.name) for path in base.glob("*") if path.name.isdecimal())
    target = base / str(max(versions, default=0) + 1)
    with atomic_folder(target) as folder:
        save_archive(folder, endpoints, tables=reader)
        (extras := folder / "assets.extra").mkdir()
        (extras / SPEC_FILE).write_bytes(encode_spec(spec))
        with tf.io.TFRecordWriter(str(extras / "tf_serving_warmup_requests")) as records:
            records.write(_warm_up_request(has_text=reader is not None))
    return target


def _warm_up_request(has_text: bool) -> bytes:
    """A PredictionLog message. Its package would pin TensorFlow, so the fields go by number."""
    inputs: dict[str, list[Any]]
    if has_text:
        name, inputs = "serving_default", {"text": ["Ready for 2 zorbles."]}
    else:
        name, inputs = "symbols_to_audio", {"symbols": [[1, 2, 3]], "speaker": [""], "seed": [0]}
        inputs |= {"pace": [1.0], "pitch_shift": [0.0]}
    request = _field(1, _field(3, name.encode()))  # model_spec.signature_name
    for key, value in inputs.items():
        tensor = tf.make_tensor_proto(value).SerializeToString()
        request += _field(2, _field(1, key.encode()) + _field(2, tensor))  # inputs[key]
    return _field(6, _field(1, request))  # predict_log.request


def _field(number: int, content: bytes) -> bytes:
    """A length-delimited protocol buffer field."""
    header, size = [number << 3 | 2], len(content)
    while size > 0x7F:
        header.append(size & 0x7F | 0x80)
        size >>= 7
    return bytes([*header, size]) + content
