import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from tacotron_tf.cli.main import main
from tacotron_tf.config import from_dict, to_dict
from tacotron_tf.feeders.feeder import Feeder
from tacotron_tf.feeders.sampler import BatchIndices
from tacotron_tf.feeders.utterances import Utterances, WithReferences
from tacotron_tf.layers.weights import named_weights
from tacotron_tf.models.context import ModelContext
from tacotron_tf.models.loading import build_model
from tacotron_tf.tasks.settings import Extras
from tacotron_tf.tasks.speakers.style import Labels, Texture, WithUnpaired
from tacotron_tf.training.task import Step
from tacotron_tf.workflows.hparams import Hparams, load_hparams
from tests.corpora import prepared_store
from tests.training import toy
from tests.voices import shrunk


@pytest.fixture(scope="module")
def paired(tmp_path_factory):
    return prepared_store(tmp_path_factory.mktemp("paired"), clips=8, speakers=2)


def test_a_print_hears_another_clip_of_the_same_speaker(paired):
    clips = paired.all_clips
    examples = WithReferences(Utterances(paired, clips, ["mel"]), paired, crop=10_000)
    for index, seed in np.ndindex(len(clips), 3):
        reference = examples.load(index, np.random.default_rng(seed))["reference"]
        (heard,) = [clip for clip in clips if np.array_equal(paired.read(clip, "mel"), reference)]
        assert (heard.speaker, heard.split) == (clips[index].speaker, "train")
        assert heard != clips[index]


def test_labels_match_by_name_and_may_be_missing(paired):
    def labelled(*names):
        clips = [
            dataclasses.replace(c, label=n) for c, n in zip(paired.all_clips, names, strict=False)
        ]
        return dataclasses.replace(paired, all_clips=tuple(clips))

    store = labelled("sad", "", "angry")
    for name, index in ("sad", 1), ("bored", -1):
        own = Utterances(store, store.all_clips, ["mel"])
        examples = WithUnpaired(own, store, labelled(name), Labels(store, "column"), crop=20)
        rows = [examples.load(clip, np.random.default_rng(clip)) for clip in range(3)]
        assert [row["label"] for row in rows] == [1, -1, 0]
        assert {(int(row["other_label"]), len(row["other_mel"])) for row in rows} == {(index, 20)}


def test_texture_ignores_padding_and_hears_a_difference():
    texture = Texture((4, 4))
    mel = tf.constant(np.random.default_rng(0).normal(-5, 2, (1, 30, 10)), tf.float32)
    frames = tf.constant([17])
    assert float(texture(mel, frames, mel[:, :17], frames)[0]) < 1e-10
    assert float(texture(mel, frames, mel + 2, frames)[0]) > 1e-3


@pytest.mark.slow
def test_each_loss_moves_the_model(paired):
    hparams = load_hparams("tacotron_style_small", {"stages.style.task.labels": "speakers"})
    hparams = from_dict(Hparams, shrunk(to_dict(hparams)))
    model = build_model(hparams.acoustic, ModelContext(paired.mel, paired.symbols, paired.speakers))
    task = hparams.stages["style"].task.build_with({"acoustic": model}, paired, Extras())
    (batch,) = Feeder(task.examples("train")).load(BatchIndices(0, (0, 1)))
    weights = named_weights({"": model})
    reference_kernel = weights["/identity/style/reference_encoder/convs/0/kernel"].value
    step = Step(tf.constant([1, 2]), tf.constant(1.0), training=True)

    @tf.function(autograph=False)
    def gradients(batch):
        losses = task.updates[0].compute(batch, step).losses
        names = ("mel", "adversarial", "style", "label")
        return {
            n: tf.gradients(losses[n].total * losses[n].weight, reference_kernel)[0] for n in names
        }

    for name, gradient in gradients(batch).items():
        assert 0 < np.abs(gradient).max() < np.inf, name


@pytest.mark.slow
def test_the_recipe_logs_every_loss_and_both_branches(paired, folders, tmp_path):
    preset = tmp_path / "style.yaml"
    preset.write_text("extends: tacotron_style\nacoustic: {linear: false, postnet: null}\n")
    sizes = "embedding=16,encoder.bank=2,encoder.highways=1,decoder.width=16,decoder.layers=1"
    hparams = ",".join(f"acoustic.{size}" for size in sizes.split(",")) + ",data.batch_size=2"
    flags = ["--input", paired.path, "--unpaired", folders / "p0", "--run_dir", tmp_path / "run"]
    main(["train", *map(str, [*flags, "--model", preset, "--hparams", hparams, "--max_steps", 2])])

    (row,) = toy.records(tmp_path / "run", split="train")
    discriminator_losses = {f"discriminator/{name}" for name in ("real", "paired", "unpaired")}
    assert all(row[name] > 0 for name in {"mel", "adversarial", "style", *discriminator_losses})
    samples = {
        path.name.removeprefix("step-2-") for path in (tmp_path / "run" / "samples").iterdir()
    }
    assert {"clip1-teacher_forced.wav", "clip1-align.png"} <= samples
    assert {"clip2-free_running.wav", "clip2-align.png"} <= samples
