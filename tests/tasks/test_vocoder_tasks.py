import dataclasses

import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.cli.main import main
from tacotron_tf.corpus.store import Streams
from tacotron_tf.errors import SettingsError
from tacotron_tf.formats.voice_folder import read_voice
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.loading import build_model
from tacotron_tf.tasks.vocoders.spectral import mel_error
from tacotron_tf.training.task import Step
from tacotron_tf.workflows.hparams import load_hparams
from tests.corpora import prepared_store
from tests.training import toy
from tests.training.test_tensorboard import read_back

STEP = Step(tf.zeros(2, tf.int32), tf.constant(0.5), training=True)
TASK = "stages.vocoder.task"
TINY = {
    "hifigan_v3": {
        "vocoder.width": 16,
        "vocoder.block_kernels": [3],
        "vocoder.block_dilations": [[2]],
        f"{TASK}.periods": [3],
        f"{TASK}.period_width": 32,
        f"{TASK}.scales": 2,
        f"{TASK}.scale_width": 32,
    },
    "waveglow_small": {"vocoder.flows": 2, "vocoder.layers": 1, "vocoder.width": 4},
    "wavenet_small": {"vocoder.layers": 2, "vocoder.width": 4},
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return prepared_store(tmp_path_factory.mktemp("vocoders"), clips=6)


def make_task(store, preset, overrides=None):
    hparams = load_hparams(preset, TINY[preset] | {f"{TASK}.crop_frames": 8} | (overrides or {}))
    keras.utils.set_random_seed(0)
    vocoder = build_model(hparams.vocoder, ModelContext(store.mel, store.symbols, store.speakers))
    return hparams.stages["vocoder"].task.build({"vocoder": vocoder}, store)


def load(task, index=0):
    return task.examples("train").load(index, np.random.default_rng(index))


def stacked(*rows):
    return {name: tf.constant(np.stack([row[name] for row in rows])) for name in rows[0]}


def all_losses(task, batch):
    losses = {}
    for update in task.updates:
        outcome = update.compute(batch, STEP)
        batch, losses = {**batch, **outcome.aux}, losses | outcome.losses
    return {name: [float(loss.total), float(loss.count)] for name, loss in losses.items()}


@pytest.mark.parametrize("preset", TINY)
def test_losses_add_up_over_rows_and_a_row_of_zeros_adds_nothing(store, preset):
    task = make_task(store, preset)
    first, second = load(task, 0), load(task, 1)
    together = all_losses(task, stacked(first, {n: 0 * x for n, x in first.items()}, second))
    apart = [all_losses(task, stacked(row)) for row in (first, second)]
    for name, sums in together.items():
        np.testing.assert_allclose(sums, np.add(apart[0][name], apart[1][name]), rtol=1e-4)


@pytest.mark.parametrize("preset", TINY)
def test_each_update_lowers_its_own_loss(store, preset):
    task = make_task(store, preset)
    batch = stacked(load(task))

    def measure(update):
        outcome = update.compute(batch, STEP)
        return sum(x.weight * x.total / x.count for x in outcome.losses.values()), outcome.aux

    for update in task.updates:
        weights = task.networks[update.networks[0]].trainable_variables
        with tf.GradientTape() as tape:
            before, aux = measure(update)
        for weight, gradient in zip(weights, tape.gradient(before, weights), strict=True):
            weight.assign_sub(1e-4 * tf.sign(gradient))
        assert measure(update)[0] < before
        batch |= aux


def test_a_crop_keeps_its_mel_and_audio_in_step(store):
    crop = load(make_task(store, "hifigan_v3", {f"{TASK}.crop_frames": 40}))
    np.testing.assert_allclose(
        log_mel(crop["waveform"], store.mel)[2:38], crop["mel"][2:38], atol=0.3
    )


def test_a_clip_shorter_than_the_crop_is_padded(store):
    crop = load(make_task(store, "hifigan_v3", {f"{TASK}.crop_frames": 2000}))
    assert crop["frames"] == store.clips("train")[0].frames
    assert (crop["mel"].shape, crop["waveform"].shape) == ((2000, 80), (2000 * 256,))
    assert not crop["waveform"][crop["frames"] * 256 :].any()


def test_a_teachers_mel_takes_the_place_of_the_true_one(store):
    for clip in store.all_clips:
        Streams(store.path).write("teacher_mel", clip.keys["mel"], store.read(clip, "mel") + 1)
    clips = (
        dataclasses.replace(clip, keys={**clip.keys, "teacher_mel": clip.keys["mel"]})
        for clip in store.all_clips
    )
    taught = dataclasses.replace(store, all_clips=tuple(clips))
    task = make_task(taught, "hifigan_v3", {f"{TASK}.source": "teacher_mel"})
    ours, true = load(task), load(make_task(store, "hifigan_v3"))
    assert task.settings.streams == ("waveform", "teacher_mel")
    np.testing.assert_array_equal(ours["mel"], true["mel"] + 1)
    np.testing.assert_array_equal(ours["waveform"], true["waveform"])


@pytest.mark.parametrize("mel", [MelSettings(), MelSettings(16000, 1024, 800, 200)])
def test_the_mel_loss_is_that_of_hifigans_features_over_the_whole_band(mel):
    made, real = np.random.default_rng(0).standard_normal((2, 1, 12 * mel.hop_size), np.float32)
    whole = dataclasses.replace(mel, high_hz=mel.sample_rate / 2, framing="hifigan")
    expected = np.abs(log_mel(made[0], whole) - log_mel(real[0], whole))[:12]
    np.testing.assert_allclose(mel_error(made, real, mel)[0], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("preset", "overrides", "message"),
    [
        ("wavenet_small", {"vocoder.layers": 12, "vocoder.cycle": 12}, "above 16"),
        ("wavenet_small", {f"{TASK}.name": "waveglow"}, "vocoder.family"),
        ("hifigan_v3", {f"{TASK}.periods": [], f"{TASK}.scales": 0}, "periods"),
        ("hifigan_v3", {f"{TASK}.periods": [5000]}, "periods"),
        ("hifigan_v3", {f"{TASK}.feature_weight": -1}, "at least 0"),
    ],
)
def test_a_task_that_cannot_work_is_refused(store, preset, overrides, message):
    with pytest.raises(SettingsError, match=message):
        make_task(store, preset, overrides)


@pytest.mark.slow
def test_a_generator_is_fine_tuned_against_new_discriminators(store, tmp_path):
    def train(name, overrides, *flags):
        overrides = TINY["hifigan_v3"] | {"data.batch_size": 2} | overrides
        hparams = ",".join(f"{key}={value}" for key, value in overrides.items())
        arguments = ["--input", store.path, "--run_dir", tmp_path / name, "--hparams", hparams]
        main(
            ["train", "--model", "hifigan_v3", "--max_steps", "2", *map(str, [*arguments, *flags])]
        )
        return read_voice(tmp_path / name).weights

    first = train("first", {f"{TASK}.adversarial_weight": 0, f"{TASK}.feature_weight": 0})
    tuned = train("tuned", {}, "--init_from", tmp_path / "first", "--seed", 5)
    assert tuned.keys() == first.keys()
    assert 0 < max(np.abs(tuned[name] - first[name]).max() for name in first) < 1e-3
    assert {"mel", "adversarial", "features"} <= toy.records(tmp_path / "tuned", split="val")[
        0
    ].keys()
    assert "stage_vocoder_clip1/rebuilt" in read_back(tmp_path / "tuned" / "tensorboard" / "val")
