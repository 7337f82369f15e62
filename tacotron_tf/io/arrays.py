"""NumPy's .npy files: read without trusting their header, and written with a checksum.

The checksum follows the array, where other readers of the format do not look. It is the sum of
the 16-bit words before it, because TensorFlow's input pipeline has to compute it too.
"""

import functools
import io
import math
from pathlib import Path

import numpy as np

from tacotron_tf.io.atomic import write_bytes

CHECKSUM_MARK = b"sum16:"
CHECKSUM_BYTES = len(CHECKSUM_MARK) + 2

_HEADER_READERS = {
    (1, 0): np.lib.format.read_array_header_1_0,
    (2, 0): np.lib.format.read_array_header_2_0,
}


def write_array(path: Path, values: np.ndarray, checksum: bool = False) -> None:
    # Writing to a file itself, NumPy reports a full disk only as a count of bytes.
    buffer = io.BytesIO()
    np.save(buffer, values, allow_pickle=False)
    content = buffer.getvalue()
    write_bytes(path, content + _checksum(content) if checksum else content, durable=False)


def decode_array(content: bytes) -> np.ndarray:
    """The array in a .npy file, whose checksum must hold if it has one.

    Raises:
        ValueError: It is damaged, or holds something other than real numbers.
    """
    try:
        shape, fortran_order, dtype, start = _read_header(content[: content.index(b"\n", 10) + 1])
    except Exception as error:  # NumPy's parser of headers fails in many ways.
        raise ValueError("its header cannot be read") from error
    if dtype.kind not in "fiub":
        raise ValueError(f"it holds values of the type {dtype}, which are not real numbers")
    count = math.prod(shape)
    end = start + count * dtype.itemsize
    if min(shape, default=0) < 0 or len(content) - end not in (0, CHECKSUM_BYTES):
        raise ValueError(f"its length does not fit its shape, {shape}")
    if len(content) > end and content[end:] != _checksum(memoryview(content)[:end]):
        raise ValueError("its checksum does not match")
    values = np.frombuffer(content, dtype, count, start)
    return values.reshape(shape, order="F" if fortran_order else "C").copy(order="K")


@functools.lru_cache(64)  # A network's many weights have few shapes.
def _read_header(line: bytes) -> tuple[tuple[int, ...], bool, np.dtype, int]:
    file = io.BytesIO(line)
    return *_HEADER_READERS[np.lib.format.read_magic(file)](file), file.tell()


def _checksum(content: bytes | memoryview) -> bytes:
    words = np.frombuffer(content, "<u2", len(content) // 2)
    return CHECKSUM_MARK + int(words.sum(dtype=np.uint16)).to_bytes(2, "little")
