"""Writes a voice as the next version in a TensorFlow Serving model folder."""

from pathlib import Path

import tensorflow as tf

from tacotron_tf.export.archive import save_archive
from tacotron_tf.export.saved_model.prepared import PREFIX
from tacotron_tf.export.saved_model.reader import TextReader
from tacotron_tf.export.saved_model.signatures import (
    Signatures,
    encoder_endpoints,
    vocoder_endpoints,
)
from tacotron_tf.export.words import dictionary_notice
from tacotron_tf.formats.voice_folder import SPEC_FILE, StoredVoice, notices
from tacotron_tf.formats.voice_spec import ACOUSTIC, ENCODER, VOCODER, encode_spec
from tacotron_tf.io.atomic import atomic_folder
from tacotron_tf.models.loading import load_networks
from tacotron_tf.voice.runtimes.graphs import Graphs, Signature

# Any other input is zeros.
_WARM_UP_INPUTS = {
    "text": [f"{PREFIX}0 0,1 2 3,"],
    "symbols": [[1, 2, 3]],
    "pace": [1.0],
    "frames": [1],
}


def export_saved_model(voice: StoredVoice, base: Path) -> Path:
    """`voice` may also hold just a vocoder, or just a speaker encoder."""
    spec, reader = voice.spec, None
    if ACOUSTIC in spec.networks:
        reader = TextReader(spec)
        endpoints = Signatures(Graphs.load(voice), reader).endpoints()
    elif VOCODER in spec.networks:
        endpoints = vocoder_endpoints(load_networks(voice)[VOCODER], spec.mel)
    else:
        endpoints = encoder_endpoints(load_networks(voice)[ENCODER], spec.mel)
    versions = (int(path.name) for path in base.glob("*") if path.name.isdecimal())
    target = base / str(max(versions, default=0) + 1)
    with atomic_folder(target) as folder:
        save_archive(folder, endpoints, tables=reader)
        (extras := folder / "assets.extra").mkdir()
        files = {SPEC_FILE: encode_spec(spec), **notices(spec.credit)}
        for name, content in (
            files | (dictionary_notice() if reader and reader.plain else {})
        ).items():
            (extras / name).write_bytes(content)
        with tf.io.TFRecordWriter(str(extras / "tf_serving_warmup_requests")) as records:
            for name, endpoint in endpoints.items():
                records.write(_warm_up_request(name, endpoint.inputs))
    return target


def _warm_up_request(name: str, inputs: Signature) -> bytes:
    """A PredictionLog message. Its package would pin TensorFlow, so the fields go by number."""
    request = _field(1, _field(3, name.encode()))  # model_spec.signature_name
    for key, spec in inputs.items():
        zeros = tf.zeros([size or 1 for size in spec.shape], spec.dtype)
        value = _WARM_UP_INPUTS.get(key, zeros.numpy())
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
