"""HiFi-GAN, WaveGlow and WaveNet, with a hop of 8 so that they run in a moment."""

import dataclasses
import functools

import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.errors import SettingsError
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.vocoders.settings import HiFiGANSettings, WaveGlowSettings, WaveNetSettings
from tacotron_tf.models.vocoders.waveglow import first_magnitudes, subtract_hum
from tacotron_tf.tasks.vocoders.discriminators import Discriminators
from tacotron_tf.text.symbols import PAD, SymbolTable
from tacotron_tf.workflows.hparams import load_hparams

HOP, BANDS = 8, 5
CONTEXT = ModelContext(MelSettings(8000, 32, 32, HOP, BANDS, 0, 4000), SymbolTable((PAD,)), ())

HIFIGAN = HiFiGANSettings("hifigan", 16, (4, 2), (8, 4), "double", (3, 5), ((1,), (1, 3)))
WAVEGLOW = WaveGlowSettings(
    flows=3, early_every=1, width=4, layers=2, upsample_kernel=24, denoise=0.1
)
OLD_WAVEGLOW = dataclasses.replace(WAVEGLOW, alternate=True, mel_channels=3, denoise=0.0)
MIXTURE = WaveNetSettings(width=6, layers=4, cycle=3, upsample_rates=(4, 2), components=3)
SOFTMAX = dataclasses.replace(MIXTURE, head="softmax", bins=32, mel_channels=3)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


@functools.cache
def build(settings):
    """Every weight is disturbed: a new flow ignores its mel, and new biases hide padding."""
    keras.utils.set_random_seed(0)
    vocoder = build_model(settings, CONTEXT)
    for seed, weight in enumerate(named_weights({"": vocoder}).values()):
        weight.assign_add(0.1 * normal(*weight.shape, seed=seed))
    return vocoder


@functools.cache
def traced(settings):
    signature = {name: tf.TensorSpec([None], tf.int32) for name in ("frames", "seed", "offset")}
    signature["mel"] = tf.TensorSpec([None, None, BANDS])
    return tf.function(build(settings).generate, [signature], autograph=False)


def generate(settings, mel, **numbers):
    numbers = {"frames": mel.shape[1], "seed": 3, "offset": 0} | numbers
    inputs = {name: np.full(len(mel), value, np.int32) for name, value in numbers.items()}
    return traced(settings)(inputs | {"mel": mel})["audio"].numpy()


@pytest.mark.parametrize("settings", [HIFIGAN, WAVEGLOW, MIXTURE], ids=lambda each: each.family)
class TestEveryFamily:
    def test_a_row_does_not_depend_on_its_batch(self, settings):
        mel = normal(3, 12, BANDS)
        together = generate(settings, mel, frames=[12, 5, 0], seed=[1, 3, 2])
        alone = generate(settings, mel[1:2, :5])[0]
        assert together.shape == (3, 12 * HOP)
        assert alone.std() > 1e-3
        np.testing.assert_allclose(together[1, : 5 * HOP], alone, atol=1e-5)
        assert not together[1, 5 * HOP :].any()
        assert not together[2].any()

    @pytest.mark.parametrize("frames", [0, 1])
    def test_the_shortest_mels(self, settings, frames):
        assert generate(settings, normal(1, frames, BANDS)).shape == (1, frames * HOP)

    def test_only_the_seed_brings_chance(self, settings):
        first, again, other = (generate(settings, normal(1, 6, BANDS), seed=s) for s in (1, 1, 2))
        np.testing.assert_array_equal(first, again)
        assert (first == other).all() == (settings is HIFIGAN)


@pytest.mark.parametrize("settings", [HIFIGAN, WAVEGLOW], ids=lambda each: each.family)
def test_chunks_equal_the_whole(settings):
    mel, margin, pieces = normal(1, 48, BANDS), build(settings).context_frames, []
    assert margin < 20
    for start in range(0, 48, 4):
        first = max(start - margin, 0)
        audio = generate(settings, mel[:, first : start + 4 + margin], offset=first)
        pieces.append(audio[:, (start - first) * HOP :][:, : 4 * HOP])
    np.testing.assert_allclose(np.concatenate(pieces, 1), generate(settings, mel), atol=1e-5)


