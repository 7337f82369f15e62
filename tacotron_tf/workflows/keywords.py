"""The flags of `prepare` and `train`, which are also the keywords of the Python functions."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tacotron_tf.config import flatten, parse_overrides, require
from tacotron_tf.corpus.settings import ROLES, ReadingOptions
from tacotron_tf.errors import SettingsError, suggest
from tacotron_tf.text.frontend.lexicon import read_lexicon
from tacotron_tf.training.launch import Launch

SLACK_VARIABLE = "TACOTRON_TF_SLACK_URL"
_MARGIN = 120


class Flag(NamedTuple):
    kind: Literal["text", "texts", "comma_list", "path", "paths", "integer", "number", "switch"]
    help: str


SETTINGS = {
    "model": Flag("text", "A preset, a YAML file or a .keras file. Absent: tune a ready voice."),
    "language": Flag("text", "The recordings' language, such as en or de."),
    "lexicon": Flag("path", "A file of pronunciations, which the voice keeps."),
    "hparams": Flag("texts", "Settings to change, as a.b=1,c=[2,3]."),
}
READING = {
    "layout": Flag(
        "text",
        "How the corpus is laid out, if it is not recognised: list, csv, nemo, sidecar, folders, "
        "vctk, libritts, librispeech, mailabs, common_voice, blizzard, bznsyp, or audio for "
        "recordings without text.",
    ),
    "columns": Flag("comma_list", f"A list's columns in order, from: {', '.join(ROLES)}."),
    "separator": Flag("text", "What parts a list's columns: one character, or 'tab'."),
    "encoding": Flag("text", "The transcripts' encoding, such as cp1251, if it is not Unicode."),
    "validation": Flag("path", "A file that lists the clips to hold out, by name or as rows."),
    "transcript": Flag("path", "One long recording's text or subtitles, if not beside it."),
    "speaker": Flag("text", "The speaker's name. For `extract`, whom to follow strangers as."),
    "corpus_root": Flag("path", "Where a list's paths start from, if the list lies elsewhere."),
    "pitch_statistics": Flag("path", "NVIDIA's JSON file of the pitch arrays' mean and deviation."),
}
_OFTEN = "a number of steps, '2 epochs', '5 minutes', or 0 for never"
# Each is short for `--hparams training.NAME=VALUE`.
SCHEDULE = {
    "max_steps": Flag("integer", "Stop after this many steps, over all stages."),
    "max_epochs": Flag("number", "Stop after this many passes over the clips."),
    "max_minutes": Flag("number", "Stop after this many minutes of training."),
    "seed": Flag("integer", "Fixes the first weights, the data's order and dropout."),
    "checkpoint_interval": Flag("text", f"How often to save: {_OFTEN}."),
    "validation_interval": Flag("text", f"How often to validate: {_OFTEN}."),
    "sample_interval": Flag("text", f"How often to write audio and plots: {_OFTEN}."),
    "summary_interval": Flag("text", f"How often to write TensorBoard's scalars: {_OFTEN}."),
    "histogram_interval": Flag("text", f"How often to write histograms of weights: {_OFTEN}."),
    "log_interval": Flag("text", f"How often to print progress and write metrics: {_OFTEN}."),
}
# Each is the field of `TrainRequest` that has its name.
SOURCES = {
    "init_from": Flag("text", "Start from the weights of this voice, run or .keras file."),
    "init_include": Flag("texts", "Copy only the weights with names like 'acoustic/encoder'."),
    "init_exclude": Flag("texts", "Copy no weights with names like '*/speaker_table'."),
    "keep_speakers": Flag("switch", "Add the new speaker to the voice's own, who do not change."),
    "vocoder": Flag(
        "text",
        "Take this voice's or run's vocoder in place of the universal one; 'train' to train one, "
        "or 'none' for Griffin-Lim.",
    ),
    "encoder": Flag("text", "A trained speaker encoder, whose embeddings the voice follows."),
    "noise": Flag("path", "A folder of noises to mix into a speaker encoder's clips."),
    "reverberation": Flag("path", "A folder of room responses for a speaker encoder's clips."),
    "unpaired": Flag("path", "Recordings without transcripts, as the style recipe's references."),
    "export_best": Flag("path", "Export each new best voice here, as a numbered SavedModel."),
}
# Each is the field of `Launch` that has its name.
LAUNCH = {
    "run_dir": Flag("path", "The folder for the checkpoints, logs and voice."),
    "devices": Flag("comma_list", "The GPUs to use, such as 0,2, or 'cpu'. Every GPU if absent."),
    "replicas": Flag("integer", "At most this many GPUs, or parts of the CPU, share each step."),
    "restore_step": Flag("integer", "Go back to this checkpoint, once."),
    "restore_path": Flag("text", "Continue this checkpoint or run, at a path or URL, elsewhere."),
    "mirror": Flag("text", "A folder or URL (s3://, gs://, gdrive://) that keeps a copy."),
    "slack_url": Flag("text", f"A Slack webhook to tell of progress. Or set {SLACK_VARIABLE}."),
    "profile": Flag("comma_list", "Trace the steps FIRST,LAST for TensorBoard's profiler."),
    "git": Flag("switch", "Record the commit, and refuse uncommitted changes."),
    "requeue_margin": Flag("number", f"With --requeue, the seconds to spare; {_MARGIN} if absent."),
}
PREPARE = {
    "input": Flag("paths", "A corpus's folder, its list, or one long recording. It may repeat."),
    "output": Flag("path", "The folder for the features."),
    **SETTINGS,
    **READING,
    "workers": Flag("integer", "How many cores to use; all if absent."),
}
TRAIN = {
    "input": Flag("paths", "A corpus, or prepared features. Repeat it to join corpora."),
    **SETTINGS,
    **SCHEDULE,
    "sample_sentence": Flag("texts", "A sentence to speak in the samples. Repeat it for more."),
    "freeze": Flag("texts", "Leave the weights with names like 'acoustic/encoder' as they are."),
    **SOURCES,
    **LAUNCH,
    "requeue": Flag("switch", "In a Slurm job, save and requeue before time is up."),
    **READING,
}


class Keywords(dict[str, Any]):
    """Each flag's value, given as on the command line or in a form that Python makes natural."""

    def __init__(self, values: Mapping[str, Any], flags: Mapping[str, Flag]) -> None:
        super().__init__({name: _value(name, flags[name], values.get(name)) for name in flags})

    @classmethod
    def from_python(cls, values: Mapping[str, Any], flags: Mapping[str, Flag]) -> "Keywords":
        """Refuses a name that is no flag, as the command line would. All commands take `plugin`."""
        flags = {**flags, "plugin": Flag("texts", "")}
        for name in sorted(values.keys() - flags.keys()):
            raise SettingsError(f"Unknown keyword '{name}'. {suggest(name, flags)}")
        return cls(values, flags)

    def of(self, flags: Iterable[str]) -> dict[str, Any]:
        """Those of these flags that have a value."""
        return {name: self[name] for name in flags if self.get(name) not in (None, [])}

    def overrides(self) -> dict[str, Any]:
        """What `hparams` and its shorthands ask for, as dotted keys."""
        overrides: dict[str, Any] = {}
        for each in self["hparams"]:
            overrides |= flatten(each) if isinstance(each, Mapping) else parse_overrides(each)
        for name, value in self.of(SCHEDULE).items():
            is_count = isinstance(value, str) and value.isdecimal()
            overrides[f"training.{name}"] = int(value) if is_count else value
        keys = {"language": "text.language", "sample_sentence": "training.sample_sentences"}
        overrides |= {keys[name]: value for name, value in self.of(keys).items()}
        overrides |= self.of(["freeze"])
        if self["lexicon"]:
            overrides["text.lexicon"] = list(read_lexicon(self["lexicon"]))
        return overrides

    def reading(self) -> ReadingOptions:
        given = self.of(READING)
        if "columns" in given:
            given["columns"] = tuple(given["columns"].split(","))
        if given.get("separator") in ("tab", r"\t"):
            given["separator"] = "\t"
        return ReadingOptions(root=given.pop("corpus_root", None), **given)

    def launch(self) -> Launch:
        if not (self["run_dir"] and self["input"]):
            raise SettingsError("Name the recordings with --input, and a folder with --run_dir.")
        given: dict[str, Any] = {"requeue_margin": _MARGIN, **self.of(LAUNCH)}
        given["slack_url"] = self["slack_url"] or os.environ.get(SLACK_VARIABLE) or None
        given["profile"] = self["profile"] and _step_range(self["profile"])
        if not self["requeue"]:
            del given["requeue_margin"]
        return Launch(**given)


def _value(name: str, flag: Flag, given: Any) -> Any:
    if given is None:
        return [] if flag.kind in ("texts", "paths") else None
    is_one = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    several = [given] if is_one else list(given)
    if flag.kind == "texts":
        return several
    if flag.kind == "comma_list":
        return ",".join(map(str, several)) or None
    if flag.kind in ("path", "paths"):
        require("" not in several, f"{name} is empty. Give it a value, or leave it out.")
        # Prepared features stand for their folder.
        paths = [Path(getattr(each, "path", each)).expanduser() for each in several]
        return paths if flag.kind == "paths" else paths[0]
    return os.fspath(given) if isinstance(given, os.PathLike) else given


def _step_range(text: str) -> tuple[int, int]:
    first, _, last = text.replace(" ", "").partition(",")
    require(
        first.isdecimal() and last.isdecimal() and 0 < int(first) <= int(last),
        f"--profile is '{text}'. Give the first and last step to trace, such as 100,110.",
    )
    return int(first), int(last)
