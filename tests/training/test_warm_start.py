import numpy as np
import pytest

from tacotron_tf.errors import TrainingError
from tacotron_tf.layers.weights import named_weights, weight_values
from tacotron_tf.models.base import match_rows
from tacotron_tf.models.context import ModelContext
from tacotron_tf.training.checkpointing.warm_start import freeze, warm_start
from tacotron_tf.workflows.hparams import load_hparams
from tests.networks import PRESETS, shrunk
from tests.training.toy import Network
from tests.voices import tiny_spec


def test_rows_are_copied_by_name_or_from_similar_ones():
    old, fresh = np.arange(6.0).reshape(3, 2), np.full((4, 2), -1.0)
    rows = match_rows(old, ["_", "a", "b"], fresh, ["b", "ñ", "a", "x"], {"ñ": ("a", "b")})
    assert rows.tolist() == [[4, 5], [3, 4], [2, 3], [-1, -1]]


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
    assert warm_start(networks, sevens, **patterns) == whole
    assert sum((value == 7).all() for value in weight_values(networks).values()) == kept


@pytest.mark.parametrize(
    ("exclude", "message"), [(["encodr"], "matches no weight"), (["*"], "No weight")]
)
def test_a_start_that_cannot_be_meant_is_refused(exclude, message):
    networks = {"acoustic": Network(4)}
    with pytest.raises(TrainingError, match=message):
        warm_start(networks, weight_values(networks), exclude=exclude)


def test_only_the_weights_that_match_are_frozen():
    freeze(networks := {"acoustic": Network(4)}, ["*/bias"])
    for name, weight in named_weights(networks).items():
        assert weight.trainable != name.endswith("/bias")
    with pytest.raises(TrainingError, match="'encodr' matches no weight"):
        freeze(networks, ["encodr"])


@pytest.mark.parametrize("preset", PRESETS)
def test_tuning_keeps_how_any_fastpitch_reads_and_lets_its_sound_change(preset):
    spec = tiny_spec()
    _, networks = shrunk(preset, ModelContext(spec.mel, spec.symbols, spec.speakers))
    freeze(networks, load_hparams("fastpitch_tune").freeze)
    moving = [name for name, weight in named_weights(networks).items() if weight.trainable]
    parts = {name.split("/")[1] for name in moving}
    assert parts >= {"decoder", "mel_projection", "duration_predictor"}
    assert parts.isdisjoint({"symbol_table", "symbol_positions", "encoder"})
    assert not [name for name in moving if "predictor" in name and "conv" in name]
