"""An imported network computes what its checkpoint stands for."""

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.compat.importers.checkpoint import convert, read_checkpoint
from tacotron_tf.config import to_dict
from tacotron_tf.layers.weights import assign_weights
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.registry import network_settings
from tacotron_tf.text.symbols import SymbolTable
from tests import checkpoints
from tests.compat.importers import equations
from tests.pytorch_files import module, save

IDS = [45, 42, 49, 6, 11, 100, 7]
MEL = np.random.default_rng(1).normal(0, 1, (80, 5)).astype("f4")
TEXT = {"symbols": tf.constant([IDS]), "lengths": tf.constant([len(IDS)]), "seed": tf.constant([0])}
SOUND = {"mel": tf.constant(MEL.T[None]), "frames": tf.constant([5])}


@pytest.fixture
def network(tmp_path):
    def build(content):
        imported = convert(read_checkpoint(save(tmp_path / "model.pt", content)))
        context = ModelContext(imported.mel, SymbolTable.build(imported.text), imported.speakers)
        built = build_model(network_settings(to_dict(imported.settings), "net"), context)
        assign_weights({"net": built}, {f"net/{n}": w for n, w in imported.weights.items()})
        return built

    return build


def test_hifigan(network):
    state = checkpoints.hifigan()
    audio = network({"generator": state}).generate(SOUND | {"seed": tf.constant([0])})["audio"]
    expected = equations.hifigan_v3(checkpoints.without_weight_norm(state), MEL)
    np.testing.assert_allclose(audio[0], expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["glow.WaveGlow", "glow_old.WaveGlow"])
def test_waveglow(network, kind):
    state, audio = checkpoints.waveglow(), np.random.default_rng(2).normal(size=5 * 256)
    whole = module(state)
    whole.name = kind
    noise, _ = network({"model": whole}).encode(tf.constant([audio], tf.float32), **SOUND)
    plain = checkpoints.without_weight_norm(state)
    expected = equations.waveglow(plain, MEL, audio, alternate="old" in kind)
    np.testing.assert_allclose(noise[0], expected.T, atol=1e-4)


def test_fastpitch(network):
    state = checkpoints.fastpitch(1.1, speakers=3)
    model = network({"state_dict": state, "config": {"speaker_emb_weight": 0.5}})
    mel = model.infer(TEXT | {"speaker": tf.constant([2])})["mel"]
    expected = equations.fastpitch(state, IDS, 0.5 * state["speaker_emb.weight"][2])
    np.testing.assert_allclose(mel[0], expected.T, atol=1e-4)


def test_tacotron2(network):
    state = checkpoints.tacotron2()
    mel = network({"state_dict": state})(TEXT | SOUND | {"speaker": tf.constant([0])})["mel"]
    np.testing.assert_allclose(mel[0], equations.tacotron2(state, IDS, MEL).T, atol=1e-4)
