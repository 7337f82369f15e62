"""Check recordings and their transcripts, and compute the features that training reads.

Running it again redoes only what changed. Open report.html in the output to see what it found.
"""

from pathlib import Path

from absl import flags

from tacotron_tf.cli.common import define_settings_flags, settings_overrides
from tacotron_tf.corpus.layouts.options import ROLES, ReadingOptions
from tacotron_tf.errors import SettingsError

_READING_FLAGS = {
    "layout": "How the corpus is laid out, if it is not recognised: list, csv, nemo, sidecar, "
    "folders, vctk, libritts, librispeech, mailabs, common_voice, blizzard, bznsyp, or audio for "
    "recordings without text.",
    "columns": f"A list's columns, such as audio,speaker,text. From: {', '.join(ROLES)}.",
    "separator": "What parts a list's columns: one character, or 'tab'.",
    "encoding": "The transcripts' encoding, such as cp1251, if it is not Unicode.",
    "validation": "A file that lists the clips to hold out, by name or as whole rows.",
    "transcript": "The text of one long recording, if it does not lie beside it as NAME.txt.",
    "corpus_root": "The folder that a list's paths start from, if the list lies elsewhere.",
    "pitch_statistics": "NVIDIA's JSON file of the mean and deviation of a list's pitch arrays.",
}


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_multi_string(
        "input",
        [],
        "A corpus's folder, its list, or one long recording. Repeat it to join several.",
        flag_values=values,
    )
    flags.DEFINE_string("output", None, "The folder for the features.", flag_values=values)
    define_settings_flags(values)
    define_reading_flags(values)
    flags.DEFINE_string(
        "draft",
        None,
        "Instead of preparing, write Whisper's transcript to this file, to be corrected.",
        flag_values=values,
    )
    flags.DEFINE_string(
        "whisper",
        "openai/whisper-small",
        "The model for --draft: a name on the Hugging Face hub, or a folder.",
        flag_values=values,
    )
    flags.DEFINE_integer(
        "workers", None, "How many cores to use; all if absent.", lower_bound=1, flag_values=values
    )


def define_reading_flags(values: flags.FlagValues) -> None:
    for name, description in _READING_FLAGS.items():
        flags.DEFINE_string(name, None, description, flag_values=values)


def reading_options(values: flags.FlagValues) -> ReadingOptions:
    return ReadingOptions(
        layout=values.layout or "auto",
        columns=tuple(role.strip() for role in values.columns.split(",")) if values.columns else (),
        separator="\t" if values.separator in ("tab", r"\t") else values.separator,
        encoding=values.encoding,
        validation=_path(values.validation),
        transcript=_path(values.transcript),
        root=_path(values.corpus_root),
        pitch_statistics=_path(values.pitch_statistics),
    )


def _path(name: str | None) -> Path | None:
    return Path(name).expanduser() if name else None


def run(values: flags.FlagValues) -> None:
    if values.draft and len(values.input) != 1:
        raise SettingsError("--draft takes one --input: a recording, or a folder of clips.")
    if not (values.input and (values.output or values.draft)):
        raise SettingsError("Name the recordings with --input, and a folder with --output.")
    options = reading_options(values)

    from tacotron_tf.workflows.hparams import DEFAULT_PRESET, load_hparams
    from tacotron_tf.workflows.prepare import draft, prepare

    hparams = load_hparams(values.model or DEFAULT_PRESET, settings_overrides(values))
    if values.draft:
        draft(Path(values.input[0]), Path(values.draft), values.whisper, hparams.text.base_language)
        print(values.draft)
    else:
        print(prepare(values.input, values.output, hparams, options, values.workers).path)
