import numpy as np

from tacotron_tf.dsp.pitch import smooth_contour


def test_smoothing_takes_out_jitter_and_keeps_a_glide():
    glide = np.linspace(-1, 1, 40, dtype=np.float32)[None, :, None]
    jitter = np.resize(np.float32([0.2, -0.2]), glide.shape)
    smooth = smooth_contour(glide + jitter, np.ones_like(glide), 2.0)
    np.testing.assert_allclose(smooth[:, 6:-6], glide[:, 6:-6], atol=1e-3)


def test_unvoiced_frames_neither_change_nor_count():
    voiced = np.float32([0, 0, 1, 1, 1, 0, 1, 0])[None, :, None]
    pitch = np.where(voiced, np.float32(1.5), np.float32(-9))
    np.testing.assert_allclose(smooth_contour(pitch, voiced, 2.0), pitch, rtol=1e-6)
