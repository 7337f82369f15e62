import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.errors import SettingsError
from tacotron_tf.layers.random import random_scope
from tacotron_tf.models.acoustic import Objective
from tacotron_tf.models.loading import build_model
from tacotron_tf.models.tacotron.settings import TacotronLossSettings, TeacherForcing
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.workflows.hparams import load_hparams
from tests.networks import shrunk

SHORT, LONG = list(range(10, 13)), list(range(20, 32))
FREE = {"acoustic.decoder.attention.window": 0, "acoustic.decoder.dropout_at_synthesis": False}


def build(preset, context, **overrides):
    brief = {"acoustic.decoder.max_seconds_per_symbol": 0.01}
    model = shrunk(preset, context, **brief | overrides)[1]["acoustic"]
    scorer = model.decoder.attention.score_projection.kernel
    scorer.assign(8 * scorer)  # So that attention is not spread evenly.
    return model


def inputs(*rows, seed=0):
    lengths = tf.constant([len(row) for row in rows])
    symbols = tf.ragged.constant(rows, tf.int32).to_tensor()
    zeros = 0 * lengths
    return {"symbols": symbols, "lengths": lengths, "speaker": zeros, "seed": zeros + seed}


def speaker(model):
    traced = tf.function(model, autograph=False, reduce_retracing=True)
    return lambda *rows, **more: tf.nest.map_structure(np.array, traced(inputs(*rows, **more)))


def in_training(model, **options):
    def predict(batch):
        with random_scope(1):
            return model(batch, training=True, **options)

    return tf.function(predict, autograph=False)


@pytest.fixture(scope="module")
def speak(context):
    return speaker(build("tacotron2", context))


def test_tacotron_2_has_the_published_size(context):
    symbols = SymbolTable(("_", *map(str, range(147))))
    context = dataclasses.replace(context, symbols=symbols, speakers=context.speakers[:1])
    model = build_model(load_hparams("tacotron2").acoustic, context)
    assert sum(np.prod(weight.shape) for weight in model.trainable_weights) == 28_182_913


@pytest.mark.parametrize("preset", ["tacotron", "tacotron2", "tacotron2_small"])
def test_a_sentence_is_the_same_alone_and_in_a_batch(preset, context):
    model = build(preset, context)
    speak = speaker(model)
    alone, batch = speak(SHORT), speak(LONG, SHORT, [])
    (frames,) = alone["frames"]
    assert batch["frames"][1:].tolist() == [frames, 0]
    np.testing.assert_array_equal(batch["durations"].sum(axis=1), batch["frames"])
    for stream in model.streams:
        np.testing.assert_allclose(batch[stream][1, :frames], alone[stream][0], atol=2e-3)
        assert not batch[stream][1, frames:].any()


@pytest.mark.parametrize("preset", ["tacotron", "tacotron2"])
def test_teacher_forcing_on_its_own_output_repeats_inference(preset, context):
    model = build(preset, context, **FREE)
    free = speaker(model)(LONG)
    batch = inputs(LONG) | {"mel": free["before_postnet"], "frames": free["frames"]}
    followed = tf.function(model, autograph=False)(batch)
    for name in (*model.streams, "alignment"):
        np.testing.assert_allclose(followed[name], free[name], atol=1e-3)


def test_without_teacher_forcing_the_recording_is_not_heard(context):
    model = build("tacotron2", context)

    def difference(ratio):
        objective = Objective(TacotronLossSettings(teacher_forcing=TeacherForcing(ratio)), 1.0)
        predict = in_training(model, objective=objective)
        batch = inputs(SHORT) | {"frames": tf.constant([9])}
        mels = (tf.fill([1, 9, 80], level) for level in (-3.0, 2.0))
        low, high = (predict(batch | {"mel": mel}) for mel in mels)
        return np.abs(low["before_postnet"] - high["before_postnet"]).max()

    assert difference(0.0) == 0
    assert difference(1.0) > 0.01


def test_a_row_with_forced_attention_is_not_teacher_forced(context):
    model = build("tacotron2", context)
    model.loss_settings = TacotronLossSettings(guide="durations", attention_forcing=0.75)
    predict = in_training(model)
    batch = inputs(*[SHORT] * 4) | {"frames": tf.fill([4], 9), "durations": tf.fill([4, 3], 3)}
    usual = predict(batch | {"mel": tf.zeros([4, 9, 80])})
    louder = predict(batch | {"mel": tf.ones([4, 9, 80])})
    retimed = predict(
        batch | {"mel": tf.zeros([4, 9, 80]), "durations": tf.constant([[1, 1, 7]] * 4)}
    )

    def changed(out):
        return np.abs(out["before_postnet"] - usual["before_postnet"]).max(axis=(1, 2)) > 0

    forced = usual["forced"].numpy() == 1
    assert forced.sum() == 3
    np.testing.assert_array_equal(changed(louder), ~forced)
    np.testing.assert_array_equal(changed(retimed), forced)


