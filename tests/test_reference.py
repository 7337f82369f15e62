"""docs/reference.md is generated. After changing the code, run scripts/write_reference.py."""

import re
import runpy
from pathlib import Path

from tacotron_tf.config import flatten, to_dict
from tacotron_tf.presets import presets
from tacotron_tf.workflows.hparams import load_hparams

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")


def test_the_page_is_current():
    assert runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))["page"]() == PAGE


def test_it_lists_every_key_of_every_preset():
    listed = set(re.findall(r"^(?:\| |### )`([\w.]+)", PAGE, re.M))
    keys = {key for name in presets() for key in flatten(to_dict(load_hparams(name)))}
    keys -= {"acoustic", "vocoder", "encoder"}  # Sections that a preset leaves empty.
    keys = {re.sub(r"^stages\.\w+\.", "stages.NAME.", key) for key in keys}
    assert {re.sub(r"^stages\.NAME\.(?=optimizer|data)", "", key) for key in keys} <= listed
