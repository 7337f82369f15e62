"""Starts networks from another voice's weights, matched by name and shape, and freezes some."""

import fnmatch
import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import keras
import numpy as np

from tacotron_tf.errors import TrainingError
from tacotron_tf.layers.weights import named_weights, without_unit_axis

logger = logging.getLogger(__name__)


def warm_start(
    networks: Mapping[str, keras.Layer],
    values: Mapping[str, np.ndarray],
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> set[str]:
    """Copies the values that fit, and logs the rest. Gives the roles that got every weight.

    Patterns are like `acoustic/encoder/*`. A pattern also covers all that lies under it.
    """
    weights, fresh = named_weights(networks), defaultdict(set)
    _check_patterns((*include, *exclude), weights)
    for name, weight in weights.items():
        if (include and not _matches(name, include)) or _matches(name, exclude):
            fresh["as asked"].add(name)
        elif name not in values:
            fresh["being absent from that voice"].add(name)
        elif (value := without_unit_axis(values[name], weight.shape)).shape != tuple(weight.shape):
            fresh["having another shape"].add(name)
        else:
            weight.assign(value.astype(weight.dtype))
    if sum(map(len, fresh.values())) == len(weights):
        raise TrainingError("No weight of --init_from fits this model. Use that voice's settings.")
    for reason, names in fresh.items():
        shown = ", ".join(_shortest_list(names, list(weights)))
        logger.info("Of %d weights, %d start anew, %s: %s", len(weights), len(names), reason, shown)
    return networks.keys() - {name.partition("/")[0] for names in fresh.values() for name in names}


def freeze(
    networks: Mapping[str, keras.Layer], patterns: Sequence[str], all_but: str | None = None
) -> None:
    """Keeps training from moving the weights that match, and with `all_but` every other one."""
    weights = named_weights(networks)
    _check_patterns(patterns, weights)
    for name, weight in weights.items():
        if _matches(name, patterns) or all_but not in (None, name):
            weight.trainable = False


def _check_patterns(patterns: Sequence[str], names: Collection[str]) -> None:
    for pattern in patterns:
        if not any(_matches(name, [pattern]) for name in names):
            raise TrainingError(
                f"The pattern '{pattern}' matches no weight. Names look like '{min(names)}'."
            )


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(
        fnmatch.fnmatchcase(name, p) or fnmatch.fnmatchcase(name, f"{p}/*") for p in patterns
    )


def _shortest_list(chosen: set[str], names: Sequence[str]) -> list[str]:
    """The chosen names, with `layer/*` in place of a layer that is chosen whole."""

    def shortest(name: str) -> str:
        parts = name.split("/")
        for prefix in ("/".join(parts[:depth]) + "/" for depth in range(1, len(parts))):
            if all(other in chosen for other in names if other.startswith(prefix)):
                return prefix + "*"
        return name

    return sorted(set(map(shortest, chosen)))
