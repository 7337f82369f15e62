"""Text to sentences of symbol ids, in the graph: prepared text, and plain English.

Plain English is sentences of listed words. Anything else is refused, never guessed at.
Patterns are RE2's, which has no lookaround.
"""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from tacotron_tf.export import words
from tacotron_tf.export.saved_model.prepared import PREFIX, written
from tacotron_tf.export.saved_model.rows import OK, status_of
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.frontend.grouping import LONGEST_SENTENCE, PARAGRAPH_PAUSE
from tacotron_tf.text.frontend.questions import QUESTION_WORDS
from tacotron_tf.text.language import any_of
from tacotron_tf.text.symbols import GAP, START
from tacotron_tf.voice.melody import Contour, contours, stressed_vowel
from tacotron_tf.voice.voice import SENTENCE_PAUSE

MAX_CHARACTERS = 2000
MAX_SYMBOLS = 1000  # In one sentence.
_MAX_PREPARED = 10 * MAX_CHARACTERS

_matches = tf.strings.regex_full_match

_CONTOUR = " ".join([r"\d{1,4}(\.\d+)?"] * len(Contour._fields))
_SENTENCE = rf"\d(\.\d+)? \d(\.\d+)?,\d{{1,5}}( \d{{1,5}})*,({_CONTOUR}( {_CONTOUR})*)?"
_WORD = r"[\w']+"
_LAYOUT = (  # It leaves a sentence a line. One that opens a paragraph starts with a form feed.
    ("’", "'"),
    (r"^\s+|\s+$", ""),
    (r"[^\PC\t\r\n]", "\ufffd"),
    (r"[ \t]+", " "),
    (r"([.?!]) ?\r?\n ?\r?\n\s*", "\\1 \f"),
    (r"[\r\n]", " ¶ "),  # It may end a heading, an item or a verse.
    (r"([.?!]) ", "\\1\n"),
    (r"([A-Za-z][aeiouy][a-z]*|[aeiou][a-z]+)-([a-z])", r"\1 \2"),  # Unlike "w-what".
)
_NEEDS_CONTEXT = (  # More of it than `words.exceptions` holds.
    r"\w [A-Z]\w* I\b|(^|[A-Z]\w* |[,;:] )I\.|\bi\b",  # Roman numerals and initials.
    r" A\b|\b[aA]([^ \w]| \d| I\b)",  # The letter A.
    r"(^|\b[A-Z\d]\w* |[,;:] )\d",  # Dates, labels and lists.
)
_KNOWN = QUESTION_WORDS["en"]
_WH, _AUXILIARY = (  # How a clause opens.
    rf"(?i:({any_of(_KNOWN.lead_ins)} )*{any_of(openers)}\b)"
    for openers in (_KNOWN.wh, _KNOWN.auxiliaries)
)
_ASKS_WH = rf"(.*[,;:] )?{_WH}[^,;:]*\?"
# Each kind of sentence has the melody of an example. The later kind wins.
_EXAMPLES = {".*!": "Go!", r".*\?": "Is it cold?", _ASKS_WH: "Who goes?"}
# Questions whose melody is not plain: "Tea or coffee?", "Is it 21?", "When you go, will you call?".
_UNCLEAR = rf"(?i:.*(\bor\b|\d).*|(.*[,;:] )?({_WH}.*[,;:] |{_AUXILIARY}.*[,;:] {_WH}).*)\?"


class Script(NamedTuple):
    symbols: tf.RaggedTensor  # [sentences, (L)] ids.
    pauses: tf.Tensor  # [sentences, 2] seconds before each.
    contours: tf.RaggedTensor  # [sentences, (numbers)]
    status: tf.Tensor  # Whether it can be spoken, or why not.
    unread: tf.Tensor  # One string: the words that need preparing.


class TextReader(tf.Module):
    def __init__(self, spec: VoiceSpec) -> None:
        super().__init__()
        self._symbol_count, text = len(spec.symbols), spec.text
        is_english = text.base_language == "en" and text.cleaners in ("", "english_cleaners")
        has_words = is_english and text.resolved_mode in ("phonemes", "characters")
        self.plain = _PlainReader(spec) if has_words else None

    @tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
    def __call__(self, text: tf.Tensor) -> Script:
        """Reads one string. If it has a fault, there are no sentences."""
        text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")  # Marks bytes that are not.
        is_prepared, unread = _matches(text, f"(?s){PREFIX}.*"), tf.constant("")
        limit = tf.where(is_prepared, _MAX_PREPARED, MAX_CHARACTERS)
        is_long = tf.strings.length(text, unit="UTF8_CHAR") > limit
        text = _only_if(~is_long, text)
        prepared = _only_if(is_prepared, _rewrite(text, (f"^{PREFIX}|\\s+$", "")))
        is_empty = _matches(text, r"[\s.,;:?!]*")
        if self.plain:
            plain, unread = self.plain(tf.where(is_prepared | is_empty, "", text))
            prepared += plain
        is_sound = _matches(prepared, f"{_SENTENCE}(;{_SENTENCE})*")
        sentences = tf.strings.split([_only_if(is_sound, prepared)], ";").values
        sentences = tf.boolean_mask(sentences, sentences != "")
        fields = tf.reshape(tf.strings.split(sentences, ",").values, [-1, 3])
        pauses, symbols, contours = (
            tf.strings.to_number(tf.strings.split(fields[:, index]), dtype)
            for index, dtype in enumerate((tf.float32, tf.int32, tf.float32))
        )
        is_read = is_sound & tf.reduce_all(symbols.values < self._symbol_count)
        faults = {
            "too_long": is_long | tf.reduce_any(symbols.row_lengths() > MAX_SYMBOLS),
            "empty": is_empty,
            "bad_prepared": is_prepared & ~is_read,
            "needs_preparing": ~is_read,
        }
        status = status_of(faults)
        symbols = symbols[: tf.where(status == OK, symbols.nrows(), 0)]
        return Script(symbols, tf.reshape(pauses.values, [-1, 2]), contours, status, unread)


