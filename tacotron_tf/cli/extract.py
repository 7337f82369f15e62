"""Run a trained teacher over recordings, and write its durations, spectrograms and attention.

The output is a feature store for `train --input`, and holds KIND/CLIP.npy for each kind asked for.
"""

from pathlib import Path

from absl import flags

from tacotron_tf.cli.prepare import define_reading_flags, reading_options
from tacotron_tf.config import parse_overrides
from tacotron_tf.errors import SettingsError


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("voice", None, "The teacher: a run or a voice folder.", flag_values=values)
    flags.DEFINE_multi_string(
        "input", [], "Prepared features, or a corpus; corpora may be several.", flag_values=values
    )
    flags.DEFINE_string("output", None, "The folder to write to.", flag_values=values)
    flags.DEFINE_list(
        "write",
        [],
        "Any of mel, teacher_mel, attention, durations, frame_pitch, symbol_pitch and third_pitch; "
        "if absent, all that the teacher can give.",
        flag_values=values,
    )
    flags.DEFINE_integer("batch_size", 16, "Clips at a time.", lower_bound=1, flag_values=values)
    flags.DEFINE_multi_string(
        "hparams", [], "How a corpus is prepared, such as corpus.trim=false.", flag_values=values
    )
    define_reading_flags(values)


def run(values: flags.FlagValues) -> None:
    if not (values.voice and values.input and values.output):
        raise SettingsError(
            "Name the teacher with --voice, the recordings with --input and a folder with --output."
        )
    overrides, reading = parse_overrides(",".join(values.hparams)), reading_options(values)

    from tacotron_tf.workflows.extract import ExtractRequest, extract

    output = Path(values.output).expanduser()
    request = ExtractRequest(
        values.voice, values.input, output, values.write, values.batch_size, overrides, reading
    )
    print(extract(request).path)
