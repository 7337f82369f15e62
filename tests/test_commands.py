import subprocess
import sys
from pathlib import Path

import pytest

from tacotron_tf.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trian"], "Did you mean 'train'?"),
        (["text", "--txet", "a"], "Unknown command line flag 'txet'"),
        (["text", "--text", "two", "words"], "'words' belongs to no flag"),
        (["train", "--input", "nowhere", "--run_dir", "run"], "nowhere"),
        (["train", "--input", ".", "--run_dir", "run", "--hparams", "dta.x=1"], "mean 'data'?"),
        (["train", "--input", ".", "--run_dir="], "--run_dir is empty"),
        (["synthesize", "--text", " ", "--output", "a.wav"], "text"),
        (["synthesize", "--voice", ".", "--text", "Hi.", "--output", "a.wav"], "no voice"),
    ],
)
def test_a_mistake_gets_a_short_error(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert message in stop.value.code
    assert len(stop.value.code.splitlines()) <= 2
    assert not (tmp_path / "a.wav").exists()


def test_help_needs_no_tensorflow():
    program = (
        "import sys; from tacotron_tf.cli.main import COMMANDS, main; main([]); "
        "[main([name, '--help']) for name in COMMANDS]; sys.exit('tensorflow' in sys.modules)"
    )
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert all(f"Usage: tacotron-tf {name} " in result.stdout for name in COMMANDS)
