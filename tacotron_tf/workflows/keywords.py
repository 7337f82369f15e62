"""Reads the flags of `prepare` and `train`, which are also the keywords of the Python functions."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tacotron_tf.config import flatten, parse_overrides, require
from tacotron_tf.corpus.readers.options import ReadingOptions
from tacotron_tf.errors import SettingsError, suggest
from tacotron_tf.text.frontend.lexicon import read_lexicon
from tacotron_tf.training.launch import Launch

SLACK_VARIABLE = "TACOTRON_TF_SLACK_URL"
REQUEUE_MARGIN = 120  # Seconds.
_INTERVALS = ("checkpoint", "validation", "sample", "summary", "histogram", "log")


class Keywords:
    """Values as the command line gives them, or in the forms that Python makes natural."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values, self._known = values, set[str]()

    def get(self, name: str, default: Any = None) -> Any:
        self._known.add(name)
        value = self._values.get(name)
        return default if value is None else value

    def text(self, name: str) -> str | None:
        return None if (value := self.get(name)) is None else str(value)

    def path(self, name: str) -> Path | None:
        require(self.get(name) != "", f"{name} is empty. Give it a value, or leave it out.")
        return None if (value := self.get(name)) is None else Path(value).expanduser()

    def several(self, name: str) -> list[Any]:
        """A flag that may repeat takes one value, or a list."""
        value = self.get(name, [])
        is_one = isinstance(value, str | Mapping) or not isinstance(value, Iterable)
        return [value] if is_one else list(value)

    def joined(self, name: str) -> str | None:
        """A flag with commas takes its text, or a list."""
        return ",".join(map(str, self.several(name))) or None

    def inputs(self) -> list[Path]:
        """Prepared features stand for their folder."""
        paths = (getattr(each, "path", each) for each in self.several("input"))
        return [Path(path).expanduser() for path in paths]

    def refuse_unknown(self) -> None:
        """Call it once every keyword has been read."""
        for name in sorted(self._values.keys() - self._known):
            raise SettingsError(f"Unknown keyword '{name}'. {suggest(name, self._known)}")

    def overrides(self) -> dict[str, Any]:
        """What `hparams`, `language` and `lexicon` ask for, as dotted keys."""
        overrides: dict[str, Any] = {}
        for each in self.several("hparams"):
            overrides |= flatten(each) if isinstance(each, Mapping) else parse_overrides(each)
        if language := self.get("language"):
            overrides["text.language"] = language
        if lexicon := self.path("lexicon"):
            overrides["text.lexicon"] = list(read_lexicon(lexicon))
        return overrides

    def training_overrides(self) -> dict[str, Any]:
        """Those of `train`, whose budgets and intervals are short for `training.NAME`."""
        names = ("max_steps", "max_epochs", "max_minutes", "seed")
        given = {name: self.get(name) for name in (*names, *(f"{n}_interval" for n in _INTERVALS))}
        given["sample_sentences"] = self.several("sample_sentence") or None
        return self.overrides() | {
            f"training.{name}": int(v) if isinstance(v, str) and v.isdecimal() else v
            for name, v in given.items()
            if v is not None
        }

    def reading(self) -> ReadingOptions:
        columns, separator = self.joined("columns"), self.get("separator")
        return ReadingOptions(
            layout=self.get("layout") or "auto",
            columns=tuple(columns.split(",")) if columns else (),
            separator="\t" if separator in ("tab", r"\t") else separator,
            encoding=self.get("encoding"),
            validation=self.path("validation"),
            transcript=self.path("transcript"),
            root=self.path("corpus_root"),
            pitch_statistics=self.path("pitch_statistics"),
        )

    def launch(self) -> Launch:
        run_dir = self.path("run_dir")
        if run_dir is None or not self.inputs():
            raise SettingsError("Name the recordings with --input, and a folder with --run_dir.")
        margin, profile = self.get("requeue_margin", REQUEUE_MARGIN), self.joined("profile")
        return Launch(
            run_dir,
            devices=self.joined("devices"),
            replicas=self.get("replicas"),
            restore_step=self.get("restore_step"),
            restore_path=self.text("restore_path"),
            mirror=self.text("mirror"),
            slack_url=self.get("slack_url") or os.environ.get(SLACK_VARIABLE) or None,
            git=self.get("git", False),
            requeue_margin=margin if self.get("requeue") else None,
            profile=_step_range(profile) if profile else None,
        )


def _step_range(text: str) -> tuple[int, int]:
    first, _, last = text.replace(" ", "").partition(",")
    require(
        first.isdecimal() and last.isdecimal() and 0 < int(first) <= int(last),
        f"--profile is '{text}'. Give the first and last step to trace, such as 100,110.",
    )
    return int(first), int(last)
