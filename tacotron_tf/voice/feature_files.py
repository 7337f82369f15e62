"""Reads the files of frames that `vocode` takes."""

import tokenize
from pathlib import Path

import numpy as np

from tacotron_tf.errors import AudioError

FEATURE_SUFFIXES = (".npy", ".f32", ".pt")

# No natural logarithm of a spectrum's magnitude lies outside this, and decibels do.
_LOG_RANGE = (-30.0, 15.0)


def read_features(path: Path, stream: str, width: int) -> np.ndarray:
    """Float32 [frames, width], from a file that has its axes either way round."""
    stored = _read_array(path)
    values = stored[0] if stored.ndim == 3 and len(stored) == 1 else stored
    if values.ndim != 2 or width not in values.shape or not values.size:
        raise AudioError(
            f"{path} has shape {stored.shape}, and this vocoder reads {stream} frames of {width} "
            "values. Use a vocoder trained on the same features."
        )
    # A square is read as its maker would have it: PyTorch programs put the bands first.
    if values.shape[1] != width or (len(values) == width and path.suffix.lower() == ".pt"):
        values = values.T
    if values.dtype.kind != "f":
        raise AudioError(f"{path} holds {values.dtype} values. Save the {stream} as floats.")
    if not np.isfinite(values).all():
        raise AudioError(f"{path} holds values that are not finite numbers. Compute it again.")
    low, high = values.min(), values.max()
    if stream != "lpc" and not (_LOG_RANGE[0] <= low < 0 and high <= _LOG_RANGE[1]):
        raise AudioError(
            f"{path} has values from {low:.3g} to {high:.3g}, so is scaled in another way. "
            "Give the natural logarithm of magnitudes, or the audio itself."
        )
    return values.astype(np.float32)


def _read_array(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".pt":
        from tacotron_tf.formats.pytorch import load_array

        return load_array(path)
    if path.suffix.lower() == ".f32":
        from tacotron_tf.audio.lpc import read_f32

        return read_f32(path)
    try:
        # Mapping checks the header's shape against the file's size before any memory is taken.
        return np.array(np.lib.format.open_memmap(path, "r"))
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise AudioError(
            f"{path} is not a whole .npy file of numbers. Write it with numpy.save."
        ) from error
