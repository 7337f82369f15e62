"""Record your voice in the browser, a sentence at a time, and fine-tune on it.

Each take is saved at once, as a corpus that `prepare` and `train` read. The same command again
goes on where you stopped. Record only a voice that you have the right to use.
"""

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.config import require


def define(flags: Flags) -> None:
    flags.path("output", "The folder for the takes. Its name becomes the speaker's.")
    flags.integer("port", "0 picks a free one.", 9001)
    flags.path("sentences", "A file of your own sentences, one on each line.")
    flags.switch("keep_order", "Read them in the file's order, not that which covers most sounds.")
    flags.text("language", "The sentences' language, such as en or de.", "en")
    flags.text(
        "init_from", "The voice or run to fine-tune. By default a ready one of the language."
    )
    flags.number("max_minutes", "The training time that the page offers.", 10)
    flags.switch("browser", "Open the page. It does by default, when run in a terminal.", None)


def run(values: Values) -> None:
    require(values.output, "Name a folder for the takes with --output.")

    from tacotron_tf.workflows.record import RecordRequest, record

    record(RecordRequest(**vars(values)))
