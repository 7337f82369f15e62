import keras
import numpy as np
import pytest

from tacotron_tf.errors import TrainingError
from tacotron_tf.layers.weights import weight_values
from tacotron_tf.training.checkpointing.warm_start import WarmStart
from tests.training.toy import Network

OLD = {"symbols": ["_", "a", "b"], "speakers": ["1", "10"]}
NEW = {"symbols": ["_", "b", "ñ", "a"], "speakers": ["0", "1", "10"]}


class Tables(keras.Layer):
    def __init__(self, rows):
        super().__init__()
        self.tables = {kind: kind for kind in rows}
        for kind, names in rows.items():
            setattr(self, kind, self.add_weight(shape=(len(names), 2), initializer="normal"))


def test_rows_are_copied_by_name(caplog):
    old, networks = weight_values({"acoustic": Tables(OLD)}), {"acoustic": Tables(NEW)}
    fresh = weight_values(networks)
    with caplog.at_level("INFO", "tacotron_tf"):
        assert WarmStart(old, OLD).apply(networks, NEW) == {"acoustic"}
    symbols, speakers = weight_values(networks).values()
    np.testing.assert_array_equal(symbols[[0, 3, 1]], old["acoustic/symbols"])
    np.testing.assert_array_equal(symbols[2], fresh["acoustic/symbols"][2])
    np.testing.assert_array_equal(speakers[1:], old["acoustic/speakers"])
    np.testing.assert_allclose(speakers[0], old["acoustic/speakers"].mean(axis=0))
    assert "New symbols: ñ" in caplog.text


def test_new_rows_start_from_similar_ones(caplog):
    old, networks = weight_values({"acoustic": Tables(OLD)}), {"acoustic": Tables(NEW)}
    similar = {"symbols": {"ñ": ("a", "b")}, "speakers": {"0": ("10",)}}
    with caplog.at_level("INFO", "tacotron_tf"):
        WarmStart(old, OLD, similar=similar).apply(networks, NEW)
    symbols, speakers = weight_values(networks).values()
    np.testing.assert_allclose(symbols[2], old["acoustic/symbols"][1:].mean(axis=0))
    np.testing.assert_array_equal(speakers[0], old["acoustic/speakers"][1])
    assert "New speakers: 0 (from '10')" in caplog.text


@pytest.mark.parametrize(
    ("width", "patterns", "kept", "whole"),
    [
        (8, {}, 8, {"acoustic", "vocoder"}),
        (6, {}, 5, {"vocoder"}),
        (8, {"include": ["acoustic"]}, 4, {"acoustic"}),
        (8, {"include": ["acoustic"], "exclude": ["*/bias"]}, 2, set()),
    ],
)
def test_weights_are_chosen_by_name_shape_and_pattern(width, patterns, kept, whole):
    old = weight_values({"acoustic": Network(8), "vocoder": Network(4)})
    networks = {"acoustic": Network(width), "vocoder": Network(4)}
    sevens = {name: np.full_like(value, 7) for name, value in old.items()}
    assert WarmStart(sevens, OLD, **patterns).apply(networks, OLD) == whole
    assert sum((value == 7).all() for value in weight_values(networks).values()) == kept


@pytest.mark.parametrize(
    ("exclude", "message"), [(["encodr"], "matches no weight"), (["*"], "No weight")]
)
def test_a_start_that_cannot_be_meant_is_refused(exclude, message):
    networks = {"acoustic": Network(4)}
    with pytest.raises(TrainingError, match=message):
        WarmStart(weight_values(networks), OLD, exclude=exclude).apply(networks, OLD)
