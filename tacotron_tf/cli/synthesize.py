"""Speak text into audio files or a pipe.

tacotron-tf synthesize --text "Hello there." --output hello.wav
tacotron-tf synthesize --voice runs/mine --text_file lines.txt --output_dir speech
echo "Hello there." | tacotron-tf synthesize --output - | aplay
"""

import dataclasses
import functools
import sys
from pathlib import Path

from absl import flags

from tacotron_tf.cli.text_input import define_text_flags, read_text
from tacotron_tf.cli.voice_flags import VOICE_HELP, define_voice_changes
from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError, TextError
from tacotron_tf.voice.encoding import MEDIA_TYPES, format_of
from tacotron_tf.voice.feature_files import FEATURE_FORMATS
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.subtitles import FORMATS, subtitle_format


def define(values: flags.FlagValues) -> None:
    string = functools.partial(flags.DEFINE_string, default=None, flag_values=values)
    number = functools.partial(flags.DEFINE_float, flag_values=values)
    switch = functools.partial(flags.DEFINE_bool, default=False, flag_values=values)

    string("voice", help=VOICE_HELP)
    define_voice_changes(values)
    define_text_flags(values)
    string(
        "output",
        help="The audio file to write, .npy or .f32 for the frames, or - for standard output.",
    )
    string("output_dir", help="Write a file for each line that is not blank: 0001.wav, ...")
    flags.DEFINE_enum(
        "format",
        None,
        [*MEDIA_TYPES, *FEATURE_FORMATS],
        "If absent, --output's ending, or wav.",
        values,
    )
    string(
        "subtitles",
        help="Also write word timings to this .srt, .vtt or .json file. With --output_dir, "
        "give just srt, vtt or json.",
    )
    string("speaker", help="Who speaks, in a voice with several speakers; the first if absent.")
    string("reference", help="A recording whose speaker or style to follow, if the voice can.")
    flags.DEFINE_list(
        "style_weights", None, "A number for each style token: 0.5,0,0.5,...", flag_values=values
    )
    number("pace", 1.0, "A factor on speed, from 0.25 to 4.")
    number("pitch_shift", 0.0, "Semitones, from -24 to 24.")
    switch("pitch_flatten", help="Speak on one note.")
    switch("pitch_invert", help="Fall where the melody would rise.")
    number("pitch_amplify", 1.0, "A factor on the melody's range, from 0 to 4.")
    number("volume", 0.0, "Decibels, from -40 to 20.")
    flags.DEFINE_integer("seed", 0, "Chooses the noise in the voice.", flag_values=values)
    switch(
        "ssml", default=None, help="Read the text as SSML, as is done if it starts with <speak>."
    )
    switch("strict", help="Stop at characters that cannot be spoken, in place of a warning.")


def run(values: flags.FlagValues) -> None:
    from tacotron_tf.voice.voice import Voice
    from tacotron_tf.workflows.synthesize import Reading

    # All that can be checked comes before the voice, which takes seconds to load.
    options = _options(values)
    kind = _check_output(values)
    if not (text := read_text(values)).strip():
        raise TextError("The text is empty. Give it by --text, --text_file or standard input.")

    reading = Reading(Voice.load(values.voice, values.vocoder, values.lexicon), options, kind)
    subtitles = Path(values.subtitles).expanduser() if values.subtitles else None
    if values.output_dir:
        reading.to_folder(text, Path(values.output_dir).expanduser(), values.subtitles)
    elif values.output == "-":
        reading.to_pipe(text, sys.stdout.buffer, subtitles)
    else:
        reading.to_file(text, Path(values.output).expanduser(), subtitles)


def _options(values: flags.FlagValues) -> Options:
    given = {field.name: getattr(values, field.name) for field in dataclasses.fields(Options)}
    if values.style_weights is not None:
        try:
            given["style_weights"] = tuple(map(float, values.style_weights))
        except ValueError:
            raise SettingsError("--style_weights takes numbers with commas: 0.5,0,0.5") from None
    if values.reference is not None:
        path = Path(values.reference).expanduser()
        require(path.is_file(), f"--reference needs an audio file, and there is none at '{path}'.")
    return Options(**given)


def _check_output(values: flags.FlagValues) -> str:
    """Returns the file format."""
    require(
        bool(values.output) != bool(values.output_dir),
        "Say where the speech goes, with either --output FILE.wav or --output_dir FOLDER.",
    )
    if values.output_dir:
        folder = Path(values.output_dir).expanduser()
        require(not folder.is_file(), f"{folder} is a file. Give --output_dir a folder.")
        require(
            values.subtitles in (None, *FORMATS),
            "With --output_dir, --subtitles takes a format: srt, vtt or json.",
        )
        return str(values.format or "wav")
    if values.subtitles:
        subtitle_format(Path(values.subtitles))
    if values.output == "-":
        require(not sys.stdout.isatty(), "--output - writes audio: pipe it to a player or file.")
        return str(values.format or "wav")
    path = Path(values.output).expanduser()
    require(not path.is_dir(), f"{path} is a folder. Name a file, or use --output_dir.")
    is_device = path.exists() and not path.is_file()
    return values.format or (
        "wav" if is_device and not path.suffix else format_of(path, FEATURE_FORMATS)
    )
