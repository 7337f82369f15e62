"""The models as a Keras user meets them."""

import dataclasses
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf import Voice
from tacotron_tf.config import flatten, to_dict
from tacotron_tf.errors import SettingsError, VoiceError
from tacotron_tf.feeders.features import Features
from tacotron_tf.formats.voice_spec import NetworkSpec
from tacotron_tf.models import (
    FastPitch,
    HiFiGAN,
    SourceFilter,
    SpeakerEncoder,
    Tacotron,
    Tacotron2,
    WaveGlow,
    WaveNet,
)
from tacotron_tf.models.loading import load_networks
from tacotron_tf.training.task import Step
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import prepared_store
from tests.voices import shrunk, stored_voice

ACOUSTIC = {"fastpitch_small": FastPitch, "tacotron_small": Tacotron, "tacotron2_small": Tacotron2}
OTHERS = {
    "fastpitch": SourceFilter,
    "hifigan_small": HiFiGAN,
    "waveglow_small": WaveGlow,
    "wavenet_small": WaveNet,
    "speaker_encoder_small": SpeakerEncoder,
}
OUTPUTS = {"acoustic": "mel", "vocoder": "audio", "encoder": "embedding"}
RELOAD = """
import sys
import keras
import numpy as np
import tacotron_tf

for stem in sys.argv[1:]:
    outputs = keras.saving.load_model(stem + ".keras")(dict(np.load(stem + ".npz")))
    np.savez(stem + "-again.npz", **outputs)
"""


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    return Features.open(prepared_store(tmp_path_factory.mktemp("api"), clips=10, speakers=2).path)


@pytest.fixture(scope="module")
def batch(features):
    return next(iter(features.dataset("train", batch_size=2)))


def tiny(preset, kind, features):
    sizes = shrunk(to_dict(load_hparams(preset)))[kind.role]
    keras.utils.set_random_seed(0)
    return kind.from_preset(preset, features, flatten({kind.role: sizes}))


@pytest.mark.parametrize(("preset", "kind"), ACOUSTIC.items())
def test_keras_and_the_engine_have_the_same_losses(preset, kind, features, batch):
    model = tiny(preset, kind, features)
    model.compile(optimizer="adam", run_eagerly=True)
    logs = model.evaluate(tf.data.Dataset.from_tensors(batch), return_dict=True, verbose=0)

    task = load_hparams(preset).stages["acoustic"].task.build({"acoustic": model}, features)
    losses = task.compute(batch, Step(tf.zeros(2, tf.int32), tf.constant(0.0), False)).losses
    means = {name: float(loss.total / loss.count) for name, loss in losses.items()}
    total = sum(means[name] * loss.weight for name, loss in losses.items())
    assert logs == pytest.approx(means | {"loss": total}, rel=1e-4)


@pytest.mark.parametrize(
    "preset",
    ["fastpitch_small", *(pytest.param(p, marks=pytest.mark.slow) for p in list(ACOUSTIC)[1:])],
)
def test_fit_lowers_the_mel_loss_and_the_model_then_speaks(preset, features, tmp_path):
    model = tiny(preset, ACOUSTIC[preset], features)
    model.compile(optimizer=keras.optimizers.AdamW(2e-2))
    history = model.fit(features.dataset("train", batch_size=4), epochs=8, verbose=0).history
    assert history["mel"][-1] < 0.85 * history["mel"][0]

    model.save(tmp_path / "model.keras")
    reloaded = keras.saving.load_model(tmp_path / "model.keras")
    assert reloaded.loss_settings == model.loss_settings
    assert reloaded.optimizer.iterations == model.optimizer.iterations

    model.save_voice(tmp_path / "voice")
    assert Voice.load(tmp_path / "voice").synthesize("Hello.").duration > 0


def test_fit_shares_its_losses_among_replicas(features, batch):
    def loss(strategy):
        with strategy.scope():
            model = tiny("fastpitch_small", FastPitch, features)
            model.compile(optimizer="adam")
        return model.evaluate(tf.data.Dataset.from_tensors(batch), return_dict=True, verbose=0)

    two = tf.distribute.MirroredStrategy(["/CPU:0", "/CPU:1"], tf.distribute.ReductionToOneDevice())
    assert loss(two) == pytest.approx(loss(tf.distribute.get_strategy()), rel=1e-4)


def test_training_turns_dropout_on(features, batch):
    model = tiny("fastpitch_small", FastPitch, features)
    plain, again, first, second = (model(batch, training=t)["mel"] for t in (0, 0, 1, 1))
    np.testing.assert_array_equal(plain, again)
    assert np.abs(first - second).max() > 0.01


def test_every_family_is_the_same_after_a_keras_file_and_a_new_process(features, batch, tmp_path):
    expected = {}
    for preset, kind in (ACOUSTIC | OTHERS).items():
        model, stem = tiny(preset, kind, features), str(tmp_path / preset)
        inputs = batch | {"mel": batch["mel"][:, :6], "f0": batch["f0"][:, :6], "frames": [6, 6]}
        inputs = {
            name: np.array(values, batch[name].numpy().dtype) for name, values in inputs.items()
        }
        if kind.role != "acoustic":
            inputs = {"mel": inputs["mel"][:, :1]}
        model.save(stem + ".keras")
        np.savez(stem + ".npz", **inputs)
        expected[stem] = OUTPUTS[kind.role], model(inputs)

    subprocess.run([sys.executable, "-c", RELOAD, *expected], check=True)
    for stem, (name, outputs) in expected.items():
        assert np.abs(outputs[name]).max() > 0
        np.testing.assert_allclose(np.load(stem + "-again.npz")[name], outputs[name], atol=1e-5)


def test_a_summary_names_the_parts_in_the_papers_order():
    lines = []
    model = FastPitch.from_voice("bundled")
    model.summary(print_fn=lines.append)
    names = [layer.name for layer in model.layers]
    assert names[2:] == [
        *("encoder", "duration_predictor", "length_regulator", "frame_pitch_adaptor", "decoder")
    ]
    assert "(None, None, 80)" in lines[0]
    assert "?" not in lines[0]


def test_a_preset_or_voice_of_another_kind_is_refused():
    with pytest.raises(SettingsError, match="is a tacotron2, not a FastPitch"):
        FastPitch.from_preset("tacotron2_small")
    with pytest.raises(SettingsError, match="has no encoder network"):
        SpeakerEncoder.from_preset("fastpitch_small")
    with pytest.raises(VoiceError, match="has no encoder network"):
        SpeakerEncoder.from_voice("bundled")


@pytest.mark.parametrize("change", [{"width": 1_600_000}, {"predictors": {"layers": 1_000_000}}])
def test_a_network_far_larger_than_its_weights_is_not_built(change):
    spec, weights = voice = stored_voice()
    network = NetworkSpec(spec.networks["acoustic"].settings | change, spec.mel)
    spec = dataclasses.replace(spec, networks={"acoustic": network})
    with pytest.raises(VoiceError, match="far larger network"):
        load_networks(voice._replace(spec=spec, weights=weights))


def test_a_config_from_a_later_release_is_refused():
    config = HiFiGAN.from_preset("hifigan_small").get_config()
    assert HiFiGAN.from_config(config).get_config() == config
    with pytest.raises(VoiceError, match="newer"):
        HiFiGAN.from_config(config | {"version": config["version"] + 1})