@pytest.mark.parametrize("settings", [HIFIGAN, dataclasses.replace(HIFIGAN, block="single")])
def test_hifigans_context_is_exactly_its_reach(settings):
    mel = tf.constant(normal(1, 41, BANDS))
    with tf.GradientTape() as tape:
        tape.watch(mel)
        audio = build(settings).waveform({"mel": mel, "frames": tf.constant([41])})
        middle = audio[:, 20 * HOP : 21 * HOP]
    heard = np.flatnonzero(tape.gradient(middle, mel).numpy().any(axis=(0, 2)))
    assert np.abs(heard - 20).max() == settings.context_frames


@pytest.mark.slow
@pytest.mark.parametrize(
    ("preset", "published"),
    [("hifigan_v1", 13_926_017), ("hifigan_v2", 925_985), ("hifigan_v3", 1_462_273)],
)
def test_hifigan_has_the_published_size(context, preset, published):
    weights = named_weights({"": build_model(load_hparams(preset).vocoder, context)})
    assert sum(np.prod(w.shape) for n, w in weights.items() if "gain" not in n) == published


def test_a_period_discriminator_keeps_its_columns_apart():
    discriminators, audio = Discriminators([3], 32, 0, 32), normal(1, 200)
    changed = audio + (np.arange(200) % 3 == 1) * np.float32(1)
    before, after = (
        discriminators(tf.constant(x))[0][-1].numpy().reshape(3, -1) for x in (audio, changed)
    )
    assert (before != after).any(axis=1).tolist() == [False, True, False]


def test_the_first_scale_discriminator_has_a_spectral_norm_of_one():
    keras.utils.set_random_seed(0)
    for layer in Discriminators([], 32, 1, 64).by_scale[0].layers:
        matrix = layer.folded().numpy().reshape(-1, layer.kernel.shape[-1])
        assert np.linalg.norm(matrix, 2) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("settings", [WAVEGLOW, OLD_WAVEGLOW], ids=["plain", "alternate"])
def test_waveglow_inverts(settings):
    vocoder, audio = build(settings), 0.1 * normal(2, 9 * HOP)
    mel, frames = tf.constant(normal(2, 9, BANDS)), tf.constant([9, 9])
    noise, _ = vocoder.encode(audio, mel, frames)
    np.testing.assert_allclose(vocoder.decode(noise, mel, frames), audio, atol=1e-5)
    assert np.abs(vocoder.decode(noise, mel[::-1], frames) - audio).max() > 1e-3


@pytest.mark.parametrize("settings", [WAVEGLOW, OLD_WAVEGLOW], ids=["plain", "alternate"])
def test_waveglows_log_determinant_is_that_of_a_numerical_jacobian(settings):
    vocoder, size, nudge = build(settings), 3 * HOP, 1e-3
    audio = 0.1 * normal(1, size) + nudge * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
    mel = np.repeat(normal(1, 3, BANDS), len(audio), axis=0)
    given = tf.constant(audio, tf.float32), tf.constant(mel), tf.fill([len(audio)], 3)
    noise, log_determinant = (each.numpy() for each in vocoder.encode(*given))
    above, below = noise[1:].reshape(2, size, size)
    numerical = np.linalg.slogdet((above - below) / (2 * nudge))[1]
    assert log_determinant[0] == pytest.approx(numerical, abs=0.01)
    density = numerical - (noise[0] ** 2 + np.log(2 * np.pi)).sum() / 2
    assert -vocoder.negative_log_likelihood(*given)[0].numpy() == pytest.approx(density, abs=0.01)


def test_the_denoiser_takes_out_a_hum_and_leaves_the_rest():
    hum, tone = (np.cos(np.arange(640, dtype=np.float32) * np.pi / n)[None] for n in (2, 8))
    spectrum = first_magnitudes(0.1 * hum, HOP)
    cleaned = subtract_hum(tone + 0.1 * hum, spectrum, HOP)
    np.testing.assert_allclose(cleaned[:, 32:-32], tone[:, 32:-32], atol=1e-3)
    np.testing.assert_allclose(subtract_hum(tone, 0 * spectrum, HOP), tone, atol=1e-5)


