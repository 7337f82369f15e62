import keras
import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.layers.weights import named_weights
from tacotron_tf.models.context import ModelContext
from tacotron_tf.tasks.vocoders.spectral import waveform_errors
from tacotron_tf.training.task import Step
from tests.corpora import prepared_store, speak
from tests.networks import shrunk

STAGES = [
    ("fastpitch_small", "acoustic"),
    ("fastpitch_small", "vocoder"),
    ("fastpitch_small", "polish"),
    ("fastpitch", "acoustic"),
    ("tacotron2_small", "acoustic"),
    ("tacotron", "acoustic"),
    ("tacotron2_small", "polish"),
]
STEP = Step(tf.zeros(2, tf.int32), tf.constant(0.5), training=False)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return prepared_store(
        tmp_path_factory.mktemp("tasks"), clips=10, speakers=2, streams=["linear"]
    )


def make_task(store, preset, stage, **overrides):
    context = ModelContext(store.mel, store.symbols, store.speakers)
    hparams, networks = shrunk(preset, context, **overrides)
    return hparams.stages[stage].task.build(networks, store)


_previews = {}


def first_preview(store, *stage):
    if stage not in _previews:
        _previews[stage] = next(iter(make_task(store, *stage).previews()))
    return _previews[stage]


def make_batch(task, indices):
    """None stands for the row of zeros with which the engine fills a short batch."""
    examples = task.examples("train")
    rows = [examples.load(index or 0, np.random.default_rng(index or 0)) for index in indices]
    rows = [
        {name: value * (index is not None) for name, value in row.items()}
        for index, row in zip(indices, rows, strict=True)
    ]
    dataset = tf.data.Dataset.from_generator(lambda: iter(rows), output_signature=examples.spec)
    return next(iter(dataset.padded_batch(len(rows))))


def all_losses(task, batch):
    losses = {}
    for update in task.updates:
        outcome = update.compute(batch, STEP)
        batch, losses = {**batch, **outcome.aux}, losses | outcome.losses
    return losses


def objective(losses):
    return sum(loss.total / loss.count * loss.weight for loss in losses.values())


def fit(task, batch, steps, update=None):
    update = update or task.updates[0]
    weights = task.networks[update.networks[0]].trainable_variables
    optimizer = keras.optimizers.Adam(1e-2, global_clipnorm=1.0)
    optimizer.build(weights)  # Within the step, that would cause a second trace.

    @tf.function(autograph=False)
    def step():
        with tf.GradientTape() as tape:
            outcome = update.compute(batch, STEP)
            loss = objective(outcome.losses)
        optimizer.apply(tape.gradient(loss, weights), weights)
        return {n: x.total / x.count for n, x in outcome.losses.items()}, outcome.aux

    return [step() for _ in range(steps)]


@pytest.mark.parametrize(("preset", "stage"), STAGES)
def test_losses_add_up_over_clips_whatever_the_padding(store, preset, stage):
    task = make_task(store, preset, stage)
    together = all_losses(task, make_batch(task, [0, 1, None]))
    apart = [all_losses(task, make_batch(task, [index])) for index in (0, 1)]
    for name, loss in together.items():
        assert loss.count == sum(each[name].count for each in apart), name
        expected = float(sum(each[name].total for each in apart))
        assert float(loss.total) == pytest.approx(expected, rel=1e-4), name


@pytest.mark.parametrize(("preset", "stage"), STAGES)
def test_every_weight_has_a_name_and_a_finite_gradient(store, preset, stage):
    task = make_task(store, preset, stage)
    weights = named_weights(task.networks)
    assert len(weights) == sum(len(network.weights) for network in task.networks.values())
    weights = {name: weight for name, weight in weights.items() if weight.trainable}
    with tf.GradientTape() as tape:
        loss = objective(all_losses(task, make_batch(task, [0, 1, None])))
    for name, gradient in tape.gradient(loss, {n: w.value for n, w in weights.items()}).items():
        assert 0 < np.abs(tf.convert_to_tensor(gradient)).max() < np.inf, name


@pytest.mark.parametrize(("preset", "stage"), [each for each in STAGES if each[1] != "polish"])
def test_a_preview_puts_the_model_beside_the_recording(store, preset, stage):
    preview = first_preview(store, preset, stage)
    ours, target = preview.spectrograms.values()
    assert ours.shape == target.shape
    assert preview.text == store.clips("val")[0].text
    assert preview.audio["target"].std() > 0.01
    if stage == "acoustic":  # The run's vocoder makes the predicted audio of these.
        assert preview.streams["mel"].shape == target.shape


