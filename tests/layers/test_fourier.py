import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.layers import fourier


def random(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("size", [8, 50, 1024])
def test_the_inverse_is_numpys(size):
    real, imaginary = random(2, 2, 3, size // 2 + 1)
    expected = np.fft.irfft(real + 1j * imaginary)
    np.testing.assert_allclose(fourier.irfft(real, imaginary), expected, atol=1e-5)


def test_the_gradients_match_finite_differences():
    for function, inputs in [
        (lambda x: tf.concat(fourier.rfft(x), -1), [random(1, 2, 8)]),
        (fourier.irfft, list(random(2, 1, 2, 5))),
    ]:
        ours, measured = tf.test.compute_gradient(function, inputs, delta=0.1)
        np.testing.assert_allclose(ours, measured, atol=1e-4)


@given(st.integers(1, 5), st.integers(0, 9))
def test_overlap_add_is_the_transpose_of_framing(hop, extra):
    audio = random(2, 14 * hop)
    frames = fourier.split_frames(tf.constant(audio), hop + extra, hop).numpy()
    np.testing.assert_array_equal(frames[:, 2], audio[:, 2 * hop : 3 * hop + extra])
    other = random(*frames.shape)
    summed = fourier.overlap_add(tf.constant(other), hop).numpy()
    assert (frames * other).sum() == pytest.approx((audio * summed).sum(), abs=1e-3)
