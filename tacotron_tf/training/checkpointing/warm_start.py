"""Starts networks from another voice's weights, matched by name and shape, and freezes some."""

import fnmatch
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import keras
import numpy as np

from tacotron_tf.errors import TrainingError
from tacotron_tf.layers.weights import match_rows, named_weights, without_unit_axis

logger = logging.getLogger(__name__)

# What the rows of a table stand for: "symbols" and "speakers", each as a list of names.
RowNames = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class WarmStart:
    """Patterns are like `acoustic/encoder/*`. A pattern also covers all that lies under it."""

    weights: Mapping[str, np.ndarray]
    rows: RowNames
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    # By kind, for a new row: the old rows whose mean it starts as.
    similar: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)

    def apply(self, networks: Mapping[str, keras.Layer], rows: RowNames) -> set[str]:
        """Logs what starts anew. Gives the roles whose every weight was."""
        weights = named_weights(networks)
        _check_patterns((*self.include, *self.exclude), weights)
        tables = {
            f"{role}/{name}": kind
            for role, network in networks.items()
            for name, kind in getattr(network, "tables", {}).items()
        }
        outcomes: dict[str, list[str]] = {}
        for name, weight in weights.items():
            outcomes.setdefault(self._copy(name, weight, tables.get(name), rows), []).append(name)
        if "kept" not in outcomes:
            raise TrainingError(
                "No weight of --init_from fits this model. Use that voice's settings."
            )
        for outcome, names in outcomes.items() if len(outcomes) > 1 else ():
            shown = ", ".join(_shortest_list(set(names), list(weights)))
            logger.info("Of %d weights, %d %s: %s", len(weights), len(names), outcome, shown)
        fresh = weights.keys() - outcomes["kept"]
        return networks.keys() - {name.partition("/")[0] for name in fresh}

    def _copy(self, name: str, weight: keras.Variable, table: str | None, rows: RowNames) -> str:
        if (self.include and not _matches(name, self.include)) or _matches(name, self.exclude):
            return "start anew, as asked"
        if (value := self.weights.get(name)) is None:
            return "start anew, being absent from that voice"
        value = without_unit_axis(value, weight.shape)
        if table and value.shape[1:] == tuple(weight.shape)[1:]:
            value = self._rows_by_name(value, weight.numpy(), table, rows[table])
        if value.shape != tuple(weight.shape):
            return "start anew, having another shape"
        weight.assign(value.astype(weight.dtype))
        return "kept"

    def _rows_by_name(
        self, old: np.ndarray, new: np.ndarray, kind: str, names: Sequence[str]
    ) -> np.ndarray:
        known, similar = self.rows[kind], self.similar.get(kind, {})
        added = [
            f"{name} (from {' + '.join(map(repr, similar[name]))})" if name in similar else name
            for name in names
            if name not in known
        ]
        if added:
            logger.info("New %s: %s", kind, ", ".join(added))
        if kind == "speakers":  # With nothing similar, a speaker starts as the average one.
            new[:] = old.mean(axis=0)
        return match_rows(old, known, new, names, similar)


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
