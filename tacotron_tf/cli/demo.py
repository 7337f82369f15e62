"""See the whole loop, offline, in about five minutes: a corpus, training, and a new voice.

The bundled voice reads a small synthetic corpus, and a new voice is trained on it and speaks.
The same command again resumes, and more --minutes train it further.
"""

import math
import sys
from pathlib import Path

from absl import flags

from tacotron_tf.config import require


def define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("output", "runs/demo", "The folder to work in.", flag_values=values)
    flags.DEFINE_float(
        "minutes",
        3.5,
        "How long to train. The other steps add a minute or two.",
        flag_values=values,
    )


def run(values: flags.FlagValues) -> None:
    require(
        0 < values.minutes < math.inf,
        f"--minutes must be above 0, such as 3, not {values.minutes:g}.",
    )

    from tacotron_tf.workflows.demo import Demo

    demo = Demo(Path(values.output).expanduser())
    if signal := demo.perform(values.minutes):
        sys.exit(128 + signal)
    print(demo.next_steps())
