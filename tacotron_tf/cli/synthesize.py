"""Speak text aloud, or into audio files or a pipe.

tacotron-tf synthesize --text "Hello there." --output hello.wav
tacotron-tf synthesize --voice runs/mine --text_file lines.txt --output_dir speech
tacotron-tf synthesize --text_file book.epub --output book.m4b
tacotron-tf synthesize --text_file film.srt --output dub.wav
llm "Tell me a story." | tacotron-tf synthesize --play
"""

import contextlib
import dataclasses
import re
import sys
from pathlib import Path

from tacotron_tf.audio.io.encoding import MEDIA_TYPES, format_of
from tacotron_tf.audio.io.tags import Tags
from tacotron_tf.cli.flags import STANDARD_STREAM, VOICE_HELP, Flags, Values, define_voice_changes
from tacotron_tf.cli.text_input import TextInput, define_text_flags
from tacotron_tf.cli.text_input import rewrite as rewrite
from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError, TextError
from tacotron_tf.formats.migrations import former_default_voice
from tacotron_tf.io.outputs import check_outputs, holds_text
from tacotron_tf.text.documents.document import Document
from tacotron_tf.text.documents.formats import FILE_FORMATS
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.output import Output
from tacotron_tf.voice.speech import FEATURE_FORMATS
from tacotron_tf.voice.subtitles import FORMATS, subtitle_format
from tacotron_tf.voice.voice import Voice
from tacotron_tf.workflows.speak.reading import LiveText, Reading, Text, work_folder

_OTHER_FORMATS = ("m4b", *FEATURE_FORMATS)
_INPUTS = ("text_file", "lexicon", "reference", "voice", "vocoder", "cover")
_LARGEST_COVER = 10_000_000  # Bytes.


def define(flags: Flags) -> None:
    flags.text("voice", VOICE_HELP)
    define_voice_changes(flags)
    define_text_flags(flags)
    flags.path(
        "output", "The audio file to write, .npy or .f32 for the frames, or - for standard output."
    )
    flags.path(
        "output_dir",
        "Write a file for each line that is not blank: 0001.wav, ... For a document, or with "
        "--chapters, a file for each chapter.",
    )
    flags.switch("play", "Play the speech, as is done on a terminal if no output is named.", None)
    flags.choice("format", "If absent, --output's ending, or wav.", [*MEDIA_TYPES, *_OTHER_FORMATS])
    flags.number("loudness", "A target in LUFS, from -50 to -12. Audiobooks get -18 if absent.")
    flags.integer("sample_rate", "In hertz; the voice's own if absent.")
    flags.text("bitrate", "In kbit/s, such as 64 or 64k, for mp3, opus, aac and m4b.")
    flags.text("title", "For the file's tags, in place of the document's own.")
    flags.text("author", "For the file's tags, in place of the document's own.")
    flags.path("cover", "A JPEG or PNG picture for an m4b or mp3 file, in place of the EPUB's own.")
    flags.path(
        "subtitles",
        "Also write word timings to this .srt, .vtt or .json file. With --output_dir, give just "
        "srt, vtt or json.",
    )
    flags.text("speaker", "Who speaks, in a voice with several speakers; the first if absent.")
    flags.text("dialogue_speaker", "Who says what stands in quotation marks.")
    flags.path("reference", "A recording whose speaker or style to follow, if the voice can.")
    flags.comma_list("style_weights", "A number for each style token: 0.5,0,0.5,...")
    flags.number("pace", "A factor on speed, from 0.25 to 4.", 1.0)
    flags.number("pitch_shift", "Semitones, from -24 to 24.", 0.0)
    flags.switch("pitch_flatten", "Speak on one note.")
    flags.switch("pitch_invert", "Fall where the melody would rise.")
    flags.number("pitch_amplify", "A factor on the melody's range, from 0 to 4.", 1.0)
    flags.number("variation", "Varies pitch and pace by --seed, from 0 to 2. Try 1.", 0.0)
    flags.number("volume", "Decibels, from -40 to 20.", 0.0)
    flags.integer("seed", "Chooses the noise in the voice, and the --variation.", 0)
    flags.switch("ssml", "Read the text as SSML, as is done if it starts with <speak>.", None)
    flags.switch("strict", "Stop at characters that cannot be spoken, in place of a warning.")


def run(values: Values) -> None:
    # All that can be checked comes before the voice, which takes seconds to load.
    if values.play is None:
        values.play = not (values.output or values.output_dir) and sys.stdout.isatty()
    options, tags = _options(values), _tags(values)
    output = Output(_check_output(values), values.sample_rate, _bitrate(values), values.loudness)
    if values.play and output.kind in FEATURE_FORMATS:
        raise SettingsError("--play is for audio, not frames.")
    if not values.output_dir:
        check_outputs({"--output": values.output, "--subtitles": values.subtitles}, _inputs(values))
    given = TextInput(values)
    speak = _speak_book if _is_book(values, given, output.kind) else _speak
    speak(values, given, options, output, tags)


