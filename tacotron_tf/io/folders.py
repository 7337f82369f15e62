"""The kinds of folder that this package makes: how each is recognised, and which files are its.

A command replaces or deletes files only in a folder that it recognises, and only those files.
People keep other things in these folders too, such as notes or a clip to listen to.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PRETRAINED = Path(__file__).parents[1] / "pretrained"  # The ready voices.
SPEC_FILE = "voice.json"
GRAPHS_FILE = "graphs.zip"
# The names that are hashes of content, as regular expressions.
CONTENT_KEY = "[0-9a-f]{24}"
WEIGHTS_FILE = r"weights-[0-9a-f]{12}\.npz"
NOTICE_FILE = r"\w+\.LICENSE"

_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class FolderKind:
    """One kind of folder.

    Args:
        name: What messages call it.
        is_at: Whether a path is such a folder, be it finished, interrupted or damaged.
        parts: Regular expressions for what belongs to it, as relative paths with "/".
    """

    name: str
    is_at: Callable[[Path], bool]
    parts: tuple[str, ...]

    def owns(self, relative: str) -> bool:
        # Case is ignored, as the file systems of Windows and macOS ignore it.
        return any(re.fullmatch(part, relative, re.IGNORECASE) for part in self.parts)


def _head(path: Path) -> bytes:
    if not (os.access(path, os.R_OK) and path.is_file()):
        return b""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _is_voice(folder: Path) -> bool:
    if b'"tacotron_tf voice"' in _head(folder / "voice.json"):
        return True
    # Its voice.json may be damaged.
    return any(re.fullmatch(WEIGHTS_FILE, path.name) for path in folder.glob("weights-*.npz"))


def _is_run(folder: Path) -> bool:
    has_log = (folder / "train.log").is_file() or (folder / "metrics.jsonl").is_file()
    has_settings = (folder / "hparams.yaml").is_file()
    return (has_log and has_settings) or any(folder.glob("checkpoints/ckpt-*.json"))


def _is_feature_store(folder: Path) -> bool:
    if b'"format":"tacotron_tf features"' in _head(folder / "features.jsonl"):
        return True
    journal = _head(folder / "journal.jsonl")
    if re.search(rf'^\["{CONTENT_KEY}", '.encode(), journal, re.MULTILINE):
        return True
    # A journal starts as one blank line, and is empty once no clip was usable.
    if journal.strip() or not (folder / "journal.jsonl").is_file():
        return False
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return all(FEATURE_STORE.owns(path.as_posix()) for path in visible)


VOICE = FolderKind(
    "voice",
    _is_voice,
    (r"voice\.json", WEIGHTS_FILE, r"fine_tune\.yaml", r"graphs\.zip", NOTICE_FILE),
)
ONNX_EXPORT = FolderKind(
    "ONNX export",
    lambda folder: (folder / "model.onnx").is_file() and (folder / "graphs.zip").is_file(),
    (r"model\.onnx(\.json)?|tokens\.txt|lexicon\.txt|hyphens\.fst|cmudict\.LICENSE",),
)
RUN = FolderKind(
    "run",
    _is_run,
    (
        r"hparams\.yaml|metrics\.jsonl|train\.log|\.lock",
        r"checkpoints(/ckpt-.*|/checkpoint)?",
        r"tensorboard/(.*/)?events\.out\..*",
        "voice",
    ),
)
FEATURE_STORE = FolderKind(
    "feature store",
    _is_feature_store,
    (
        r"features\.jsonl|journal\.jsonl|report\.json|report\.html|extracted\.json|\.lock",
        rf"streams(/\w+/\w\w/{CONTENT_KEY}\.npy)?",
        rf"pinned/{CONTENT_KEY}(/features\.jsonl)?",
        rf"cuts/{CONTENT_KEY}(/.*)?",
        # What `extract` adds.
        r"prepared/.+|(mel|teacher_mel|attention|durations|\w+_pitch)/[^/]+\.npy",
    ),
)
SAVED_MODEL = FolderKind(
    "SavedModel",
    lambda folder: (folder / "saved_model.pb").is_file(),
    (r"saved_model\.pb|fingerprint\.pb", r"variables/variables\..*", r"assets(\.extra)?/.*"),
)

KINDS = (VOICE, ONNX_EXPORT, RUN, FEATURE_STORE, SAVED_MODEL)
