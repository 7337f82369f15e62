"""Weights as small integers, with a scale for each channel of their last axis."""

from collections.abc import Mapping

import numpy as np

BITS = range(4, 9)
_SCALE = ":scale"  # Ends the name of an array's scales.
_LEAST_VALUES = 4096  # Rounding a smaller array would save little, and they are often sensitive.


def quantise(weights: Mapping[str, np.ndarray], bits: int) -> dict[str, np.ndarray]:
    """Each large float matrix becomes int8 values of `bits` bits, and an array of scales."""
    arrays = dict(weights)
    for name, array in weights.items():
        if array.dtype.kind == "f" and array.ndim > 1 and array.size >= _LEAST_VALUES:
            peaks = np.abs(array).reshape(-1, array.shape[-1]).max(axis=0)
            scales = peaks.astype(np.float32) / (2 ** (bits - 1) - 1)
            arrays[name] = np.round(array / np.where(scales > 0, scales, 1)).astype(np.int8)
            arrays[name + _SCALE] = scales
    return arrays


def dequantise(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Undoes `quantise`. Raises ValueError for scales that fit no array."""
    weights = {name: array for name, array in arrays.items() if not name.endswith(_SCALE)}
    for key in arrays.keys() - weights.keys():
        name, scales = key.removesuffix(_SCALE), arrays[key]
        values = weights.get(name)
        if values is None or values.dtype != np.int8 or values.shape[-1:] != scales.shape:
            raise ValueError(f"the scales of the weight {name!r} do not fit it")
        weights[name] = values * scales.astype(np.float32)
    return weights
