"""Stored voices and checkpoints find their weights by name, so no name may change unnoticed."""

import re
from pathlib import Path

from tacotron_tf.config import to_dict
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.registry import network_settings
from tacotron_tf.presets import presets
from tacotron_tf.workflows.hparams import load_hparams
from tests.voices import shrunk, tiny_spec

# Each begins with its family, and N is any index. Renaming one needs a migration.
STORED = Path(__file__).with_name("weight_names.txt")


def current_names():
    spec, built = tiny_spec(), {}
    for hparams in map(load_hparams, presets()):
        context = ModelContext(hparams.mel, spec.symbols, spec.speakers)
        for role, settings in hparams.networks.items():
            small = network_settings(shrunk(to_dict(settings)), role)
            if small not in built:
                built[small] = named_weights({small.family: build_model(small, context)})
    return {re.sub(r"/\d+", "/N", name) for weights in built.values() for name in weights}


def test_every_stored_name_is_still_there():
    assert set(STORED.read_text().split()) - current_names() == set()
