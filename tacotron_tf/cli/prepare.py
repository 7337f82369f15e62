"""Check recordings and their transcripts, and compute the features that training reads.

Running it again redoes only what changed. Open report.html in the output to see what it found.
"""

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.errors import SettingsError
from tacotron_tf.workflows.keywords import PREPARE, Keywords


def define(flags: Flags) -> None:
    flags.add(PREPARE)
    flags.path(
        "draft", "Instead of preparing, write Whisper's transcript to this file, to be corrected."
    )
    flags.text(
        "whisper",
        "The model for --draft: a name on the Hugging Face hub, or a folder.",
        "openai/whisper-small",
    )


def run(values: Values) -> None:
    if values.draft and len(values.input) != 1:
        raise SettingsError("--draft takes one --input: a recording, or a folder of clips.")
    if not (values.input and (values.output or values.draft)):
        raise SettingsError("Name the recordings with --input, and a folder with --output.")
    keywords = Keywords(vars(values), PREPARE)
    options = keywords.reading()

    from tacotron_tf.workflows.data.prepare import draft, prepare
    from tacotron_tf.workflows.hparams import DEFAULT_PRESET, load_hparams

    hparams = load_hparams(values.model or DEFAULT_PRESET, keywords.overrides())
    if values.draft:
        draft(values.input[0], values.draft, values.whisper, hparams.text.base_language)
        print(values.draft)
    else:
        print(prepare(values.input, values.output, hparams, options, values.workers).path)
