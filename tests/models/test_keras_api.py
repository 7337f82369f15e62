"""The models as a Keras user meets them."""

import dataclasses
import json
import re
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf import Voice
from tacotron_tf.config import flatten, to_dict
from tacotron_tf.errors import SettingsError, TrainingError, VoiceError
from tacotron_tf.feeders.features import Features
from tacotron_tf.formats.voice_spec import NetworkSpec
from tacotron_tf.layers.basic import Block, embedding
from tacotron_tf.layers.random import random_scope
from tacotron_tf.layers.weights import named_weights, require_built
from tacotron_tf.models import (
    AcousticModel,
    FastPitch,
    HiFiGAN,
    NetworkSettings,
    SourceFilter,
    SpeakerEncoder,
    Tacotron,
    Tacotron2,
    WaveGlow,
    WaveNet,
)
from tacotron_tf.models.loading import load_networks
from tacotron_tf.models.loading import stored_voice as voice_of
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
EVERY_KIND = [
    *(ACOUSTIC | OTHERS).items(),
    ("fastpitch", FastPitch),
    ("tacotron_style_small", Tacotron2),
    ("speaker_encoder", SpeakerEncoder),
]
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


def test_an_inner_layer_takes_training_and_follows_the_scope(features):
    encoder = tiny("fastpitch_small", FastPitch, features).encoder
    x = tf.random.stateless_normal([1, 9, encoder.output_shape[-1]], [0, 0])

    def encode(seed):
        with random_scope(seed):
            return encoder(x, tf.ones([1, 9, 1]), training=True).numpy()

    np.testing.assert_array_equal(encode([1, 2]), encode([1, 2]))
    assert np.abs(encode([1, 2]) - encode([1, 3])).max() > 0.01


@pytest.mark.parametrize(("preset", "kind"), EVERY_KIND)
def test_a_checkpoint_holds_every_weight_and_every_layer_has_a_name_and_a_config(
    preset, kind, features, tmp_path
):
    model = tiny(preset, kind, features)
    values = [np.full(weight.shape, index + 2.0) for index, weight in enumerate(model.weights)]
    model.set_weights(values)
    path = tf.train.Checkpoint(model=model).save(tmp_path / "checkpoint")
    model.set_weights([0 * value for value in values])
    tf.train.Checkpoint(model=model).restore(path).assert_consumed()
    assert all(map(np.array_equal, model.get_weights(), values))

    paths = [weight.path.partition("/")[2] for weight in model.weights]
    assert len(set(paths)) == len(paths)
    assert [path for path in paths if re.search(r"(variable|conv1d|dense)_\d\d", path)] == []
    for layer in {type(layer): layer for layer in model._flatten_layers()}.values():
        config = json.loads(json.dumps(keras.saving.serialize_keras_object(layer)))
        copy = keras.saving.deserialize_keras_object(config)
        assert (type(copy), copy.name) == (type(layer), layer.name)
        assert [w.shape for w in copy.weights] == [w.shape for w in layer.weights]


def test_weights_are_named_after_their_attributes():
    model = FastPitch.from_preset("fastpitch_small")
    assert f"{model.name}/encoder/stack/blocks_0/conv/kernel" in [w.path for w in model.weights]


class Stock(keras.Layer):
    def __init__(self):
        super().__init__()
        self.stack, self._private = [keras.layers.Dense(2)], keras.layers.Dense(3)

    def call(self, x):
        return self._private(self.stack[0](x))


class PlugIn(AcousticModel):
    def __init__(self, settings, context):
        super().__init__(settings, context)
        self.block, self.only_in_training = Block(), keras.layers.Dense(1, name="aligner")
        self.block.inner = Stock()
        self.table = embedding(len(context.symbols), 2)

    def call(self, inputs, training=False):
        return {"mel": self.block.inner(tf.ones([1, 4]))}


