"""The examples, run as a user would: against the built wheel, from outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import soundfile
from nbclient import NotebookClient

from tests.corpora import write_corpus
from tests.training import toy

ROOT = Path(__file__).parents[1]

pytestmark = pytest.mark.slow

# One step ends a run in its first stage. Other examples polish, show samples and make ONNX graphs.
BRIEFLY = """
import functools
from tacotron_tf.workflows.train import export_best
STEPS, export_best.lacks_graphs = 1, lambda _: False
tacotron_tf.train = functools.partial(tacotron_tf.train, sample_interval=0)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Where the wheel is installed."""
    source, site = (tmp_path_factory.mktemp(name) for name in ("source", "site"))
    for name in ("tacotron_tf", "hparams"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source]
    subprocess.run(install, check=True, capture_output=True)
    assert (site / "tacotron_tf" / "py.typed").is_file()
    return site


@pytest.fixture
def run(site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("PATH", str(site / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "recordings", clips=6)
    for example in (ROOT / "examples").glob("custom_*"):
        shutil.copy(example, tmp_path)

    def run(command, succeeds=True):
        done = subprocess.run(command.split(), capture_output=True, text=True)
        assert (done.returncode == 0) == succeeds, done.stderr
        return done.stdout + done.stderr

    return run


def test_a_model_of_ones_own_trains_resumes_speaks_and_exports(run, site):
    train = "tacotron-tf train --input recordings --run_dir run --plugin custom_model"
    run(f"{train} --model custom_model.yaml --max_steps 60")
    assert "Resuming from step 60" in run(f"{train} --max_steps 62")

    speak = "tacotron-tf synthesize --text Hello. --output"
    run(f"{speak} graphs.wav --voice run")
    Path("run/voice/graphs.zip").unlink()
    assert "--plugin" in run(f"{speak} none.wav --voice run", succeeds=False)
    run(f"{speak} keras.wav --voice run --plugin custom_model.py")
    expected = soundfile.read("keras.wav")[0]
    assert expected.std() > 1e-4

    # From here on an entry point stands in for the flag.
    shutil.copy("custom_model.py", site)
    (info := site / "mini_speech-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mini_speech\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tacotron_tf.plugins]\nmini_speech = custom_model\n")
    for kind in ("savedmodel", "litert", "onnx"):
        run(f"tacotron-tf export --voice run --format {kind} --output {kind}")
    shutil.rmtree(info)

    assert Path("savedmodel/1/saved_model.pb").is_file()
    for kind in ("litert", "onnx"):  # These need no plugin.
        run(f"{speak} {kind}.wav --voice {kind}")
        assert soundfile.read(f"{kind}.wav")[0].std() == pytest.approx(expected.std(), rel=0.1)


def test_a_loss_of_ones_own_reaches_a_callback(run):
    assert "delta loss" in run(f"{sys.executable} custom_loss.py recordings run 3")
    assert soundfile.read("run/sample.wav")[0].std() > 1e-3


def test_a_loop_of_ones_own_resumes_as_if_it_had_never_stopped(run):
    def last_loss(folder, steps):
        return re.findall(
            r"step \d+: loss .*",
            run(f"{sys.executable} custom_loop.py recordings {folder} {steps}"),
        )

    last_loss("stopped", 2)
    assert last_loss("stopped", 4) == last_loss("straight", 4) != []
    assert soundfile.read("stopped/sample.wav")[0].std() > 1e-3


@pytest.mark.usefixtures("run")
def test_the_notebook_ends_with_speech_to_play():
    notebook = nbformat.read(ROOT / "examples" / "from_recordings_to_speech.ipynb", as_version=4)
    notebook.cells[1].source += BRIEFLY
    NotebookClient(notebook).execute()
    outputs = [out for cell in notebook.cells for out in cell.get("outputs", ())]
    assert sum("<audio" in out.get("data", {}).get("text/html", "") for out in outputs) == 2


def test_a_vocoder_of_ones_own_trains_against_its_own_discriminator_and_speaks(run):
    train = "tacotron-tf train --input recordings --run_dir run --plugin custom_vocoder"
    run(f"{train} --model custom_vocoder.yaml --max_steps 30 --hparams training.log_interval=10")
    first, *_, last = toy.records(Path("run"), split="train")
    assert last["mel"] < 0.9 * first["mel"]
    assert last["discriminators/loss"] < first["discriminators/loss"]
    run("tacotron-tf synthesize --plugin custom_vocoder --vocoder run --text Hi. --output a.wav")
    assert soundfile.read("a.wav")[0].std() > 1e-4
