"""The voices that ship with the package."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from tacotron_tf import Voice, tensorflow_setup
from tacotron_tf.cli.main import main
from tacotron_tf.formats import voice_folder as storage
from tacotron_tf.formats.graphs import read_graphs
from tacotron_tf.workflows.ship.export import export
from tests.voices import folder_of, voice_folder

NAMES = list(storage.ready_voices())
TEXT = "Anna, Maria, Berlin? Hotel Amsterdam, Chicago, Paris, Zimbabwe."  # For any Latin script.


def test_the_command_lists_voices_and_their_names_load(tmp_path, monkeypatch, capsys):
    shutil.copytree(voice_folder(), tmp_path / "shipped" / "en-tiny")
    shutil.copytree(folder_of("encoder"), tmp_path / "shipped" / "encoder")
    monkeypatch.setattr(storage, "PRETRAINED", tmp_path / "shipped")
    monkeypatch.chdir(tmp_path)
    main(["voices"])
    listed = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    details = listed[0].pop("speaker_details")
    assert listed == [
        {
            "name": "en-tiny",
            "language": "en",
            "speakers": ["ann", "bob"],
            "credit": "Random weights.",
        }
    ]
    pitch = round(storage.read_voice("en-tiny").spec.speakers[1].pitch_mean)
    assert details["bob"] == {"sex": None, "pitch_hz": pitch, "synthetic": None, "mos": None}
    assert storage.find_voice("en-tiny") == tmp_path / "shipped" / "en-tiny"

    shutil.copytree(voice_folder(), "en-tiny")
    assert storage.find_voice("en-tiny").resolve() == tmp_path / "en-tiny"


def test_together_they_stay_small():
    assert sum(path.stat().st_size for path in storage.PRETRAINED.rglob("*")) < 36e6


@pytest.mark.parametrize("name", NAMES)
def test_each_speaks_quietly_without_heavy_imports(name, tmp_path):
    script = (
        "import sys; from tacotron_tf.cli.main import main; main(sys.argv[1:]);"
        "print(*{'tensorflow', 'keras', 'scipy', 'onnx', 'fastapi', 'yaml'} & set(sys.modules))"
    )
    flags = [f"--voice={name}", f"--text={TEXT}", f"--output={tmp_path / 'a.wav'}"]
    done = subprocess.run(
        [sys.executable, "-c", script, "synthesize", *flags], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
    assert "onnxruntime" not in done.stderr.lower()


def test_a_process_that_is_held_to_one_core_runs_one_thread_in_an_operation():
    script = (
        "import os; os.cpu_count = lambda: 64; os.sched_getaffinity = lambda _: {5};"
        "from tacotron_tf.voice.runtimes import onnx_runtime; print(onnx_runtime._THREADS)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "{'predict': 1}\n"


def test_onnx_runtimes_telemetry_is_off_before_it_loads(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = (
        "import os, sys, tacotron_tf;"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1 False\n"


def test_onnx_runtimes_telemetry_is_turned_off_if_it_loaded_first(monkeypatch):
    """A stand-in, since the real one would have begun to report."""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    script = (
        "import sys, types; off = lambda: print('off');"
        "sys.modules['onnxruntime'] = types.SimpleNamespace(disable_telemetry_events=off);"
        "import tacotron_tf"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "off\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_its_graphs_compute_what_its_networks_do(name, tmp_path):
    """If this fails after a change to a model, make the graphs again: see docs/export.md."""
    copy = export(name, tmp_path, "voice")
    assert read_graphs(copy) is None
    shipped, in_tensorflow = Voice.load(name), Voice.load(copy)
    controls = {"pace": 1.3, "pitch_shift": -2, "pitch_amplify": 1.5, "volume": -3, "seed": 7}
    for options in ({}, controls | {"speaker": shipped.speakers[-1]}):
        ours, expected = (voice.synthesize(TEXT, **options) for voice in (shipped, in_tensorflow))
        assert ours.symbols == expected.symbols
        np.testing.assert_allclose(ours.mel, expected.mel, atol=1e-3)
        np.testing.assert_allclose(ours.audio, expected.audio, atol=2e-3)


@pytest.mark.parametrize(("loaded", "expected"), [(False, "0"), (True, None)])
def test_onednn_is_turned_off_only_for_a_process_that_starts_with_synthesis(
    monkeypatch, loaded, expected
):
    """It keeps buffers for every sentence length, and training is quicker with it."""
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(tensorflow_setup, "_load", lambda: None)
    if not loaded:
        monkeypatch.delitem(sys.modules, "tensorflow")
    tensorflow_setup.load_tensorflow()
    assert os.environ == {}
    tensorflow_setup.load_tensorflow(for_synthesis=True)
    assert os.environ.get("TF_ENABLE_ONEDNN_OPTS") == expected
