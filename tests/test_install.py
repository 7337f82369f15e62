"""The installed package, with no checkout in sight."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile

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
