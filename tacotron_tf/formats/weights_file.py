"""A voice's weights as one .npz archive of plain arrays.

A quantised array is small integers, with a scale for each channel of its last axis.
"""

import io
import zipfile
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from tacotron_tf.io.archives import open_archive, read_member
from tacotron_tf.io.arrays import decode_array

Weights = Mapping[str, np.ndarray]  # By name, such as "acoustic/encoder/blocks/0/norm/scale".
BITS = range(4, 9)
_SCALE = ":scale"  # Ends the name of an array's scales.
_LEAST_VALUES = 4096  # Rounding a smaller array would save little, and they are often sensitive.
_TIMING = ("_table/", "/duration_predictor/")  # Errors in durations add up along a sentence.


def encode_weights(weights: Weights, float16: bool = False, bits: int | None = None) -> bytes:
    """Without time stamps, so that the same weights always give the same bytes."""
    if float16:
        weights = {name: _halved(array) for name, array in weights.items()}
    if bits:
        weights = _quantised(weights, bits)
    # At 8 bits, deflating would save a twelfth, and double the time that loading takes.
    method = zipfile.ZIP_DEFLATED if bits and bits < 8 else zipfile.ZIP_STORED
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(weights):
            member = zipfile.ZipInfo(f"{name}.npy")
            member.compress_type = method
            with archive.open(member, "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(weights[name]), allow_pickle=False)
    return buffer.getvalue()


@np.errstate(over="ignore", invalid="ignore")  # What does not fit a float32 is refused at the end.
def decode_weights(file: BinaryIO, stored_bytes: int | None = None) -> dict[str, np.ndarray]:
    """Raises ValueError unless every array is whole and finite. See `open_archive`."""
    weights = {}
    with open_archive(file, stored_bytes) as archive:
        for member in archive.infolist():
            name = member.filename.removesuffix(".npy")
            if member.comment:  # Its length is damaged, and it has swallowed the next entries.
                raise ValueError(f"its list of weights breaks off at {name!r}")
            try:
                array = decode_array(read_member(archive, member))
            except ValueError as error:
                raise ValueError(f"in the weight {name!r}, {error}") from error
            weights[name] = np.asarray(array, np.float32) if array.dtype.kind == "f" else array
    # One large block comes in huge pages. Many small ones would cost a fault every 4 kB.
    room = np.empty(sum(each.size for each in weights.values() if each.dtype == np.int8), "float32")
    for key in [name for name in weights if name.endswith(_SCALE)]:
        name, scales = key.removesuffix(_SCALE), weights.pop(key)
        values = weights.get(name)
        if values is None or values.dtype != np.int8 or values.shape[-1:] != scales.shape:
            raise ValueError(f"the scales of the weight {name!r} do not fit it")
        own, room = np.split(room, [values.size])
        weights[name] = np.multiply(values, scales, out=own.reshape(values.shape))
    for name, array in weights.items():
        if not np.isfinite(array).all():
            raise ValueError(f"the weight {name!r} is not finite")
    return weights


def _halved(array: np.ndarray) -> np.ndarray:
    fits = array.dtype == np.float32 and np.all(np.abs(array) <= np.finfo(np.float16).max)
    return array.astype(np.float16) if fits else array


def _quantised(weights: Mapping[str, np.ndarray], bits: int) -> dict[str, np.ndarray]:
    """Each large float matrix becomes int8 values of `bits` bits, and an array of scales."""
    arrays = dict(weights)
    for name, array in weights.items():
        is_large = array.dtype.kind == "f" and array.ndim > 1 and array.size >= _LEAST_VALUES
        if is_large and not any(part in name for part in _TIMING):
            peaks = np.abs(array).reshape(-1, array.shape[-1]).max(axis=0)
            scales = peaks.astype(np.float32) / (2 ** (bits - 1) - 1)
            arrays[name] = np.round(array / np.where(scales > 0, scales, 1)).astype(np.int8)
            arrays[name + _SCALE] = scales
    return arrays
