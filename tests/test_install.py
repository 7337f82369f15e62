"""The installed package, with no checkout in sight."""

import io
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest
import soundfile

from tests import servers
from tests.corpora import write_corpus
from tests.networks import SHRUNK

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="needs git")
def test_installed_from_a_git_url_it_trains_and_speaks(tmp_path):
    """On the way, pip builds the wheel from what is committed."""
    site = tmp_path / "site"

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--target",
        site,
        f"git+{ROOT.as_uri()}",
    )
    where = run(sys.executable, "-c", "import tacotron_tf; print(tacotron_tf.__file__)")
    assert Path(where.strip()).is_relative_to(site)

    command = shutil.which("tacotron-tf", path=site / "bin")
    hparams = ",".join(f"{name}={value}" for name, value in SHRUNK.items())
    corpus = write_corpus(tmp_path / "corpus", clips=5)
    run(
        command, "train", "--input", corpus, "--run_dir=run", "--max_steps=10", "--hparams", hparams
    )
    for name, voice in {"trained.wav": ["--voice=run"], "bundled.wav": []}.items():
        run(command, "synthesize", *voice, "--text", "Hello, zorblat.", "--output", name)
        assert soundfile.read(tmp_path / name)[0].std() > 1e-4


def copy_of_the_checkout(clone):
    for name in ("tacotron_tf", "hparams", "small"):
        leftovers = shutil.ignore_patterns("__pycache__", "build", "dist", "*.egg-info")
        shutil.copytree(ROOT / name, clone / name, ignore=leftovers)
    shutil.copy(ROOT / "pyproject.toml", clone)
    return clone


@pytest.mark.slow
def test_the_small_wheel_builds_from_its_source_archive_with_our_licence(tmp_path):
    command = [sys.executable, "-m", "build", "small"]
    subprocess.run(command, cwd=copy_of_the_checkout(tmp_path), check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("small/dist/*.whl"))) as wheel:
        (licence,) = (name for name in wheel.namelist() if name.endswith("licenses/LICENSE"))
        assert wheel.read(licence) == (ROOT / "LICENSE").read_bytes()
        needed = {"pretrained/bundled/graphs.zip", "hparams/fastpitch.yaml", "cli/main.py"}
        assert {f"tacotron_tf/{name}" for name in needed} <= set(wheel.namelist())


@pytest.mark.slow
def test_the_small_install_speaks_and_serves(tmp_path, monkeypatch):
    """The manual's command, in a copy of the checkout."""
    clone, environment = copy_of_the_checkout(tmp_path / "clone"), tmp_path / "speak"
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", clone / "small"], check=True)
    shutil.rmtree(clone)
    program = shutil.which("tacotron-tf", path=environment / "bin")

    def run(*arguments):
        return subprocess.run([program, *arguments], capture_output=True, text=True)

    Path("notes.md").write_text("# Hello\n\nA *zorblat* costs $5.")
    done = run("synthesize", "--text_file=notes.md", "--output=a.mp3")
    assert done.returncode == 0, done.stderr
    assert soundfile.read("a.mp3")[0].std() > 0.01
    assert "five dollars" in run("text", "--text", "$5").stdout
    assert "voices" in run("--help").stdout
    (line,) = run("train").stderr.splitlines()
    assert line.endswith("pip install .")
    assert "pip install './small[aac]'" in run("synthesize", "--text=a", "--output=a.aac").stderr
    done = run("synthesize", "--text=a", "--output=a.wav", "--vocoder=griffin_lim")
    assert "This --vocoder needs the full install" in done.stderr

    ports = ("--port=0", "--wyoming_port=0")
    with servers.command("serve", *ports, program=[program]) as (_, address, _):
        reply = httpx.post(f"{address}/synthesize", json={"text": "Hello."}, trust_env=False)
    assert soundfile.read(io.BytesIO(reply.raise_for_status().content))[0].std() > 0.01
    # With the bytecode that all this has left.
    assert sum(path.lstat().st_size for path in environment.rglob("*")) < 220e6