@pytest.mark.parametrize("settings", [MIXTURE, SOFTMAX], ids=lambda each: each.head)
class TestWaveNet:
    def test_a_sample_changes_only_the_predictions_that_remember_it(self, settings):
        audio, mel = np.tile(0.1 * normal(1, 40), (2, 1)), np.tile(normal(1, 5, BANDS), (2, 1, 1))
        audio[1, 13] += 0.3
        plain, changed = build(settings).teacher_forced(
            audio, tf.constant(mel), tf.constant([5, 5])
        )
        moved = np.flatnonzero(np.abs(plain - changed).max(axis=1) > 1e-6)
        assert moved.tolist() == list(range(14, 14 + settings.memory))

    def test_a_sentence_starts_as_if_after_long_silence(self, settings):
        vocoder = build(settings)
        x, condition = (
            vocoder.head.embed(tf.zeros([1, 20])),
            tf.ones([1, 20, vocoder.conditioner.channels]),
        )
        for layer in vocoder.blocks:
            gated = layer(x, condition).numpy()[0]
            np.testing.assert_allclose(gated[0], gated[-1], atol=1e-6)

    def test_cached_generation_equals_the_full_pass(self, settings):
        vocoder, mel = build(settings), normal(2, 10, BANDS)
        audio = generate(settings, mel, seed=[3, 4])
        inputs = {"mel": mel, "frames": tf.constant([10, 10]), "seed": tf.constant([3, 4])}
        parameters = vocoder.teacher_forced(audio, tf.constant(mel), inputs["frames"])
        redrawn = vocoder.head.draw(parameters, *vocoder.noise(inputs))
        assert len(np.unique(audio)) > 20
        np.testing.assert_allclose(audio, redrawn, atol=1e-5)

    def test_draws_follow_the_density_that_training_raises(self, settings):
        vocoder, count = build(settings), 4096
        parameters = np.tile(0.5 * normal(1, 1, vocoder.head.size), (1, count, 1))
        grid = (np.arange(count, dtype=np.float32)[None] + 0.5) * 2 / count - 1
        shares = (
            np.exp(-vocoder.head.negative_log_likelihood(parameters, grid)).reshape(32, -1).sum(1)
            * 2
            / count
        )
        assert shares.sum() == pytest.approx(1, abs=1e-3)
        inputs = {"mel": tf.zeros([1, count // HOP]), "frames": tf.constant([0])}
        drawn = vocoder.head.draw(parameters, *vocoder.noise(inputs | {"seed": tf.constant([0])}))
        np.testing.assert_allclose(np.histogram(drawn, 32, (-1, 1))[0] / count, shares, atol=0.02)


def test_the_mixture_neither_underflows_nor_draws_below_its_floor():
    head, narrow = build(MIXTURE).head, tf.constant([[0.0] * 6 + [-50.0] * 3])
    assert head.negative_log_likelihood(narrow, tf.ones([1])).numpy() == pytest.approx(
        np.exp(18) / 2, rel=1e-4
    )
    assert head.draw(narrow, tf.zeros([1]), tf.ones([1])).numpy() == pytest.approx(np.exp(-9))


@pytest.mark.parametrize(
    ("settings", "changes", "message"),
    [
        (HIFIGAN, {"upsample_rates": (4, 4)}, "make 16 samples a frame, but mel.hop_size is 8"),
        (HIFIGAN, {"upsample_rates": ()}, "upsample_rates must list"),
        (HIFIGAN, {"upsample_kernels": (7, 4)}, "upsample_kernels"),
        (HIFIGAN, {"upsample_kernels": (8,)}, "upsample_kernels"),
        (HIFIGAN, {"block_kernels": (3, 4)}, "odd"),
        (HIFIGAN, {"block_dilations": ((1,), ())}, "block_dilations"),
        (HIFIGAN, {"width": 2}, "at least 4"),
        (WAVEGLOW, {"group": 6}, "must divide the hop"),
        (WAVEGLOW, {"flows": 5}, "no channels"),
        (WAVEGLOW, {"upsample_kernel": 4}, "at least the hop"),
        (WAVEGLOW, {"sigma": -1.0}, "at least 0"),
        (MIXTURE, {"upsample_rates": (16, 16)}, "mel.hop_size is 8"),
        (SOFTMAX, {"bins": 1}, "at least 2"),
    ],
)
def test_sizes_that_cannot_work_are_refused(settings, changes, message):
    with pytest.raises(SettingsError, match=message):
        build_model(dataclasses.replace(settings, **changes), CONTEXT)