class _PlainReader(tf.Module):
    def __init__(self, spec: VoiceSpec) -> None:
        super().__init__()
        ids = {symbol: str(index) for symbol, index in spec.symbols.index.items()}
        sounds = {}
        for word, symbols in words.plain_words(spec).items():
            spelled = [ids[each] for each in (*symbols, GAP)]
            # "*" marks the vowel on which a question's rise may start, and "~" a last resort.
            accent = stressed_vowel(symbols)
            spelled[accent] = "*~"[word in _KNOWN.unaccented] + spelled[accent]
            sounds[word] = " ".join(spelled)
        # "<" shows that a mark takes the place of the space before it.
        marks = {mark: "<" + ids.get(mark, ids[","]) for mark in ",;:.?!"}
        self.sounds = _table(sounds | marks)
        self.exceptions = _table(dict.fromkeys(words.exceptions(spec.text.language), "yes"))
        self._start, front_end = ids[START], FrontEnd(spec.text, spec.symbols)
        self._examples = {  # A contour, or None.
            kind: next(contours(front_end.transcript(text), (), spec), None)
            for kind, text in _EXAMPLES.items()
        }

    def __call__(self, text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The text as if prepared, or "" if it is not plain; and the words that are not."""
        lines = tf.strings.split(_rewrite(text, *_LAYOUT), "\n")  # [sentences]
        sentences = _rewrite(lines, ("^\f", ""), (r"([^.?!])$", r"\1."))
        tokens = tf.strings.split(_rewrite(sentences, (r"([,;:.?!])( |$)", r" \1 ")))
        sounds = self._sounds_of(tokens.values)
        ids = tf.strings.reduce_join(tokens.with_values(sounds), axis=1, separator=" ")
        ids = self._start + " " + _rewrite(ids, (r"\d+ <", "<"))
        fields = _rewrite(ids, ("[*~<]", "")) + "," + self._contours(sentences, ids)

        # The front end counts at least three letters a word, and a number's in full.
        sizes = tf.strings.length(_rewrite(sentences, (r"\d+", "x" * 16), (r"\b\w\w?\b", "xxx")))
        is_plain = (
            _matches(sentences, f"{_WORD}([,;:]? {_WORD})*[.?!]")
            & ~_matches(sentences, f".*({'|'.join(_NEEDS_CONTEXT)}).*")
            & ~_matches(sentences, _UNCLEAR)
            & (sizes < LONGEST_SENTENCE - 20)  # A lexicon's entry may be longer than it looks.
        )
        pauses = tf.where(_matches(lines, "\f.*"), f"{PARAGRAPH_PAUSE} ", "0 ")
        pauses += tf.where(tf.range(tf.size(lines)) > 0, f"{SENTENCE_PAUSE},", "0,")
        prepared = tf.strings.reduce_join(pauses + fields, separator=";")
        unread = tf.boolean_mask(tokens.values, sounds == "")
        is_whole = tf.reduce_all(is_plain) & (tf.size(unread) == 0)
        is_whole &= ~_matches(text, rf"(?s).*(\.\s+[a-z]|{words.calendar_pattern()}).*")
        return _only_if(is_whole, prepared), tf.strings.reduce_join(unread, separator=" ")

    def _contours(self, sentences: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
        """Each sentence gets its example's contour, stretched to its own symbols."""
        before_rise = _rewrite(ids, (r"(\*[^*<]*|~[^*~<]*)<\d+$", ""))  # Within the last clause.
        stop, rise = (
            tf.strings.as_string(tf.strings.split(x).row_lengths()) for x in (ids, before_rise)
        )
        chosen = tf.fill(tf.shape(sentences), "")
        for pattern, example in self._examples.items():
            own = ""
            if example:
                rising = rise + " " + stop if example.rise_stop else "0 0"
                own = "0 " + stop + " " + rising + " " + written(example[4:])
            chosen = tf.where(_matches(sentences, pattern), own, chosen)
        return chosen

    def _sounds_of(self, tokens: tf.Tensor) -> tf.Tensor:
        """[N] -> [N]: each token's ids, or "" if the front end might read it otherwise."""
        is_capitalised = _matches(tokens, "[A-Z][a-z']*")
        sounds = self.sounds[tf.where(is_capitalised, tf.strings.lower(tokens), tokens)]
        run = _rewrite(tf.pad(tokens, [[0, 1]]), (r"^\d+$", words.NUMBER))
        doubts = self.exceptions[tf.stack([tokens, run[:-1] + " " + run[1:]])]
        return _only_if(tf.reduce_all(doubts == "", axis=0), sounds)


def _table(entries: Mapping[str, str]) -> tf.lookup.StaticHashTable:
    """It gives "" for any other key."""
    contents = tf.lookup.KeyValueTensorInitializer(list(entries), list(entries.values()))
    return tf.lookup.StaticHashTable(contents, "")


def _rewrite(strings: tf.Tensor, *rules: tuple[str, str]) -> tf.Tensor:
    for pattern, replacement in rules:
        strings = tf.strings.regex_replace(strings, pattern, replacement)
    return strings


def _only_if(condition: tf.Tensor, strings: tf.Tensor | str) -> tf.Tensor:
    return tf.where(condition, strings, "")
