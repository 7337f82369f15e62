"""Each way of saving a network gives the same import, and each fault a clear refusal."""

import json

import numpy as np
import pytest

from tacotron_tf.compat.importers.checkpoint import convert, read_checkpoint
from tacotron_tf.formats.pytorch import CheckpointError
from tests import checkpoints
from tests.pytorch_files import module, save

KINDS = [checkpoints.tacotron2, checkpoints.fastpitch, checkpoints.waveglow, checkpoints.hifigan]


@pytest.fixture
def imported(tmp_path):
    def read(content, legacy=False, averaged=True):
        return convert(read_checkpoint(save(tmp_path / "model.pt", content, legacy), averaged))

    return read


def assert_same(first, second):
    assert first.settings == second.settings
    np.testing.assert_equal(dict(first.weights), dict(second.weights))


@pytest.mark.parametrize("make", KINDS)
def test_wrappers_make_no_difference(imported, make):
    state = make()
    bare = imported(state)
    parallel = {f"module.{key}": value for key, value in state.items()}
    assert_same(bare, imported({"state_dict": parallel, "ema_state_dict": None}, legacy=True))
    assert_same(bare, imported({"model": module(state), "iteration": 3}, legacy=True))


@pytest.mark.parametrize("layout", ["apart", "oldest"])
def test_waveglow_layouts_agree(imported, layout):
    assert_same(imported(checkpoints.waveglow()), imported(checkpoints.waveglow(layout)))


def test_hifigan_layouts_agree(imported):
    sizes = {"double": True, "kernels": (3, 7, 11)}
    flat, nested = checkpoints.hifigan(**sizes), checkpoints.hifigan(nested=True, **sizes)
    planar = {key: value[..., None] if value.ndim == 3 else value for key, value in nested.items()}
    newer = {
        key.replace("weight_g", "parametrizations.weight.original0").replace(
            "weight_v", "parametrizations.weight.original1"
        ): value
        for key, value in flat.items()
    }
    for other in (nested, planar, newer):
        assert_same(imported({"generator": flat}), imported({"generator": other}))
    assert imported(flat).settings.block_dilations == ((1, 3, 5),) * 3


def test_removed_weight_norm_gives_the_same_kernel(imported):
    state = checkpoints.hifigan()
    weights = imported(checkpoints.without_weight_norm(state)).weights
    kernel, gain = (weights[f"stages/0/upsampler/{name}"] for name in ("kernel", "gain"))
    used = kernel * gain / np.sqrt((kernel**2).sum((0, 1)))
    np.testing.assert_allclose(used, checkpoints.folded(state, "ups.0").T, atol=1e-6)


def test_averaged_weights_are_taken_unless_declined(imported):
    plain, averaged = checkpoints.fastpitch(seed=1), checkpoints.fastpitch(seed=2)
    content = {"state_dict": plain, "ema_state_dict": averaged}
    assert_same(imported(content), imported(averaged))
    assert_same(imported(content, averaged=False), imported(plain))


def test_fastpitch_brings_its_text_mel_and_pitch(imported):
    setup = {"text_cleaners": ["basic_cleaners"], "p_arpabet": 0.0, "append_space_to_text": True}
    setup |= {"sampling_rate": 44100, "filter_length": 2048, "hop_length": 512, "win_length": 2048}
    setup |= {"mel_fmax": 22050.0, "symbol_set": "english_basic_lowercase"}
    voice = imported({"state_dict": checkpoints.fastpitch(1.1, speakers=2), "train_setup": setup})
    reading, mel = voice.text.nvidia, voice.mel
    assert (voice.title, voice.text.cleaners, voice.assumed) == (
        "FastPitch 1.1",
        "basic_cleaners",
        (),
    )
    assert (reading.arpabet, reading.trailing_space, len(reading.symbols)) == (False, True, 123)
    assert (mel.sample_rate, mel.fft_size, mel.hop_size, mel.high_hz) == (44100, 2048, 512, 22050)
    assert [(s.name, s.pitch_mean, s.pitch_std) for s in voice.speakers] == [
        ("0", 190.5, 40.25),
        ("1", 190.5, 40.25),
    ]


def test_fastpitch_falls_back_on_its_published_recipes(imported):
    old = imported(checkpoints.fastpitch() | {"pitch_std": np.zeros(1, "f4")})
    assert (old.text.cleaners, old.speakers[0].pitch_mean) == ("english_cleaners", 218.14)
    new = imported(checkpoints.fastpitch(1.1)).text
    assert (new.cleaners, new.nvidia.arpabet) == ("english_cleaners_v2", True)


def test_hifigan_reads_the_config_beside_it(imported, tmp_path):
    state = checkpoints.hifigan(kernels=(3, 5))
    with pytest.raises(CheckpointError, match="--config"):
        imported(state)
    config = {"upsample_rates": [8, 8, 2], "resblock_dilation_sizes": [[1, 4], [2, 5]]}
    config |= {"sampling_rate": 16000, "fmax": None, "n_fft": 512, "win_size": 512}
    (tmp_path / "config.json").write_text(json.dumps(config))
    voice = imported(state)
    assert voice.settings.block_dilations == ((1, 4), (2, 5))
    assert (voice.mel.hop_size, voice.mel.high_hz, voice.mel.framing) == (128, 8000, "hifigan")
    assert imported(checkpoints.tacotron2()).mel.sample_rate == 22050  # That file is not its own.
    (tmp_path / "config.json").write_text(json.dumps(config | {"resblock_kernel_sizes": [3, 7]}))
    with pytest.raises(CheckpointError, match=r"\[3, 5\], but its config says \[3, 7\]"):
        imported(state)


@pytest.mark.parametrize("make", KINDS)
def test_every_missing_key_is_refused(tmp_path, make):
    checkpoint = read_checkpoint(save(tmp_path / "model.pt", make()))
    for key in list(checkpoint.tensors):
        if not key.endswith(("inv_freq", "num_batches_tracked")):
            tensor = checkpoint.tensors.pop(key)
            with pytest.raises(CheckpointError, match="is missing"):
                convert(checkpoint)
            checkpoint.tensors[key] = tensor


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"gst.tokens": np.zeros(3, "f4")}, "extra key 'gst.tokens'"),
        ({"proj.bias": np.zeros(79, "f4")}, r"'proj.bias' has shape \(79,\), not \(80,\)"),
        ({"proj.weight": np.zeros(3, "f4")}, "needs 2 axes"),
        ({"proj.bias": np.full(80, np.nan, "f4")}, "diverged"),
    ],
)
def test_a_changed_network_is_refused(imported, change, words):
    with pytest.raises(CheckpointError, match=words):
        imported(checkpoints.fastpitch() | change)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (np.zeros((80, 9), "f4"), "one tensor, and no model"),
        ({"mpd": {"convs.0.bias": np.zeros(2, "f4")}}, "none of the kinds"),
        ({"state_dict": {"fc.weight": np.zeros(2, "f4")}}, "begin with 'fc.weight'"),
        ({"state_dict": checkpoints.fastpitch(), "config": {"in_fft_n_heads": "2"}}, "--config"),
    ],
)
def test_other_files_are_refused(imported, content, words):
    with pytest.raises(CheckpointError, match=words):
        imported(content)
