import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.dsp.pitch import harmonic_template
from tacotron_tf.errors import VoiceError
from tacotron_tf.layers.basic import Block, dense
from tacotron_tf.layers.length_regulator import HardAlignment
from tacotron_tf.layers.weights import assign_weights, named_weights, weight_values


@given(st.lists(st.integers(0, 6), min_size=1, max_size=8))
def test_the_alignment_repeats_and_averages(durations):
    values = np.arange(1, len(durations) + 1, dtype=np.float32)
    alignment = HardAlignment(tf.constant([durations]))
    expanded = alignment.expand(tf.constant(values[None, :, None]))
    np.testing.assert_array_equal(expanded[0, : sum(durations), 0], np.repeat(values, durations))
    np.testing.assert_array_equal(alignment.average(expanded)[0, :, 0], values * np.sign(durations))


def test_stretching_interpolates_within_each_symbol():
    source, values = HardAlignment(tf.constant([[2, 4]])), tf.range(6.0)[None, :, None]
    np.testing.assert_array_equal(source.stretch(values, source), values)
    stretched = HardAlignment(tf.constant([[4, 2]])).stretch(values, source)
    np.testing.assert_allclose(stretched[0, :, 0], [0, 0.25, 0.75, 1.25, 2.5, 4.5])


def test_an_average_leaves_out_unvoiced_frames():
    f0 = tf.constant([[[100.0], [0.0], [200.0], [0.0]]])
    assert HardAlignment(tf.constant([[3, 1]])).average(f0).numpy().ravel().tolist() == [150, 0]


@pytest.mark.parametrize("f0", [110.0, 233.0])
def test_the_template_is_that_of_a_real_buzz(f0):
    mel, time = MelSettings(), np.arange(8192) / 22050
    buzz = sum(np.cos(2 * np.pi * k * f0 * time) for k in range(1, int(10000 / f0)))
    template = harmonic_template(tf.constant([[f0, 0.0]]), mel)[0].numpy()
    assert np.corrcoef(template[0, 2:40], log_mel(buzz, mel)[16, 2:40])[0, 1] > 0.9
    assert not template[1].any()


class Mixed(Block):
    def __init__(self):
        super().__init__()
        self.convs = [dense(2, 2, bias=None)]
        self.stock = keras.Sequential([keras.Input([2]), keras.layers.LayerNormalization()])
        self.heads = {"stop": dense(2, 1, bias=None)}
        self.renamed = dense(2, 1, bias=None)
        self.stored_names = {"renamed": "earlier"}


def test_weights_are_named_by_their_place():
    kernels = {"net/convs/0/kernel", "net/heads/stop/kernel", "net/earlier/kernel"}
    norm = {"net/stock/layers/0/scale", "net/stock/layers/0/bias"}
    assert named_weights({"net": Mixed()}).keys() == kernels | norm


def test_a_dense_kernel_is_stored_as_a_convolution_of_width_1():
    source, target = dense(2, 3), dense(2, 3)
    values = weight_values({"net": source})
    assert values["net/kernel"].shape == (1, 2, 3)
    assign_weights({"net": target}, values)
    np.testing.assert_array_equal(target.kernel, source.kernel)


def test_weights_that_do_not_fit_are_named():
    with pytest.raises(VoiceError, match="'net/bias' is missing"):
        assign_weights({"net": dense(2, 2)}, {"net/kernel": np.zeros((1, 2, 2))})
    with pytest.raises(VoiceError, match=r"'net/kernel' has shape \(3,\)"):
        assign_weights({"net": dense(2, 2, bias=None)}, {"net/kernel": np.zeros(3)})
