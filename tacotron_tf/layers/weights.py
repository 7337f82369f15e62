"""The one name-to-weight mapping that checkpoints, voices and warm starts share."""

import contextlib
import contextvars
import math
import re
from collections.abc import Iterator, Mapping, Sequence

import keras
import numpy as np

from tacotron_tf.errors import TrainingError, VoiceError
from tacotron_tf.formats.migrations import FORMER_ATTRIBUTES, STORED_NAMES

# The files' names for the weights of Keras's own layers.
_KERAS_NAMES = {"gamma": "scale", "beta": "bias", "embeddings": "rows"}
_MISFIT = "The weights do not fit the settings"
# How many more values and tensors the networks being built may ask for.
_room = contextvars.ContextVar("room", default=(math.inf, math.inf))

_Found = tuple[str, keras.Variable, keras.Layer]  # A weight, with its name and its layer.


def named_weights(networks: Mapping[str, keras.Layer]) -> dict[str, keras.Variable]:
    """Every weight, trainable or not, under a name such as `acoustic/encoder/blocks/0/norm/scale`.

    A name is the role, then the attributes that lead to the weight, since Keras's own paths depend
    on how a layer was made. A layer's `stored_names` gives an attribute another
    name in the files, or with "" no part in the name.
    """
    return {name: weight for name, weight, _ in _find(networks)}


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


def unbuilt_layers(network: keras.Layer) -> list[keras.Layer]:
    """The layers that would make their weights only when they are first called."""
    unbuilt = (layer for layer in network._flatten_layers() if not layer.built)
    no_weights_to_make = (keras.Layer.build, keras.Model.build)
    return [layer for layer in unbuilt if type(layer).build not in no_weights_to_make]


def require_built(networks: Mapping[str, keras.Layer]) -> None:
    """Refuses to train networks whose weights an optimiser would not find."""
    for role, network in networks.items():
        if unbuilt := unbuilt_layers(network):
            raise TrainingError(
                f"The layer '{unbuilt[0].name}' of the {role} network is not built, so it would "
                "never learn. Call it once where it is made, or in a model's example_inputs()."
            )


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
    room = _room.get()
    values, tensors = room[0] - math.prod(shape), room[1] - 1
    if min(values, tensors) < 0:
        raise VoiceError(f"{_MISFIT}, which describe a far larger network.")
    _room.set((values, tensors))


def name_parts(layer: keras.Layer) -> None:
    """Names a layer's weights and unnamed sublayers after their attributes, as in `blocks_0`."""
    for attribute, value in vars(layer).items():
        for place, part in () if attribute.startswith("_") else _parts(value, attribute):
            name = place.replace("/", "_")
            if isinstance(part, keras.Variable):
                if re.fullmatch(r"variable(_\d+)?", part.name):
                    part._name = name
                part._path = f"{layer.name}/{part.name}"
                continue
            if re.sub(r"_\d+$|_", "", part.name) == type(part).__name__.lower().strip("_"):
                part.name = name
            for weight in part.weights:
                weight._path = f"{layer.name}/{part.name}/{weight.path.partition('/')[2]}"


def add_former_attributes(layer: keras.Layer) -> None:
    """Lets Keras load older files of its own, which find each sublayer by its attribute."""
    for attribute, former in _entries(FORMER_ATTRIBUTES, layer).items():
        if attribute in vars(layer):
            vars(layer)[former] = vars(layer)[attribute]


def _find(networks: Mapping[str, keras.Layer]) -> Iterator[_Found]:
    for role, network in networks.items():
        found = list(_walk(network, role, private=False))
        yield from found
        if unnamed := set(map(id, network.weights)) - {id(weight) for _, weight, _ in found}:
            for name, weight, layer in _walk(network, role, private=True):
                if id(weight) in unnamed:
                    unnamed.remove(id(weight))
                    yield name, weight, layer


def _walk(layer: keras.Layer, path: str, private: bool) -> Iterator[_Found]:
    for name, value in _attributes(layer, private):
        for place, part in _parts(value, f"{path}/{name}" if name else path):
            if isinstance(part, keras.Variable):
                yield place, part, layer
            else:
                yield from _walk(part, place, private)


def _parts(value: object, path: str) -> Iterator[tuple[str, keras.Layer | keras.Variable]]:
    """The layers and weights that a value is or holds."""
    if isinstance(value, keras.Layer | keras.Variable):
        yield path, value
    elif isinstance(value, list | tuple | dict):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(item, f"{path}/{key}")


def _attributes(layer: keras.Layer, private: bool) -> Iterator[tuple[str, object]]:
    if isinstance(layer, keras.Sequential | keras.Function):
        yield "layers", layer.layers
        return
    names = _KERAS_NAMES | _entries(FORMER_ATTRIBUTES, layer) | _entries(STORED_NAMES, layer)
    names |= getattr(layer, "stored_names", {})
    # Keras's own layers keep their weights and parts private, as `_kernel` or `_query_dense`.
    is_stock = type(layer).__module__.startswith("keras.")
    kinds = (keras.Variable, keras.Layer) if is_stock else keras.Variable
    # Keras's lists of all the parts come first among the attributes, and are the last resort.
    for attribute, value in reversed(vars(layer).items()) if private else vars(layer).items():
        if private or not attribute.startswith("_") or isinstance(value, kinds):
            name = attribute.lstrip("_")
            yield names.get(name, name), value


def _entries(table: Mapping[str, Mapping[str, str]], layer: keras.Layer) -> dict[str, str]:
    """What a table says of those of the layer's classes that are this package's."""
    ours = (kind for kind in type(layer).__mro__ if kind.__module__.startswith("tacotron_tf."))
    return {key: name for kind in ours for key, name in table.get(kind.__name__, {}).items()}
