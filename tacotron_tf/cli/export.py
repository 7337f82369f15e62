"""Write a voice in a form that can be shipped.

voice       a folder for this toolkit, without the run's checkpoints
litert      one .tflite file, which speaks without TensorFlow
savedmodel  text to sound for TensorFlow Serving, as the next numbered folder in --output
"""

from pathlib import Path

from absl import flags

from tacotron_tf.cli.voice_flags import define_voice_changes
from tacotron_tf.config import require
from tacotron_tf.workflows.export import FORMATS, export


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "voice", None, "A run or voice folder; the bundled voice if absent.", flag_values=values
    )
    define_voice_changes(values)
    flags.DEFINE_string("output", None, "The folder or file to write.", flag_values=values)
    flags.DEFINE_enum("format", "voice", FORMATS, "What to write.", values)
    flags.DEFINE_string(
        "credit", None, "Whose recordings these were, and on what terms.", flag_values=values
    )
    flags.DEFINE_bool(
        "float16", False, "Halve a voice folder's size by rounding its weights.", values
    )
    flags.DEFINE_bool("overwrite", False, "Replace a voice that is already there.", values)


def run(values: flags.FlagValues) -> None:
    require(bool(values.output), "Say where the export goes, with --output PATH.")
    written = export(
        values.voice,
        Path(values.output).expanduser(),
        values.format,
        vocoder=values.vocoder,
        lexicon=values.lexicon,
        credit=values.credit,
        float16=values.float16,
        overwrite=values.overwrite,
    )
    print(written)
