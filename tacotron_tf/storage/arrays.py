"""NumPy's .npy files, written so that a failure says why."""

import io
from pathlib import Path

import numpy as np

from tacotron_tf.storage.atomic import write_bytes


def write_array(path: Path, values: np.ndarray) -> None:
    # Writing to a file itself, NumPy reports a full disk only as a count of bytes.
    buffer = io.BytesIO()
    np.save(buffer, values, allow_pickle=False)
    write_bytes(path, buffer.getvalue(), durable=False)
