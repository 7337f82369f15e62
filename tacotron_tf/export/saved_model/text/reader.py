"""Text to sentences of symbol ids."""

import re
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.export.saved_model.text import readings
from tacotron_tf.export.saved_model.text import tokens as patterns
from tacotron_tf.export.saved_model.text.numbers import NumberReader
from tacotron_tf.export.saved_model.text.strings import (
    FIRST_CODE,
    PARAGRAPH_END,
    SENTENCE_END,
    Lookup,
    any_of,
    coded,
    first_of,
    matches,
    only_if,
    rewrite,
)
from tacotron_tf.export.saved_model.text.words import Capitals, Letters, Pronunciations
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.frontend.grouping import PARAGRAPH_PAUSE
from tacotron_tf.text.frontend.scanner import LONGEST_WORD
from tacotron_tf.text.languages.en.context import OPENERS
from tacotron_tf.text.registry import choose_language
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import GAP, MARKS, START, SymbolTable
from tacotron_tf.voice.voice import SENTENCE_PAUSE

_FULL_STOP = "." + SENTENCE_END
_MARK = f"[{re.escape(GAP + ''.join(MARKS) + SENTENCE_END + PARAGRAPH_END)}]"
# Sentences become lines. One that follows a paragraph's end starts with a form feed.
_GROUPING = (
    (f"^{_MARK}+", ""),
    (rf"({_MARK}*\{SENTENCE_END}{_MARK}*)", "\\1\n"),
    (f"({PARAGRAPH_END}{_MARK}*\n)", "\\1\f"),
    *((f"{_MARK}*[{mark}]{_MARK}*", mark) for mark in "?!.,"),  # The strongest of a run is heard.
    (" +", GAP),
    (r"([^\n]{200}[^\n]*?)[ ,]([^\n]{120})", "\\1,\n\\2"),  # Cuts a very long sentence.
)


class Sentences(NamedTuple):
    symbols: tf.RaggedTensor  # [sentences, (L)] ids.
    pauses: tf.Tensor  # [sentences, 2] seconds before each: for a sentence, and for a paragraph.
    dropped: tf.Tensor  # One string: the characters that have no reading.


def has_graph_form(text: TextSettings) -> bool:
    is_english = text.base_language == "en" and text.cleaners in ("", "english_cleaners")
    return is_english and text.resolved_mode in ("phonemes", "characters")


class TextReader(tf.Module):
    def __init__(self, text: TextSettings, table: SymbolTable) -> None:
        super().__init__()
        language = choose_language(text)
        python = readings.Readings(FrontEnd(text, table), language, table)
        lexicon = python.lexicon()
        self.lexicon, self.in_context = Lookup(lexicon), Lookup(python.in_context())
        breaks = {patterns.LIST_ITEM: _FULL_STOP, patterns.PARAGRAPH: _FULL_STOP + PARAGRAPH_END}
        self.fixed = Lookup(python.signs() | python.amounts() | breaks)
        self.tokenizer = patterns.Tokenizer(
            language,
            phrases=[entry for entry in lexicon if not re.fullmatch(patterns.WORD, entry)],
            dotted=[written for written in readings.abbreviated() if not written.isalpha()],
        )
        self.numbers, self.capitals = NumberReader(), Capitals()
        self.pronounce = (Pronunciations if text.resolved_mode == "phonemes" else Letters)(
            table, lexicon
        )
        self._codes = tuple((f"[{mark}]", coded([mark], table)) for mark in (GAP, *MARKS))
        self._start = coded([START], table)

    def __call__(self, text: tf.Tensor) -> Sentences:
        """Reads one string."""
        tokens = self.tokenizer(text)
        is_listed = self.lexicon(_lower(tokens)) != ""
        tokens = tf.boolean_mask(tokens, is_listed | (self.fixed(tokens) != readings.SILENT))
        spoken = self._read(tokens)
        dropped = tf.strings.reduce_join(only_if(spoken == "", tokens))

        words = self.capitals.spell(_words(spoken))
        words = _words(rewrite(words, (f"([A-Za-z']{{{LONGEST_WORD}}})", r"\1 ")))
        is_written = matches(words, "[A-Za-z']+")
        sounds = tf.where(is_written, self.pronounce(only_if(is_written, words)), words)

        lines = rewrite(tf.strings.reduce_join(sounds, separator=GAP) + _FULL_STOP, *_GROUPING)
        return self._script(tf.strings.split(lines, "\n")[:-1], dropped)

    def _read(self, tokens: tf.Tensor) -> tf.Tensor:
        """[N] -> [N]: each token as words and marks, or "" if it has no reading."""
        padded = tf.pad(tokens, [[1, 1]])
        before, after = padded[:-2], padded[2:]
        following = _kind_of(after)
        ends_sentence = (following == readings.OPENER) | (following == readings.NOTHING)
        letters = rewrite(tf.strings.upper(tokens), (r"\.", " "))
        return first_of(
            self.lexicon(_lower(tokens)),
            self.in_context(tokens + "\t" + following),
            self.fixed(tokens),
            self.numbers(tokens, before, after),
            only_if(matches(tokens, patterns.WORD), self.capitals.split_mixed(tokens)),
            only_if(matches(tokens, patterns.STOP), _stops(tokens, after)),
            only_if(
                matches(tokens, patterns.DOTTED_LETTERS),
                letters + only_if(ends_sentence, _FULL_STOP),
            ),
        )

    def _script(self, sentences: tf.Tensor, dropped: tf.Tensor) -> Sentences:
        after_stop = matches(tf.pad(sentences, [[1, 0]])[:-1], "(?s).*[.?!]")
        breaks = tf.stack([after_stop, matches(sentences, "(?s)\f.*")], axis=1)
        codes = self._start + rewrite(sentences, ("\f", ""), *self._codes)
        return Sentences(
            symbols=tf.strings.unicode_decode(codes, "UTF-8") - FIRST_CODE,
            pauses=tf.cast(breaks, tf.float32) * [SENTENCE_PAUSE, PARAGRAPH_PAUSE],
            dropped=dropped,
        )


def _lower(strings: tf.Tensor) -> tf.Tensor:
    return tf.strings.lower(strings, "utf-8")


def _words(strings: tf.Tensor) -> tf.Tensor:
    return tf.strings.split(strings).values


def _kind_of(tokens: tf.Tensor) -> tf.Tensor:
    """Which of the followers in `readings` each token is most like."""
    kinds = {
        readings.NAME: "[A-Z].*",
        readings.OPENER: any_of(word.capitalize() for word in OPENERS),
        readings.NUMBER: r"\d.*",
        readings.MARK: "[,;:)?!.].*",
        readings.NOTHING: r"\s?",
    }
    kind = tf.fill(tf.shape(tokens), readings.WORD)
    for name, pattern in kinds.items():
        kind = tf.where(matches(tokens, pattern), name, kind)
    return kind


def _stops(tokens: tf.Tensor, after: tf.Tensor) -> tf.Tensor:
    """A sentence goes on after an ellipsis or a quotation, if a small letter follows."""
    trails_off = matches(tokens, r""".*\..*\..*|.*["')\]]""")
    goes_on = (after == ",") | (trails_off & matches(after, "[a-z].*"))
    marks = rewrite(tokens, ("[^.?!]", ""))
    return tf.where(goes_on, rewrite(marks, (r"\.", ",")), marks + SENTENCE_END)
