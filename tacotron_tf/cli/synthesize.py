"""Speak text into audio files or a pipe.

tacotron-tf synthesize --text "Hello there." --output hello.wav
tacotron-tf synthesize --voice runs/mine --text_file lines.txt --output_dir speech
echo "Hello there." | tacotron-tf synthesize --output - | aplay
"""

import dataclasses
import sys

from tacotron_tf.cli.flags import STANDARD_STREAM, Flags, Values
from tacotron_tf.cli.text_input import define_text_flags, whole_text
from tacotron_tf.cli.voice_flags import VOICE_HELP, define_voice_changes
from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError, TextError
from tacotron_tf.storage.outputs import check_outputs, holds_text
from tacotron_tf.voice.encoding import MEDIA_TYPES, format_of
from tacotron_tf.voice.feature_files import FEATURE_FORMATS
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.subtitles import FORMATS, subtitle_format


def define(flags: Flags) -> None:
    flags.text("voice", VOICE_HELP)
    define_voice_changes(flags)
    define_text_flags(flags)
    flags.path(
        "output", "The audio file to write, .npy or .f32 for the frames, or - for standard output."
    )
    flags.path("output_dir", "Write a file for each line that is not blank: 0001.wav, ...")
    flags.choice(
        "format", "If absent, --output's ending, or wav.", [*MEDIA_TYPES, *FEATURE_FORMATS]
    )
    flags.path(
        "subtitles",
        "Also write word timings to this .srt, .vtt or .json file. With --output_dir, give just "
        "srt, vtt or json.",
    )
    flags.text("speaker", "Who speaks, in a voice with several speakers; the first if absent.")
    flags.path("reference", "A recording whose speaker or style to follow, if the voice can.")
    flags.comma_list("style_weights", "A number for each style token: 0.5,0,0.5,...")
    flags.number("pace", "A factor on speed, from 0.25 to 4.", 1.0)
    flags.number("pitch_shift", "Semitones, from -24 to 24.", 0.0)
    flags.switch("pitch_flatten", "Speak on one note.")
    flags.switch("pitch_invert", "Fall where the melody would rise.")
    flags.number("pitch_amplify", "A factor on the melody's range, from 0 to 4.", 1.0)
    flags.number("volume", "Decibels, from -40 to 20.", 0.0)
    flags.integer("seed", "Chooses the noise in the voice.", 0)
    flags.switch("ssml", "Read the text as SSML, as is done if it starts with <speak>.", None)
    flags.switch("strict", "Stop at characters that cannot be spoken, in place of a warning.")


def run(values: Values) -> None:
    from tacotron_tf.voice.voice import Voice
    from tacotron_tf.workflows.synthesize import Reading

    # All that can be checked comes before the voice, which takes seconds to load.
    options = _options(values)
    kind = _check_output(values)
    inputs = (values.text_file, values.lexicon, values.reference, values.voice, values.vocoder)
    if not values.output_dir:
        check_outputs({"--output": values.output, "--subtitles": values.subtitles}, inputs)
    text = whole_text(values)
    if isinstance(text, str) and not text.strip():
        raise TextError("The text is empty. Give it by --text, --text_file or standard input.")

    reading = Reading(Voice.load(values.voice, values.vocoder, values.lexicon), options, kind)
    if values.output_dir:
        reading.to_folder(
            text, values.output_dir, values.subtitles and str(values.subtitles), inputs
        )
    elif values.output == STANDARD_STREAM:
        reading.to_pipe(text, sys.stdout.buffer, values.subtitles)
    else:
        reading.to_file(text, values.output, values.subtitles)


def _options(values: Values) -> Options:
    given = {field.name: getattr(values, field.name) for field in dataclasses.fields(Options)}
    if values.style_weights is not None:
        try:
            given["style_weights"] = tuple(map(float, values.style_weights))
        except ValueError:
            raise SettingsError("--style_weights takes numbers with commas: 0.5,0,0.5") from None
    if path := values.reference:
        require(path.is_file(), f"--reference needs an audio file, and there is none at '{path}'.")
    return Options(**given)


def _check_output(values: Values) -> str:
    """Returns the file format."""
    require(
        bool(values.output) != bool(values.output_dir),
        "Say where the speech goes, with either --output FILE.wav or --output_dir FOLDER.",
    )
    if folder := values.output_dir:
        require(not folder.is_file(), f"{folder} is a file. Give --output_dir a folder.")
        require(
            values.subtitles is None or str(values.subtitles) in FORMATS,
            "With --output_dir, --subtitles takes a format: srt, vtt or json.",
        )
        return str(values.format or "wav")
    if values.subtitles:
        subtitle_format(values.subtitles)
    if values.output == STANDARD_STREAM:
        require(not sys.stdout.isatty(), "--output - writes audio: pipe it to a player or file.")
        return str(values.format or "wav")
    path = values.output
    require(not path.is_dir(), f"{path} is a folder. Name a file, or use --output_dir.")
    require(
        not values.format or path.suffix.lower() == f".{values.format}" or not holds_text(path),
        f"{path} holds text, which the audio would replace. Choose another --output.",
    )
    is_device = path.exists() and not path.is_file()
    return values.format or (
        "wav" if is_device and not path.suffix else format_of(path, FEATURE_FORMATS)
    )
