import io

import numpy as np
import pytest

from tacotron_tf.formats.weights_file import BITS, decode_weights, encode_weights


def stored(weights, **options):
    return decode_weights(io.BytesIO(encode_weights(weights, **options)))


def kernel(seed=0):
    """Its channels differ in size by a factor of up to a million, and the first is all zeros."""
    random = np.random.default_rng(seed)
    sizes = np.r_[0, 10 ** random.uniform(-3, 3, 49)]
    return np.float32(random.standard_normal((3, 40, 50)) * sizes)


@pytest.mark.parametrize("bits", BITS)
def test_each_channel_is_rounded_to_half_a_step_of_its_own(bits):
    exact = kernel(bits)
    read = stored({"kernel": exact}, bits=bits)
    assert read.keys() == {"kernel"}
    assert read["kernel"].dtype == np.float32
    steps = np.abs(exact).max(axis=(0, 1)) / (2 ** (bits - 1) - 1)
    assert (np.abs(read["kernel"] - exact) <= 0.5001 * steps).all()
    assert len(np.unique(read["kernel"][..., 1])) < 2**bits


def test_quantising_again_loses_nothing_more():
    once = stored({"kernel": kernel()}, bits=6)
    np.testing.assert_allclose(stored(once, bits=6)["kernel"], once["kernel"], rtol=1e-6)


def test_small_arrays_vectors_and_integers_stay_exact():
    weights = {"small": kernel()[0], "bias": kernel().ravel(), "ids": np.int32(kernel())}
    np.testing.assert_equal(stored(weights, bits=4), weights)


def test_what_decides_the_timing_stays_exact():
    parts = (
        "symbol_table/rows",
        "identity/speaker_table/rows",
        "duration_predictor/convs/0/kernel",
    )
    weights = {f"acoustic/{part}": kernel() for part in parts}
    np.testing.assert_equal(stored(weights, bits=8), weights)


@pytest.mark.parametrize(
    ("arrays", "fault"),
    [
        ({"kernel:scale": np.ones(3)}, "do not fit"),
        ({"kernel": np.ones((2, 3)), "kernel:scale": np.ones(3)}, "do not fit"),
        ({"kernel": np.ones((2, 3), np.int8), "kernel:scale": np.ones((9, 1, 3))}, "do not fit"),
        ({"kernel": np.full((2, 3), 9, np.int8), "kernel:scale": np.full(3, 3e38)}, "not finite"),
    ],
)
def test_scales_that_are_wrong_are_refused(arrays, fault):
    with pytest.raises(ValueError, match=fault):
        stored(arrays)
