import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.layers.convolution import convolve, convolve_strided, upsample


def normal(*shapes):
    random = np.random.default_rng(0)
    return [random.standard_normal(shape, np.float32) for shape in shapes]


def by_definition(x, kernel, dilation, before):
    padded = np.pad(x, [(0, 0), (before * dilation, len(kernel) * dilation), (0, 0)])
    return sum(padded[:, i * dilation :][:, : x.shape[1]] @ tap for i, tap in enumerate(kernel))


@given(
    st.integers(1, 40),
    st.sampled_from([1, 2, 3, 7]),
    st.sampled_from([1, 8, 16, 40]),
    st.sampled_from([1, 2, 5, 64]),
    st.booleans(),
)
def test_convolution_follows_its_definition(steps, taps, outputs, dilation, causal):
    x, kernel, bias = normal((2, steps, 3), (taps, 3, outputs), (outputs,))
    expected = by_definition(x, kernel, dilation, taps - 1 if causal else taps // 2) + bias
    np.testing.assert_allclose(convolve(x, kernel, bias, dilation, causal), expected, atol=1e-5)


@pytest.mark.parametrize(("stride", "groups"), [(1, 1), (3, 1), (4, 2)])
def test_each_group_reads_only_its_own_channels(stride, groups):
    x, kernel, bias = normal((2, 22, 4), (5, 4 // groups, 6), (6,))
    pairs = zip(np.split(x, groups, 2), np.split(kernel, groups, 2), strict=True)
    expected = np.concatenate([by_definition(*pair, 1, 2) for pair in pairs], 2)[:, ::stride] + bias
    np.testing.assert_allclose(convolve_strided(x, kernel, bias, stride), expected, atol=1e-5)


@pytest.mark.parametrize(("taps", "rate", "skip"), [(16, 8, 4), (11, 5, 3), (4, 4, 0), (9, 2, 0)])
def test_upsampling_adds_a_copy_of_the_kernel_for_each_step(taps, rate, skip):
    x, kernel, bias = normal((2, 5, 3), (taps, 2, 3), (2,))
    full = np.zeros((2, 5 * rate + taps, 2))
    for step in range(5):
        full[:, step * rate :][:, :taps] += np.einsum("bi,koi->bko", x[:, step], kernel)
    expected = full[:, skip : skip + 5 * rate] + bias
    np.testing.assert_allclose(upsample(x, kernel, bias, rate, skip), expected, atol=1e-5)


def test_a_bias_sums_its_gradient_in_full_precision():
    x, kernel, bias = (
        tf.ones([1, 5000, 1], tf.bfloat16),
        tf.ones([1, 1, 2], tf.bfloat16),
        tf.ones(2),
    )
    with tf.GradientTape() as tape:
        tape.watch(bias)
        y = convolve(x, kernel, bias)
    assert tape.gradient(y, bias).numpy().tolist() == [5000, 5000]