def test_a_plug_ins_layers_are_built_and_stored_or_else_refused(context, tmp_path):
    model, other = (PlugIn(NetworkSettings(), context) for _ in range(2))
    names = {name.rpartition("/")[0] for name in named_weights({"net": model})}
    assert names == {"net/block/inner/stack/0", "net/block/inner/private", "net/table"}
    assert model.tables == {"table/rows": "symbols"}
    path = tf.train.Checkpoint(model=model).save(tmp_path / "checkpoint")
    tf.train.Checkpoint(model=other).restore(path)
    assert all(map(np.array_equal, model.get_weights(), other.get_weights()))
    with pytest.raises(TrainingError, match="'aligner' of the acoustic network is not built"):
        require_built({"acoustic": model})
    with pytest.raises(VoiceError, match="PlugIn is not registered"):
        voice_of(model)


def test_a_keras_file_keeps_mixed_precision(features, tmp_path):
    plain = tiny("fastpitch_small", FastPitch, features)
    FastPitch(plain.settings, plain.context, dtype="mixed_bfloat16").save(tmp_path / "m.keras")
    conv = keras.saving.load_model(tmp_path / "m.keras").encoder.stack.blocks[0].conv
    assert (conv.compute_dtype, keras.config.dtype_policy().name) == ("bfloat16", "float32")


def test_one_epoch_of_fit_traces_once_and_ramps_by_step(features):
    model, traces, progress = tiny("fastpitch_small", FastPitch, features), [], []
    compute_losses = model.compute_losses
    model.compute_losses = lambda *given: traces.append(1) or compute_losses(*given)
    watch = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: progress.append(float(model.objective.progress))
    )
    model.compile(optimizer="adam")
    model.fit(features.dataset("train", batch_size=2).take(4), callbacks=[watch], verbose=0)
    assert (len(traces), progress) == (1, [0, 0.25, 0.5, 0.75])


def test_a_dataset_of_another_symbol_table_is_refused(features):
    model = FastPitch.from_voice("bundled")
    model.compile(optimizer="adam")
    with pytest.raises(SettingsError, match="symbols by another table"):
        model.fit(features.dataset("train").take(1), verbose=0)


@pytest.mark.parametrize("count", [1, 2])
def test_a_voice_matched_to_features_speaks_as_before(features, count):
    trained = FastPitch.from_voice("bundled")
    speakers = trained.context.speakers[5:0:-2][:count]
    matched = FastPitch.from_voice("bundled", dataclasses.replace(features, speakers=speakers))
    assert matched.context.symbols == features.symbols != trained.context.symbols

    def speak(model):
        ids = model.context.symbols.ids(features.symbols.symbols[:-9:-1])
        inputs = {"symbols": [ids], "lengths": [8]}
        inputs["speaker"] = [model.context.speakers.index(speakers[-1])]
        return model({name: tf.constant(x) for name, x in inputs.items()})["mel"]

    np.testing.assert_allclose(speak(matched), speak(trained), atol=1e-3)


def test_a_voice_loads_from_a_model_or_its_keras_file(tmp_path):
    model = FastPitch.from_voice("bundled")
    model.save(tmp_path / "model.keras")
    expected = Voice.load().synthesize("Hello.").mel
    for source in model, tmp_path / "model.keras":
        voice = Voice.load(source, vocoder="bundled")
        assert voice.credit == Voice.load().credit
    np.testing.assert_allclose(voice.synthesize("Hello.").mel, expected, atol=1e-2)

    (tmp_path / "cut.keras").write_bytes((tmp_path / "model.keras").read_bytes()[:999])
    with pytest.raises(VoiceError, match="is damaged"):
        Voice.load(tmp_path / "cut.keras")


def test_a_run_and_features_in_the_home_folder_are_found(features, tmp_path, monkeypatch):
    tiny("fastpitch_small", FastPitch, features).save_voice(tmp_path / "run" / "voice")
    (tmp_path / "run" / "hparams.yaml").write_text("extends: fastpitch_small\n")
    (tmp_path / "features").symlink_to(features.path)
    monkeypatch.setenv("HOME", str(tmp_path))
    model = FastPitch.from_voice("~/run", "~/features")
    assert model.loss_settings.distance == "absolute" != FastPitch.loss_settings_class().distance


def test_features_of_another_mel_recipe_are_refused(features):
    other = dataclasses.replace(features, mel=dataclasses.replace(features.mel, high_hz=7000))
    with pytest.raises(VoiceError, match=r"mel\.high_hz=8000"):
        FastPitch.from_voice("bundled", other)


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
