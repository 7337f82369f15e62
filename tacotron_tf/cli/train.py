"""Train a voice on recordings, or on features that `prepare` made.

The same command again resumes the run, and a larger budget continues it. Budgets are totals over
all restarts, and count training time only. The run folder speaks from its first checkpoint.
The flags and --hparams names of keithito's and NVIDIA FastPitch's train.py work too.
"""

import sys

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.compat.flags import rewriting
from tacotron_tf.workflows.keywords import TRAIN, Keywords

rewrite = rewriting.rewrite  # Called on the arguments before they are parsed.


def define(flags: Flags) -> None:
    flags.add(TRAIN)


def run(values: Values) -> None:
    keywords = Keywords(vars(values), TRAIN)
    launch = keywords.launch()

    from tacotron_tf.workflows.train.settings import TrainRequest
    from tacotron_tf.workflows.train.start import train

    if signal := train(TrainRequest.from_keywords(keywords), launch).signal:
        sys.exit(128 + signal)
