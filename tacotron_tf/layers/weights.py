"""The one name-to-weight mapping that checkpoints, voices and warm starts share."""

import contextlib
import contextvars
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import keras
import numpy as np

from tacotron_tf.errors import VoiceError

# The files' names for the weights of Keras's own layers.
_KERAS_NAMES = {"gamma": "scale", "beta": "bias", "embeddings": "rows"}
_MISFIT = "The weights do not fit the settings"
# How many more values and tensors the networks being built may ask for.
_room: contextvars.ContextVar[tuple[float, float] | None] = contextvars.ContextVar(
    "room", default=None
)


class _Found(NamedTuple):
    name: str
    weight: keras.Variable
    layer: keras.Layer


def named_weights(networks: Mapping[str, keras.Layer]) -> dict[str, keras.Variable]:
    """Every weight, trainable or not, under a name such as `acoustic/encoder/blocks/0/norm/scale`.

    A name is the role, then the attributes that lead to the weight, since Keras's own paths depend
    on the order in which layers were made. A layer's `stored_names` gives an attribute another
    name in the files, or with "" no part in the name.
    """
    return {found.name: found.weight for found in _find(networks)}


def weight_values(networks: Mapping[str, keras.Layer]) -> dict[str, np.ndarray]:
    """As a voice stores them."""
    values = {}
    for name, weight, layer in _find(networks):
        is_dense_kernel = isinstance(layer, keras.layers.Dense) and name.endswith("/kernel")
        values[name] = weight.numpy()[None] if is_dense_kernel else weight.numpy()
    return values


def assign_weights(networks: Mapping[str, keras.Layer], values: Mapping[str, np.ndarray]) -> None:
    """Fills every weight of these networks. Values for other roles are ignored."""
    weights = named_weights(networks)
    offered = {name for name in values if name.partition("/")[0] in networks}
    if odd := sorted(offered ^ weights.keys()):
        fault = "is missing" if odd[0] in weights else "belongs to no layer"
        raise VoiceError(f"{_MISFIT}: '{odd[0]}' {fault}.")
    for name, weight in weights.items():
        value = without_unit_axis(values[name], weight.shape)
        if value.shape != tuple(weight.shape):
            raise VoiceError(
                f"{_MISFIT}: '{name}' has shape {values[name].shape}, not {tuple(weight.shape)}."
            )
        weight.assign(value.astype(weight.dtype))


def without_unit_axis(value: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Files hold a dense kernel as a convolution's of width 1: [1, inputs, outputs]."""
    return value[0] if value.shape == (1, *shape) else value


@contextlib.contextmanager
def no_larger_than(values: Mapping[str, np.ndarray]) -> Iterator[None]:
    """Stops building networks that far outgrow these values, before their memory is taken.

    A near miss is let through, for `assign_weights` to name the weight at fault.
    """
    size = sum(value.size for value in values.values())
    token = _room.set((2 * size + 10**6, 2 * len(values) + 100))
    try:
        yield
    finally:
        _room.reset(token)


def reserve(*shape: int) -> None:
    """Called before a weight is made."""
    if (room := _room.get()) is None:
        return
    values, tensors = room[0] - math.prod(shape), room[1] - 1
    if min(values, tensors) < 0:
        raise VoiceError(f"{_MISFIT}, which describe a far larger network.")
    _room.set((values, tensors))


def _find(networks: Mapping[str, keras.Layer]) -> Iterator[_Found]:
    for role, network in networks.items():
        yield from _walk(network, role, network)


def _walk(node: object, path: str, owner: keras.Layer) -> Iterator[_Found]:
    if isinstance(node, keras.Variable):
        yield _Found(path, node, owner)
    elif isinstance(node, keras.Layer):
        for name, child in _children(node):
            yield from _walk(child, f"{path}/{name}" if name else path, node)
    elif isinstance(node, list | tuple | dict):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _walk(child, f"{path}/{key}", owner)


def _children(layer: keras.Layer) -> Iterator[tuple[str, object]]:
    if isinstance(layer, keras.Sequential | keras.Function):
        yield "layers", layer.layers
        return
    names = _KERAS_NAMES | getattr(layer, "stored_names", {})
    is_stock = type(layer).__module__.startswith("keras.")
    for attribute, child in vars(layer).items():
        # Keras's own layers keep their weights and parts private, as `_kernel` or `_query_dense`.
        is_part = is_stock and isinstance(child, keras.Layer)
        if not attribute.startswith("_") or isinstance(child, keras.Variable) or is_part:
            name = attribute.lstrip("_")
            yield names.get(name, name), child
