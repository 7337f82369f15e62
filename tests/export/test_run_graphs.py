"""A run's voice gets ONNX graphs once, and then speaks without TensorFlow."""

import shutil
import subprocess
import sys
from unittest import mock

import pytest

from tacotron_tf.formats.voice_folder import write_voice
from tacotron_tf.training.callbacks.callback import Event
from tacotron_tf.voice.assembly import only
from tacotron_tf.workflows.ship.export import lacks_graphs
from tacotron_tf.workflows.train import export_best
from tests.voices import folder_of, stored_voice, voice_folder


@pytest.fixture(autouse=True)
def runs_with_graphs(monkeypatch):
    monkeypatch.setattr(export_best, "lacks_graphs", lacks_graphs)


def tell(callback, *names):
    for name in names:
        callback.on_event(Event(name, 1, "", {"best": False}))


def test_they_are_made_once_after_a_checkpoint_that_has_a_vocoder(tmp_path, monkeypatch):
    monkeypatch.setattr(export_best, "_start_export", start := mock.Mock())
    start.return_value.returncode = None
    callback = export_best.AddGraphs(tmp_path)
    write_voice(tmp_path / "voice", *only(stored_voice(), "acoustic"))
    tell(callback, "start", "checkpoint")
    write_voice(tmp_path / "voice", *stored_voice())
    tell(callback, "start", "stage")
    assert start.call_count == 0
    tell(callback, "checkpoint", "checkpoint", "stop")
    callback.close()
    assert (start.call_count, start.return_value.terminate.call_count) == (1, 1)


def test_only_a_voice_that_could_use_them_lacks_them():
    assert lacks_graphs(voice_folder())
    assert not any(map(lacks_graphs, ("en-fast", folder_of("lpc"), folder_of("encoder"))))


@pytest.mark.slow
def test_a_finished_run_speaks_without_tensorflow_whatever_weights_came_later(tmp_path):
    shutil.copytree(voice_folder(), tmp_path / "voice")
    tell(export_best.AddGraphs(tmp_path), "checkpoint", "end")
    spec, weights = stored_voice()
    write_voice(tmp_path / "voice", spec, {name: 0.9 * each for name, each in weights.items()})
    script = (
        "import sys; sys.modules['tensorflow'] = None;"
        "from tacotron_tf import Voice; Voice.load(sys.argv[1]).synthesize('Hello.')"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
