"""Starts networks from another voice's weights, matched by name and shape, and freezes some."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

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
        counts = len(names), len(weights)
        layers = ", ".join(sorted({"/".join(name.split("/")[:2]) for name in names}))
        logger.info("%d of %d weights start anew, %s: in %s.", *counts, reason, layers)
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
    return any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}/*") for each in patterns)