def _speak(values: Values, given: TextInput, options: Options, output: Output, tags: Tags) -> None:
    # A writer that has not yet begun is waited for once the voice is ready.
    is_live = _is_heard_at_once(values) and given.is_arriving
    text: Text = "" if is_live else _not_empty(given.chosen())
    voice = Voice.load(values.voice, values.vocoder, values.lexicon)
    with contextlib.ExitStack() as stack:
        play = None
        if values.play:
            from tacotron_tf.audio.io.playback import open_player

            play = stack.enter_context(open_player(output.rate(voice.sample_rate)))
        if is_live:
            pieces = given.live_pieces()
            text = LiveText(pieces) if pieces else _not_empty(given.chosen())
        reading = Reading(voice, options, output, tags, play)
        if values.output_dir:
            lines = text if isinstance(text, str) else text.source
            subtitles_kind = values.subtitles and str(values.subtitles)
            reading.to_folder(lines, values.output_dir, subtitles_kind, _inputs(values))
        elif values.output == STANDARD_STREAM:
            reading.to_pipe(text, sys.stdout.buffer, values.subtitles)
        elif values.output:
            reading.to_file(text, values.output, values.subtitles)
        else:
            reading.to_player(text, values.subtitles)


def _speak_book(
    values: Values, given: TextInput, options: Options, output: Output, tags: Tags
) -> None:
    from tacotron_tf.workflows.audiobook import Audiobook

    def book_read_by(name: str | None) -> Audiobook:
        voice = Voice.load(name, values.vocoder, values.lexicon)
        return Audiobook(voice, text, output, options, tags, given.chapters)

    text = _not_empty(given.whole())
    target = values.output_dir or values.output
    began = not values.voice and former_default_voice(work_folder(target, bool(values.output_dir)))
    book = book_read_by(began or values.voice)
    if began and not book.can_carry_on(target):
        book = book_read_by(None)
    if values.output_dir:
        book.to_folder(target, values.subtitles and str(values.subtitles), _inputs(values))
    else:
        book.to_file(target, values.subtitles)


def _not_empty(text: str | Document) -> str | Document:
    if isinstance(text, str) and not text.strip():
        raise TextError("The text is empty. Give it by --text, --text_file or standard input.")
    return text


def _inputs(values: Values) -> list[Path | str | None]:
    return [getattr(values, name) for name in _INPUTS]


def _is_heard_at_once(values: Values) -> bool:
    is_pipe = values.output and (values.output == STANDARD_STREAM or _is_device(values.output))
    return bool(values.play or is_pipe)


def _is_book(values: Values, given: TextInput, kind: str) -> bool:
    """Whether it is spoken as an audiobook: by chapter, levelled, and able to carry on."""
    if _is_heard_at_once(values):
        require(kind != "m4b", "An m4b cannot be played or go to a pipe. Write it to a file.")
        return False
    if values.output_dir:
        is_book = given.chapters is not None or kind == "m4b" or given.format != "plain"
        require(
            not (is_book and kind in FEATURE_FORMATS),
            f"Chapters are written as audio, not as {kind}. For a file a line, use plain text.",
        )
        return is_book
    return kind == "m4b" or (kind not in FEATURE_FORMATS and given.format in FILE_FORMATS)


def _bitrate(values: Values) -> int | None:
    """In kbit/s. It may be written as FFmpeg takes it: 64k or 64000."""
    if values.bitrate is None:
        return None
    found = re.fullmatch(r"(?i)(\d{1,3})(?:000|k|kbps)?", values.bitrate)
    if not found:
        raise SettingsError(f"--bitrate is in kbit/s, such as 64 or 64k, not '{values.bitrate}'.")
    return int(found[1])


def _tags(values: Values) -> Tags:
    cover = b""
    if values.cover:
        with values.cover.open("rb") as file:
            cover = file.read(_LARGEST_COVER + 1)
        require(
            len(cover) <= _LARGEST_COVER and bool(Tags(cover=cover).cover_type),
            f"--cover must be a JPEG or PNG picture of up to 10 MB, and {values.cover} is not.",
        )
    return Tags(values.title or "", values.author or "", cover)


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
        bool(values.output or values.play) != bool(values.output_dir),
        "Say where the speech goes: either --output FILE.wav or --play, or --output_dir FOLDER.",
    )
    if folder := values.output_dir:
        require(not folder.is_file(), f"{folder} is a file. Give --output_dir a folder.")
        if values.subtitles is not None and str(values.subtitles) not in FORMATS:
            raise SettingsError("With --output_dir, --subtitles takes a format: srt, vtt or json.")
        return str(values.format or "wav")
    if values.subtitles:
        subtitle_format(values.subtitles)
    if not values.output:
        return "wav"
    if values.output == STANDARD_STREAM:
        require(not sys.stdout.isatty(), "--output - writes audio: pipe it to a player or file.")
        return str(values.format or "wav")
    path = values.output
    require(not path.is_dir(), f"{path} is a folder. Name a file, or use --output_dir.")
    require(
        not values.format or path.suffix.lower() == f".{values.format}" or not holds_text(path),
        f"{path} holds text, which the audio would replace. Choose another --output.",
    )
    is_bare_device = _is_device(path) and not path.suffix
    return values.format or ("wav" if is_bare_device else format_of(path, _OTHER_FORMATS))


def _is_device(path: Path) -> bool:
    return path.exists() and not path.is_file()
