"""Turn a recording or a spectrogram into sound, with a vocoder alone.

tacotron-tf vocode --vocoder runs/hifigan --input clip.wav --output again.wav
tacotron-tf vocode --vocoder runs/hifigan --input mels --output_dir speech
"""

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.config import require


def define(flags: Flags) -> None:
    flags.text("vocoder", "A run or voice folder, griffin_lim or lpc; if absent, --voice's own.")
    flags.text("voice", "Whose mel settings griffin_lim reads; the bundled voice if absent.")
    flags.path("input", "Audio, or frames as .npy, .pt or .f32; or a folder of such files.")
    flags.path("output", "The audio file to write.")
    flags.path("output_dir", "Write a .wav file for each input, under the same name.")
    flags.integer("seed", "Chooses the noise in the voice.", 0)


def run(values: Values) -> None:
    from tacotron_tf.audio.io.encoding import format_of
    from tacotron_tf.voice.options import Options
    from tacotron_tf.workflows.speak.vocode import Vocoding

    require(values.input, "Say what to vocode, with --input AUDIO_OR_MEL.")
    require(
        bool(values.output) != bool(values.output_dir),
        "Say where the sound goes, with either --output FILE.wav or --output_dir FOLDER.",
    )
    source, output = values.input, values.output or values.output_dir
    require(source.exists(), f"{source} does not exist. Check --input.")
    vocoding = Vocoding(values.voice, values.vocoder, Options(seed=values.seed).seed)
    if values.output_dir:
        require(not output.is_file(), f"{output} is a file. Give --output_dir a folder.")
        vocoding.to_folder(source, output)
    else:
        require(not source.is_dir(), f"{source} is a folder, so it needs --output_dir.")
        is_other = output.exists() and not output.is_file()
        require(not is_other, f"{output} is not a file. Name one in --output.")
        format_of(output)
        vocoding.to_file(source, output)
