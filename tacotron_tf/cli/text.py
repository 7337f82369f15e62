"""Show the words that would be spoken, a line for a line.

tacotron-tf text --text "Dr. Lee paid $3.50 at 9 a.m."
tacotron-tf text --voice runs/mine --symbols --text_file lines.txt
tacotron-tf text --text_file book.epub --list_chapters
tacotron-tf text --language de --text "am 3. Mai"
"""

import dataclasses

from tacotron_tf.cli.flags import Flags, Values
from tacotron_tf.cli.text_input import TextInput, define_text_flags
from tacotron_tf.cli.text_input import rewrite as rewrite
from tacotron_tf.config import require
from tacotron_tf.errors import SettingsError
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.frontend.lexicon import read_lexicon
from tacotron_tf.text.frontend.preview import preview, preview_whole
from tacotron_tf.text.settings import CLEANERS, MODES, TextSettings


def define(flags: Flags) -> None:
    define_text_flags(flags)
    flags.text("voice", "Read as this run or exported voice does; else as the bundled one.")
    flags.text("language", "Without --voice: the language, such as en, de or zh.")
    flags.text("mode", f"Without --voice: the kind of symbols. One of {', '.join(MODES)}.")
    flags.text("cleaners", f"Without --voice: one of {', '.join(CLEANERS)}.")
    flags.path("lexicon", "A file of your own pronunciations, added to the voice's.")
    flags.switch("symbols", "Print the symbols, with / between words.")
    flags.switch("prepared", "Print it for the text signatures of that voice's SavedModel.")
    flags.switch("whole", "Read it as one text, as synthesize does, and print its paragraphs.")
    flags.switch("list_chapters", "Print each chapter's number, title and count of words.")
    flags.switch("ssml", "Read the text as one SSML document.", None)
    flags.switch("strict", "Fail on anything that cannot be spoken, instead of warning.")


def run(values: Values) -> None:
    given = TextInput(values)
    if values.list_chapters:
        book = given.document()
        title = book.tags.title or (values.text_file.stem if values.text_file else "Text")
        for number, (name, part) in enumerate(book.chapter_parts(title), start=1):
            words = part.written(part.start, part.end).split()
            print(number, name, f"{len(words)} words", sep="\t")
        return
    if values.prepared:
        from tacotron_tf.export.saved_model.prepared import prepare_text  # Brings NumPy.
        from tacotron_tf.voice.loading import read_spec, with_lexicon

        require(given.format == "plain" and not values.ssml, "--prepared takes plain text.")
        spec = with_lexicon(read_spec(values.voice), values.lexicon)
        print(prepare_text(spec, "".join(given.lines()), values.strict))
        return
    front_end = _front_end(values)
    if values.whole or values.chapters or given.format != "plain":
        lines = preview_whole(front_end, given.chosen(), values.symbols, values.ssml, values.strict)
    else:
        written = ["".join(given.lines())] if values.ssml else given.lines()
        lines = preview(front_end, written, values.symbols, bool(values.ssml), values.strict)
    for line in lines:
        print(line)


def _front_end(values: Values) -> FrontEnd:
    names = ("language", "mode", "cleaners")
    chosen = {name: value for name in names if (value := getattr(values, name))}
    speakers = []
    if values.voice is None:
        settings, table = TextSettings(**chosen), None
    elif chosen:
        raise SettingsError(f"A voice has its own {min(chosen)}. Drop --{min(chosen)} or --voice.")
    else:
        from tacotron_tf.voice.loading import read_spec  # Brings NumPy, which is slow to import.

        spec = read_spec(values.voice)
        settings, table = spec.text, spec.symbols
        speakers = [speaker.name for speaker in spec.speakers]
    if values.lexicon:
        lexicon = settings.lexicon + read_lexicon(values.lexicon)
        settings = dataclasses.replace(settings, lexicon=lexicon)
    return FrontEnd(settings, table, speakers)