def test_the_acoustic_model_learns(store):
    task = make_task(store, "fastpitch_small", "acoustic")
    (first, _), *_, (last, _) = fit(task, make_batch(task, [0, 1]), 80)
    assert [name for name in first if last[name] > 0.6 * first[name]] == []


def test_the_classifier_learns_the_phonemes_and_mistakes_those_that_are_out_of_place(store):
    task = make_task(store, "fastpitch_small", "polish")
    batch = make_batch(task, [0, 1])
    batch |= task.updates[0].compute(batch, STEP).aux
    update = task.updates[-1]
    (first, _), *_, (last, _) = fit(task, batch, 60, update)
    assert last["phoneme"] < 0.2 * first["phoneme"]
    swapped = update.compute(batch | {"mel": batch["mel"][::-1]}, STEP).losses["phoneme"]
    assert swapped.total / swapped.count > first["phoneme"] / 2


def test_the_classifier_asks_for_no_more_clarity_than_the_recording_has(store, monkeypatch):
    task = make_task(store, "fastpitch_small", "polish")
    batch = make_batch(task, [0, 1])
    forward = task.forward

    def phoneme_loss(mel):
        monkeypatch.setattr(task, "forward", lambda *given: forward(*given) | {"mel": mel})
        return float(task.updates[0].compute(batch, STEP).losses["phoneme"].total)

    assert (
        phoneme_loss(batch["mel"]) == 0
    )  # Though the untrained classifier mistakes the recording.
    assert phoneme_loss(batch["mel"][::-1]) > 0


def test_a_tacotron_learns_to_align_and_is_warned_until_it_has(store):
    task = make_task(store, "tacotron2_small", "acoustic")
    (first, _), *_, (last, _) = fit(task, make_batch(task, [0]), 150)
    assert [name for name in first if last[name] > 0.7 * first[name]] == ["alignment"]

    patience = task.settings.alignment_patience
    assert "has not learnt to follow the text" in task.advice(first, patience)
    assert task.advice(first, patience - 1) is None
    assert task.advice(last, patience) is None


def test_a_tacotrons_preview_has_no_padding_and_shows_the_stop_token(store):
    preview = first_preview(store, "tacotron2_small", "acoustic")
    clip = store.clips("val")[0]
    assert preview.alignment.shape == (clip.frames, len(clip.symbols))
    assert preview.curves["target"].argmax() == clip.frames - 1
    assert preview.card["lengths"] == f"{len(clip.symbols)} symbols, {clip.frames} frames"
    assert [len(stream) for stream in preview.streams.values()] == [clip.frames] * 2


def test_the_aligner_grows_sure_of_a_path_that_covers_each_clip(store):
    overrides = {"acoustic.learn_alignment": True, "acoustic.aligner.width": 48}
    task = make_task(store, "fastpitch_small", "acoustic", **overrides)
    batch = make_batch(task, [0, 1])
    (first, _), *_, (last, _) = fit(task, batch, 60)
    durations = task.model(batch)["durations"]
    assert last["forward_sum"] < 0.6 * first["forward_sum"]
    assert last["binarisation"] < 0.6 * first["binarisation"]
    np.testing.assert_array_equal(np.sum(durations, axis=1), batch["frames"])
    np.testing.assert_array_equal(durations > 0, batch["symbols"] > 0)


def test_the_vocoder_learns_to_sound_closer_and_to_hear_pitch(store):
    task = make_task(store, "fastpitch_small", "vocoder")
    batch = make_batch(task, [0, 1, 2])
    (first, _), *_, (last, _) = fit(task, batch, 60)
    assert last["audio_mel"] < 0.8 * first["audio_mel"]
    f0 = task.model.complete({name: batch[name] for name in ("mel", "frames")})["f0"].numpy()
    assert np.isclose(f0, batch["f0"], rtol=0.03).mean() > 0.9


def test_pulse_shape_ignores_a_delay_but_not_a_flip(store):
    audio = tf.constant(speak("Old moon.", silence=0.01).audio[None, : 32 * 256])

    def error(made):
        return np.sum(waveform_errors(made, audio, store.mel)["pulse_shape"])

    same = error(audio)
    assert error(tf.roll(audio, 9, axis=1)) - same < 0.3 * (error(-audio) - same)