def test_dropout_at_synthesis_follows_the_seed(speak):
    np.testing.assert_array_equal(speak(SHORT)["mel"], speak(SHORT)["mel"])
    assert np.abs(speak(SHORT)["mel"] - speak(SHORT, seed=1)["mel"]).max() > 1e-3


def test_a_model_that_never_stops_is_cut_off_by_the_length_of_its_text(speak, context):
    out = speak(SHORT, LONG)
    assert not out["stopped"].any()
    assert out["frames"].tolist() == [int(s * context.mel.frame_rate) for s in (1.03, 1.12)]


def test_attention_keeps_to_its_window(speak):
    alignment, reached = speak(list(range(10, 50)))["alignment"][0], 0
    for weights in alignment:
        seen = np.flatnonzero(weights)
        assert reached - 1 <= seen.min() <= seen.max() <= reached + 4
        reached = max(reached, weights.argmax())
    assert reached > 0


def test_the_stop_token_counts_only_near_the_end_and_keeps_its_own_frame(context):
    model = build("tacotron2_small", context, **{"acoustic.decoder.attention.window": 1})
    model.decoder.stop_projection.bias.assign([-50.0, 50.0, 50.0])
    model.decoder.attention.score_projection.kernel.assign(np.zeros((12, 1)))  # It stays put.
    out = speaker(model)(SHORT, LONG)
    assert out["stopped"].tolist() == [True, False]
    assert out["frames"][0] == 2


def test_liveliness_widens_the_melody_about_the_speakers_mean(context):
    plain = build("tacotron2_small", context, **{"acoustic.liveliness": 1.0})
    lively = build("tacotron2_small", context, **{"acoustic.liveliness": 1.5})
    bias = plain.decoder.frame_projection.bias
    bias.assign(np.tile([0.0] * context.mel.bands + [0.5, 9.0], 3))  # Every frame is voiced.
    lively.set_weights(plain.get_weights())
    before, after = (model(inputs(SHORT))["f0"].numpy() for model in (plain, lively))
    mean = context.speakers[0].pitch_mean
    assert np.abs(before - mean).min() > 0
    np.testing.assert_allclose(after - mean, 1.5 * (before - mean), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(("harmonics", "gain"), [(True, 1.4), (False, 1.0)])
def test_sharpening_may_spare_the_harmonics(context, harmonics, gain):
    changes = {"acoustic.sharpening": 0.4, "acoustic.sharpen_harmonics": harmonics}
    model = build("tacotron2_small", context, **changes)
    ripple = np.resize(np.float32([1, -1]), (1, 1, context.mel.bands))
    middle = model.sharpened(tf.constant(ripple)).numpy()[0, 0, 30:50]
    assert np.ptp(middle) / 2 == pytest.approx(gain, abs=0.02)


def test_a_linear_spectrogram_has_harmonics_before_any_training(context):
    model = build("tacotron_small", context, **{"acoustic.linear": True})
    model.output_projection.kernel.assign(0 * model.output_projection.kernel)
    spacing = 10  # Bins from one harmonic to the next.
    f0 = tf.constant([[spacing * context.mel.sample_rate / context.mel.fft_size, 0.0]])
    recording = {"mel": tf.zeros([1, 2, context.mel.bands]), "f0": f0, "frames": tf.constant([2])}
    voiced, unvoiced = model(inputs(SHORT) | recording)["linear"].numpy()[0]
    assert (voiced[5:105].reshape(-1, spacing).argmax(axis=1) == 5).all()
    assert np.ptp(unvoiced) == 0


def test_without_a_stop_token_it_stops_after_dwelling_on_the_last_symbol(context):
    out = speaker(build("tacotron", context))([5])
    assert out["stopped"].all()
    assert out["frames"].tolist() == [round(0.2 * context.mel.frame_rate)]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ({"acoustic.postnet": None}, "linear needs a postnet"),
        ({"acoustic.features": "lpc"}, "linear needs features=mel"),
        ({"acoustic.decoder.zoneout": 1}, r"acoustic.decoder.zoneout must lie in \[0, 1\)"),
        ({"acoustic.decoder.prenet.widths": []}, "widths must list"),
    ],
)
def test_settings_that_cannot_work_are_refused(override, message):
    with pytest.raises(SettingsError, match=message):
        load_hparams("tacotron", override)
