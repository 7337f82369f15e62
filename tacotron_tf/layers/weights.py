"""The one name-to-weight mapping that checkpoints, voices and warm starts share."""

from collections.abc import Iterator, Mapping, Sequence

import keras
import numpy as np

from tacotron_tf.errors import VoiceError


def named_weights(networks: Mapping[str, keras.Layer]) -> dict[str, keras.Variable]:
    """Every weight, trainable or not, under a name such as `acoustic/encoder/blocks/0/norm/scale`.

    A name is the role, then the attributes that lead to the weight. Keras's own paths depend on
    the order in which layers were made. Renaming an attribute changes the file format.
    """
    return {name: weight for role, net in networks.items() for name, weight in _walk(net, role)}


def weight_values(networks: Mapping[str, keras.Layer]) -> dict[str, np.ndarray]:
    return {name: weight.numpy() for name, weight in named_weights(networks).items()}


def assign_weights(networks: Mapping[str, keras.Layer], values: Mapping[str, np.ndarray]) -> None:
    """Fills every weight of these networks. Values for other roles are ignored."""
    weights = named_weights(networks)
    offered = {name for name in values if name.partition("/")[0] in networks}
    if odd := sorted(offered ^ weights.keys()):
        fault = "is missing" if odd[0] in weights else "belongs to no layer"
        raise VoiceError(f"The weights do not fit the settings: '{odd[0]}' {fault}.")
    for name, weight in weights.items():
        if values[name].shape != tuple(weight.shape):
            raise VoiceError(
                f"The weights do not fit the settings: '{name}' has shape {values[name].shape}, "
                f"not {tuple(weight.shape)}."
            )
        weight.assign(values[name].astype(weight.dtype))


def without_unit_axis(value: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Files hold a dense kernel as a convolution's of width 1: [1, inputs, outputs]."""
    return value[0] if value.shape == (1, *shape) else value


def _walk(node: object, path: str) -> Iterator[tuple[str, keras.Variable]]:
    if isinstance(node, keras.Variable):
        yield path, node
    elif isinstance(node, keras.Layer):
        for attribute, child in vars(node).items():
            # Keras's own layers keep some weights private, as `_kernel`.
            if not attribute.startswith("_") or isinstance(child, keras.Variable):
                yield from _walk(child, f"{path}/{attribute.lstrip('_')}")
    elif isinstance(node, list | tuple):
        for index, child in enumerate(node):
            yield from _walk(child, f"{path}/{index}")
