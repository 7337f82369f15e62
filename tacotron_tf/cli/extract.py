"""Run a trained teacher over recordings, and write its durations, spectrograms and attention.

The output is a feature store for `train --input`, and holds KIND/CLIP.npy for each kind asked for.
"""

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.config import parse_overrides, require
from tacotron_tf.workflows.keywords import READING, Keywords


def define(flags: Flags) -> None:
    flags.text("voice", "The teacher: a run or a voice folder.")
    flags.paths("input", "Prepared features, or a corpus; corpora may be several.")
    flags.path("output", "The folder to write to.")
    flags.comma_list(
        "write",
        "Any of mel, teacher_mel, attention, durations, frame_pitch, symbol_pitch and third_pitch; "
        "if absent, all that the teacher can give.",
    )
    flags.integer("batch_size", "Clips at a time.", 16)
    flags.texts("hparams", "How a corpus is prepared, such as corpus.trim=false.")
    flags.add(READING)


def run(values: Values) -> None:
    require(
        values.voice and values.input and values.output,
        "Name the teacher with --voice, the recordings with --input and a folder with --output.",
    )
    overrides = parse_overrides(",".join(values.hparams))
    reading = Keywords(vars(values), READING).reading()

    from tacotron_tf.workflows.data.extract import ExtractRequest, extract

    kinds = values.write or ()
    request = ExtractRequest(
        values.voice, values.input, values.output, kinds, values.batch_size, overrides, reading
    )
    print(extract(request).path)
