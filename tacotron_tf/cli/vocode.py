"""Turn a recording or a spectrogram into sound, with a vocoder alone.

tacotron-tf vocode --vocoder runs/hifigan --input clip.wav --output again.wav
tacotron-tf vocode --vocoder runs/hifigan --input mels --output_dir speech
"""

import functools
from pathlib import Path

from absl import flags

from tacotron_tf.config import require


def define(values: flags.FlagValues) -> None:
    string = functools.partial(flags.DEFINE_string, default=None, flag_values=values)

    string("vocoder", help="A run or voice folder, griffin_lim or lpc; if absent, --voice's own.")
    string("voice", help="Whose mel settings griffin_lim reads; the bundled voice if absent.")
    string("input", help="Audio, or frames as .npy, .pt or .f32; or a folder of such files.")
    string("output", help="The audio file to write.")
    string("output_dir", help="Write a .wav file for each input, under the same name.")
    flags.DEFINE_integer("seed", 0, "Chooses the noise in the voice.", flag_values=values)


def run(values: flags.FlagValues) -> None:
    from tacotron_tf.voice.encoding import format_of
    from tacotron_tf.voice.options import Options
    from tacotron_tf.workflows.vocode import Vocoding

    require(bool(values.input), "Say what to vocode, with --input AUDIO_OR_MEL.")
    require(
        bool(values.output) != bool(values.output_dir),
        "Say where the sound goes, with either --output FILE.wav or --output_dir FOLDER.",
    )
    source, output = (
        Path(p).expanduser() for p in (values.input, values.output or values.output_dir)
    )
    require(source.exists(), f"{source} does not exist. Check --input.")
    vocoding = Vocoding(values.voice, values.vocoder, Options(seed=values.seed).seed)
    if values.output_dir:
        require(not output.is_file(), f"{output} is a file. Give --output_dir a folder.")
        vocoding.to_folder(source, output)
    else:
        require(not source.is_dir(), f"{source} is a folder, so it needs --output_dir.")
        require(
            output.is_file() or not output.exists(),
            f"{output} is not a file. Name one in --output.",
        )
        format_of(output)
        vocoding.to_file(source, output)
