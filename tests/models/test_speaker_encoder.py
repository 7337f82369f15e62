import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.speaker_encoder.network import SpeakerEncoder
from tacotron_tf.models.speaker_encoder.settings import (
    ConvolutionSettings,
    LSTMSettings,
    ResNetSettings,
    SpeakerEncoderSettings,
)
from tacotron_tf.tasks.speakers.encoder import equal_error_rate

BODIES = [
    ResNetSettings("resnet", (8, 8), (1, 1), 4),
    LSTMSettings("lstm", 8, 2),
    ConvolutionSettings(width=8),
]
MEL = np.random.default_rng(0).normal(-5, 2, (3, 30, 10)).astype(np.float32)


def build(body, floor=None):
    keras.utils.set_random_seed(0)
    settings = SpeakerEncoderSettings(size=6, body=body, windows=3, window_frames=12, floor=floor)
    return SpeakerEncoder(settings, ModelContext(MelSettings(bands=10), None, ()))


def test_with_a_floor_it_hears_the_speech_and_not_the_room():
    def change(encoder, other):
        studio = np.where(MEL > -5, MEL, -11.5)
        first, second = (
            encoder.embed_crops(tf.constant(mel), tf.ones(3)) for mel in (studio, other)
        )
        return np.abs(first - second).max()

    room = np.where(MEL > -5, MEL, -8.5)
    plain, floored = build(ConvolutionSettings()), build(ConvolutionSettings(), (-4.5, -6.5))
    assert change(floored, room) < change(plain, room) / 100
    assert change(floored, MEL + 1) > 50 * change(floored, room)


@pytest.mark.parametrize("body", BODIES, ids=lambda body: body.kind)
def test_a_clip_is_the_mean_of_its_windows_whatever_its_batch(body):
    encoder = build(body)
    inputs = {"mel": tf.constant(MEL), "frames": tf.constant([24, 7, 0])}
    long, short, empty = encoder.embed(inputs)["embedding"].numpy()
    windows = np.stack([MEL[0, :12], MEL[0, 6:18], MEL[0, 12:24], MEL[1, np.arange(12) % 7]])
    each = keras.utils.normalize(encoder.embed_crops(tf.constant(windows), tf.ones(4)).numpy())
    np.testing.assert_allclose(long, keras.utils.normalize(each[:3].sum(0)), atol=1e-4)
    np.testing.assert_allclose(short, each[3], atol=1e-4)
    assert np.isfinite(empty).all()


@pytest.mark.parametrize("body", BODIES, ids=lambda body: body.kind)
def test_every_weight_gets_a_finite_gradient_even_beside_silence(body):
    encoder, crops = build(body), tf.constant(np.concatenate([MEL, np.full_like(MEL[:1], -11.5)]))
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(tf.sin(encoder.embed_crops(crops, tf.ones(4), training=True)))
    for gradient in tape.gradient(loss, encoder.trainable_weights):
        assert np.isfinite(gradient).all()


def test_the_published_sizes():
    lstm = SpeakerEncoder(
        SpeakerEncoderSettings(size=256, body=LSTMSettings()),
        ModelContext(MelSettings(bands=40), None, ()),
    )
    cells = sum(4 * 768 * (inputs + 768 + 1) for inputs in (40, 256, 256))
    assert lstm.count_params() == cells + 3 * 768 * 256
    resnet = SpeakerEncoder(
        SpeakerEncoderSettings(), ModelContext(MelSettings(bands=80), None, ())
    ).body
    assert (len(resnet.blocks), tuple(resnet.projection.kernel.shape)) == (16, (5120, 512))


def test_equal_error_rate():
    def at(*degrees):
        return np.stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], axis=1)

    assert equal_error_rate(at(0, 10, 90, 100), list("aabb")) == 0
    assert equal_error_rate(at(0, 0, 0, 0), list("aabb")) == 0.5
    assert equal_error_rate(at(0, 180, 90, 270), list("aabb")) == 1
    # Genuine pairs are 10 and 70 degrees apart, and impostors 20, 30, 90 and 100.
    assert equal_error_rate(at(0, 10, 30, 100), list("aabb")) == 0.5
