import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.models.loading import build_model
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.workflows.hparams import load_hparams
from tests.networks import PRESETS, shrunk

SHORT, LONG = list(range(10, 19)), list(range(20, 60))


def build(preset, context):
    model = shrunk(preset, context)[1]["acoustic"]
    model.duration_predictor.output_projection.bias.assign([2.0])
    if model.settings.contour:
        model.frame_pitch_adaptor.predictor.output_projection.bias.assign([0.0, 10.0])
    return model


@pytest.fixture(scope="module", params=PRESETS)
def model(request, context):
    return build(request.param, context)


@pytest.fixture(scope="module")
def small(context):
    return build("fastpitch_small", context)


def infer(model, *rows, speaker=0, **controls):
    symbols = tf.ragged.constant(rows, tf.int32).to_tensor()
    lengths = tf.constant([len(row) for row in rows])
    inputs = {"symbols": symbols, "lengths": lengths, "speaker": 0 * lengths + speaker}
    inputs |= {name: tf.fill(symbols.shape, value) for name, value in controls.items()}
    return {name: value.numpy() for name, value in model.infer(inputs).items()}


def test_the_published_preset_has_the_published_size(context):
    symbols = SymbolTable(("_", *map(str, range(147))))
    context = dataclasses.replace(context, symbols=symbols, speakers=context.speakers[:1])
    unused_in_the_original = 81
    size = build_model(load_hparams("fastpitch").acoustic, context).count_params()
    assert size == 46_266_420 - unused_in_the_original


def test_a_sentence_is_the_same_alone_and_in_a_batch(model):
    alone, batch = infer(model, SHORT), infer(model, LONG, SHORT, [])
    (frames,) = alone["frames"]
    assert batch["frames"][1:].tolist() == [frames, 0]
    for stream in model.streams:
        np.testing.assert_allclose(
            batch[stream][1, :frames], alone[stream][0], rtol=1e-5, atol=1e-3
        )
        assert not batch[stream][1, frames:].any()


def test_pace_scales_the_length_but_drops_no_sound(model):
    usual = infer(model, LONG)["frames"][0]
    assert infer(model, LONG, pace=2.0)["frames"][0] == pytest.approx(usual / 2, rel=0.03)
    assert infer(model, LONG, pace=100.0)["durations"].min() == 1


def test_pitch_controls_change_the_sound_and_not_the_timing(model):
    usual = infer(model, LONG)
    for control in ({"pitch_shift": 4.0}, {"pitch_scale": 0.0}):
        changed = infer(model, LONG, **control)
        np.testing.assert_array_equal(changed["durations"], usual["durations"])
        assert np.abs(changed["mel"] - usual["mel"]).mean() > 0.01


@pytest.mark.parametrize(("speaker", "mean"), [(0, 100), (1, 220)])
def test_pitch_controls_work_in_semitones_about_the_speakers_mean(small, speaker, mean):
    def semitones(**controls):
        return 12 * np.log2(infer(small, LONG, speaker=speaker, **controls)["f0"] / mean)

    usual = semitones()
    assert usual.std() > 0.2
    np.testing.assert_allclose(semitones(pitch_shift=4.0), usual + 4, atol=1e-3)
    for scale in (0.0, -1.0, 2.0):
        np.testing.assert_allclose(semitones(pitch_scale=scale), scale * usual, atol=1e-3)


def test_pace_keeps_the_melody(small):
    usual, slow = (infer(small, LONG, pace=pace)["f0"][0] for pace in (1.0, 0.25))
    assert np.median(slow) == pytest.approx(np.median(usual), rel=0.005)


def test_volume_is_in_decibels(small):
    ratio = np.exp(infer(small, SHORT, volume=20.0)["mel"] - infer(small, SHORT)["mel"])
    np.testing.assert_allclose(ratio, 10, rtol=1e-3)


def test_smoothing_steadies_the_melody_of_each_sentence_by_itself(small, context):
    contour = dataclasses.replace(small.settings.contour, smoothing=0.0)
    plain = build_model(dataclasses.replace(small.settings, contour=contour), context)
    plain.set_weights(small.get_weights())
    rough, smooth = (infer(model, LONG)["f0"][0] for model in (plain, small))
    assert np.abs(np.diff(smooth, 2)).mean() < 0.5 * np.abs(np.diff(rough, 2)).mean()
    alone = infer(small, LONG[:4])["f0"][0]
    batched = infer(small, LONG[:4], LONG)["f0"][0]
    np.testing.assert_allclose(batched[: len(alone)], alone, rtol=1e-4)
