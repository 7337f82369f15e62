"""Write a voice in a form that can be shipped.

voice       a folder for this toolkit, without the run's checkpoints; or one .zip file
onnx        that folder, with a model for sherpa-onnx and Piper; it speaks without TensorFlow
litert      one .tflite file, which speaks without TensorFlow
savedmodel  text to sound for TensorFlow Serving, as the next numbered folder in --output
"""

from tacotron_tf.cli.flags import Flags, Values, define_voice_changes
from tacotron_tf.config import require
from tacotron_tf.workflows.ship.export import FORMATS, export


def define(flags: Flags) -> None:
    flags.text("voice", "A run, a voice folder or a ready voice; the bundled voice if absent.")
    define_voice_changes(flags)
    flags.path("output", "The folder or file to write.")
    flags.choice("format", "What to write.", FORMATS, "voice")
    flags.text("credit", "Whose recordings these were, and on what terms. Earlier credits stay.")
    flags.comma_list("speakers", "Keep these; the first is the default, and * is all the others.")
    flags.switch("float16", "Halve a voice folder's size by rounding its weights.")
    flags.integer("bits", "Shrink it further, by quantising its large weights to 4 to 8 bits.")
    flags.switch("graphs", "Add ONNX graphs to a voice folder, so that it needs no TensorFlow.")
    flags.switch("overwrite", "Replace a voice that is already there.")


def run(values: Values) -> None:
    require(values.output, "Say where the export goes, with --output PATH.")
    print(export(**vars(values)))
