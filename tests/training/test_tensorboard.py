import html
import io

import numpy as np
import pytest
import soundfile
import tensorflow as tf
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugin_util import markdown_to_safe_html
from tensorboard.plugins.hparams import metadata

from tacotron_tf.training.callbacks.tensorboard import TensorBoard
from tests.training import toy


def read_back(folder):
    """Each tag's values by step, through TensorBoard's own reader."""
    events = EventAccumulator(str(folder), tensor_size_guidance={"scalars": 0}).Reload()
    return {
        tag: {event.step: tf.make_ndarray(event.tensor_proto) for event in events.Tensors(tag)}
        for tag in events.Tags()["tensors"]
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tensorboard")
    every = {f"{name}_interval": 10 for name in ("log", "summary", "sample", "histogram")}
    recipe = toy.train(folder, 20, training=every, launch={"profile": (3, 4)})
    return folder, recipe


def test_scalars_match_the_metrics(run):
    tags = read_back(run[0] / "tensorboard" / "train")
    names = (
        "loss",
        "error",
        "learning_rate",
        "gradient_norm",
        "frames_per_second",
        "data_wait_share",
    )
    for name in names:
        logged = {row["step"]: row[name] for row in toy.records(run[0], split="train")}
        assert list(logged) == [10, 20]
        assert (
            tags.get(f"regression/{name}") or tags[f"regression_machine/{name}"]
        ) == pytest.approx(logged)


def test_an_alignment_and_audible_audio_reach_the_dashboard_and_the_folder(run):
    tags = read_back(run[0] / "tensorboard" / "val")
    assert list(tags["regression/loss"]) == [20]
    shown = tf.io.decode_png(tags["sentence1/alignment"][10][2]).numpy()
    written = tf.io.decode_png((run[0] / "samples" / "step-10-align.png").read_bytes()).numpy()
    assert shown.std() > 10
    np.testing.assert_array_equal(shown, written)
    for source in (
        io.BytesIO(tags["sentence1/audio"][10][0]),
        run[0] / "samples/step-10-audio.wav",
    ):
        audio, rate = soundfile.read(source)
        assert (rate, len(audio)) == (8000, 4000)
        assert np.std(audio) == pytest.approx(0.354, abs=0.01)


def test_a_clip_is_shown_with_its_card_and_labelled_as_teacher_forced(run):
    tags = read_back(run[0] / "tensorboard" / "val")
    for name in ("mel", "stop", "teacher_forced"):
        assert list(tags[f"stage_regression_clip1/{name}"]) == [10, 20]
    card = dict(tags["stage_regression_clip1/card"][20])
    assert card == {b"text": b"A clip.", b"speaker": b"toy", b"manner": b"teacher-forced"}


def test_the_settings_are_shown_as_text_and_as_hparams(run):
    text = read_back(run[0] / "tensorboard" / "train")["settings"][0].item()
    assert "\n  learning_rate: 0.02\n" in markdown_to_safe_html(text).partition("<code>")[2]
    events = EventAccumulator(str(run[0] / "tensorboard")).Reload()
    (content,) = events.PluginTagToContent("hparams").values()
    hparams = metadata.parse_session_start_info_plugin_data(content).hparams
    assert hparams["optimizer.learning_rate"].number_value == 0.02
    assert hparams["optimizer.name"].string_value == "adam"


def test_users_text_stays_text(tmp_path):
    texts = [
        "*a* _b_ `c`",
        "<b>R&D</b> &amp;",
        "# 1",
        "1. One",
        "- a",
        "![x](y.png)",
        "a|b\\",
        "> q",
    ]
    board = TensorBoard(tmp_path, toy.Toy(), graph=None)
    for step, text in enumerate(texts):
        board.card("card", step, {"text": text})
        board.audio(f"audio{step}", step, np.zeros(8, np.float32), 8000, text)
    board.close()
    events = EventAccumulator(str(tmp_path / "val")).Reload()
    for step, text in enumerate(texts):
        card = read_back(tmp_path / "val")["card"][step][0, 1]
        for stored in (card, events.SummaryMetadata(f"audio{step}").summary_description):
            shown = markdown_to_safe_html(stored).removeprefix("<p>").removesuffix("</p>")
            assert "<" not in shown and html.unescape(shown) == text


def test_the_graph_is_shown(run):
    (path,) = (run[0] / "tensorboard" / "val").iterdir()
    graphs = [e.graph_def for e in tf.compat.v1.train.summary_iterator(str(path)) if e.graph_def]
    (graph,) = map(tf.compat.v1.GraphDef.FromString, graphs)
    assert "Tanh" in {node.op for node in graph.node}


def test_a_tasks_advice_is_repeated_ever_more_rarely(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(toy.Regression, "advice", lambda _, metrics, step: f"Bad at {step}.")
    toy.train(tmp_path, 450, training={"log_interval": 0})
    assert [row["step"] for row in toy.records(tmp_path, event="advice")] == [100, 200, 400]
    assert "Bad at 200." in caplog.text


def test_histograms_and_a_profile(run):
    tags = read_back(run[0] / "tensorboard" / "train")
    for kind in ("weights", "gradients"):
        assert tags[f"{kind}/acoustic/stack/0/kernel"][20][:, 2].sum() == 4 * 16
    assert list(run[0].glob("tensorboard/plugins/profile/*/*.xplane.pb"))


def test_new_lengths_are_never_traced_anew(run):
    assert run[1].stages[0].task.traces == 2  # Once to train, once to validate.


def test_a_failed_sample_is_logged_and_training_goes_on(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(toy.Toy, "synthesize", lambda *_: 1 / 0)
    toy.train(tmp_path, 4, training={"sample_interval": 3})
    assert "ZeroDivisionError" in caplog.text
    assert (tmp_path / "samples" / "step-4-clip1-align.png").exists()
