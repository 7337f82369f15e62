"""Moves tensors from PyTorch's names and axes to ours, and accounts for every one of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tacotron_tf.audio.settings import MelSettings, Speaker
from tacotron_tf.config import from_dict
from tacotron_tf.formats.pytorch import CheckpointError
from tacotron_tf.formats.weights_file import Weights
from tacotron_tf.models.context import NetworkSettings
from tacotron_tf.text.settings import TextSettings

LJ_SPEECH_PITCH = 218.14, 67.24  # Mean and deviation in Hz: FastPitch's own fallback.

_MEL_NAMES = {
    "sample_rate": ("sampling_rate",),
    "fft_size": ("filter_length", "n_fft"),
    "window_size": ("win_length", "win_size"),
    "hop_size": ("hop_length", "hop_size"),
    "low_hz": ("mel_fmin", "fmin"),
    "high_hz": ("mel_fmax", "fmax"),
}


@dataclass(frozen=True)
class Imported:
    """What an importer gives."""

    title: str  # Such as "FastPitch 1.1".
    role: str
    settings: NetworkSettings
    weights: Weights  # Their names lack the role.
    mel: MelSettings
    preset: str  # Whose recipe fine-tunes it, with these changes:
    recipe: Mapping[str, Any] = field(default_factory=dict)
    text: TextSettings = field(default_factory=TextSettings)
    speakers: tuple[Speaker, ...] = ()
    assumed: tuple[str, ...] = ()  # What the file does not record, and how to correct it.
    fixed: tuple[str, ...] = ("mel.bands",)  # The mel settings that the weights fix.


class NormedWeight(NamedTuple):
    """A weight-normalised convolution, still in PyTorch's axes."""

    direction: np.ndarray
    gain: np.ndarray
    bias: np.ndarray


class Transfer:
    """Shapes are given in PyTorch's order. Reversing a kernel's axes gives ours."""

    def __init__(self, path: Path, tensors: Weights, facts: Mapping[str, Any], kind: str) -> None:
        self.path, self.facts, self._tensors, self._kind = path, facts, tensors, kind
        self._unused = set(self._tensors)
        self.weights: dict[str, np.ndarray] = {}

    def _refusal(self, fault: str) -> CheckpointError:
        return CheckpointError(
            f"{self.path} looks like {self._kind}, but {fault}. "
            "Only checkpoints of the original, unchanged network can be imported."
        )

    def has(self, prefix: str) -> bool:
        return any(key.startswith(prefix) for key in self._tensors)

    def count(self, prefix: str) -> int:
        """How many numbered parts follow the prefix; at least one, so that its lack is noticed."""
        found = (re.match(rf"{re.escape(prefix)}\.(\d{{1,3}})\.", key) for key in self._tensors)
        return max((int(each[1]) + 1 for each in found if each), default=1)

    def shape(self, key: str, rank: int) -> tuple[int, ...]:
        """A weight-normalised layer's `weight` is looked up as its direction."""
        tensor = self._find(f"{key}_v" if f"{key}_v" in self._tensors else key)
        if tensor.ndim < rank or not tensor.size:
            raise self._refusal(f"'{key}' has shape {tensor.shape}, and needs {rank} axes")
        return tensor.shape[:rank]

    def take(self, key: str, *shape: int) -> np.ndarray:
        tensor = self._find(key)
        if tensor.shape not in (shape, (*shape, 1)):  # Some files hold 1-D kernels as 2-D ones.
            raise self._refusal(f"'{key}' has shape {tensor.shape}, not {shape}")
        if not np.isfinite(tensor).all():
            raise CheckpointError(
                f"'{key}' in {self.path} is not finite: that run had diverged. "
                "Import an earlier checkpoint."
            )
        self._unused.discard(key)
        return tensor.reshape(shape).astype(np.float32, copy=False)

    def ignore(self, pattern: str) -> None:
        self._unused = {key for key in self._unused if not re.fullmatch(pattern, key)}

    def conv(self, ours: str, theirs: str, *shape: int, bias: bool = True) -> None:
        """A convolution (outputs, inputs, kernel), or a linear layer (outputs, inputs)."""
        kernel = self.take(f"{theirs}.weight", *shape).T
        self.weights[f"{ours}/kernel"] = kernel if len(shape) == 3 else kernel[None]
        if bias:
            self.weights[f"{ours}/bias"] = self.take(f"{theirs}.bias", shape[0])

    def norm(self, ours: str, theirs: str, width: int, batch: bool = False) -> None:
        names = {"scale": "weight", "bias": "bias"}
        if batch:
            names |= {"mean": "running_mean", "variance": "running_var"}
            self._unused.discard(f"{theirs}.num_batches_tracked")
        for name, key in names.items():
            self.weights[f"{ours}/{name}"] = self.take(f"{theirs}.{key}", width)

    def take_normed(self, theirs: str, *shape: int, transposed: bool = False) -> NormedWeight:
        """Also reads a layer whose weight norm was removed for inference."""
        if f"{theirs}.weight" in self._tensors:
            direction = self.take(f"{theirs}.weight", *shape)
            gain = np.sqrt(np.square(direction).sum(axis=(1, 2)))
        else:
            direction = self.take(f"{theirs}.weight_v", *shape)
            gain = self.take(f"{theirs}.weight_g", shape[0], 1, 1).ravel()
        return NormedWeight(direction, gain, self.take(f"{theirs}.bias", shape[transposed]))

    def put_normed(self, ours: str, layer: NormedWeight) -> None:
        parts = {"kernel": layer.direction.T, "gain": layer.gain, "bias": layer.bias}
        self.weights |= {f"{ours}/{name}": array for name, array in parts.items()}

    def normed(self, ours: str, theirs: str, *shape: int, transposed: bool = False) -> None:
        self.put_normed(ours, self.take_normed(theirs, *shape, transposed=transposed))

    def mel(self, **known: Any) -> MelSettings:
        """NVIDIA's usual recipe, with whatever the checkpoint or its config says instead."""
        facts = self.facts
        recipe = {ours: facts[n] for ours, names in _MEL_NAMES.items() for n in names if n in facts}
        if recipe.get("high_hz", 0) is None:
            recipe["high_hz"] = recipe.get("sample_rate", MelSettings.sample_rate) / 2
        return from_dict(MelSettings, recipe | known, "mel")

    def finish(self) -> dict[str, np.ndarray]:
        if self._unused:
            more = f" (and {len(self._unused) - 1} more)" if len(self._unused) > 1 else ""
            raise self._refusal(f"it has the extra key '{min(self._unused)}'{more}")
        return self.weights

    def _find(self, key: str) -> np.ndarray:
        if key not in self._tensors:
            raise self._refusal(f"the key '{key}' is missing")
        return self._tensors[key]
