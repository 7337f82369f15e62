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


@pytest.mark.parametrize("size", [2, 30, 640, 800, 1024, 1100])
def test_matrix_products_give_numpys_transforms(size):
    frames = np.random.default_rng(size).standard_normal((2, 3, size)).astype(np.float32)
    spectrum = np.fft.rfft(frames) * (1 + 0.5j)
    with fourier.by_matrix_products():
        real, imaginary = fourier.rfft(tf.constant(frames))
        padded, _ = fourier.rfft(tf.constant(frames), padding=(size // 4, size - size // 4))
        restored = fourier.irfft(tf.constant(spectrum.real), tf.constant(spectrum.imag))
    np.testing.assert_allclose(
        real.numpy() + 1j * imaginary.numpy(), np.fft.rfft(frames), atol=1e-4
    )
    np.testing.assert_allclose(restored, np.fft.irfft(spectrum), atol=1e-5)
    expected = np.fft.rfft(np.pad(frames, [[0, 0], [0, 0], [size // 4, size - size // 4]]))
    np.testing.assert_allclose(padded, expected.real, atol=1e-4)
