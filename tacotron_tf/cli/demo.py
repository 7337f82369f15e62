"""See the whole loop, offline, in about three minutes: a corpus, training, and a new voice.

The bundled voice reads a small synthetic corpus, and is fine-tuned on it into a new voice.
The same command again resumes, and more --minutes train it further.
"""

import math
import sys

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.config import require


def define(flags: Flags) -> None:
    flags.path("output", "The folder to work in.", "runs/demo")
    flags.number("minutes", "How long to train. The other steps add a minute or two.", 2.0)


def run(values: Values) -> None:
    minutes = values.minutes
    require(0 < minutes < math.inf, f"--minutes must be above 0, such as 3, not {minutes:g}.")

    from tacotron_tf.workflows.demo import demo

    if signal := demo(values.output, minutes):
        sys.exit(128 + signal)
