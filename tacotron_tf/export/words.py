"""The lists of words that exports hold, for runtimes that lack the Python front end.

Which words a graph may read from a list is found by asking the front end.
"""

import functools
import re
from collections.abc import Iterable, Sequence
from importlib.resources import files

from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.g2p.english import dictionary, heteronyms
from tacotron_tf.text.g2p.notation import as_ipa
from tacotron_tf.text.language import any_of
from tacotron_tf.text.normalization.vocabulary import Vocabulary
from tacotron_tf.text.settings import TextSettings

_ENGLISH = Vocabulary("en")
NUMBER = "12"  # In a pair of words, it stands for any number.
# Texts in which a word, {}, must be read as it stands, by the neighbours that they vouch for.
_TRIALS = {
    "{}": ("go billion {} on", "Elm {} Smith", "Elm {}, on"),
    "{} .": ("go {}. Smith", "Elm {}. The"),
    "{} I": ("{} I go", "go {} I, on"),
    "A {}": ("A {} go",),
    f"{{}} {NUMBER}": (f"go {{}} {NUMBER}.",),
    f"{NUMBER} {{}}": (f"go {NUMBER} {{}}.",),
}


def word_sounds(spec: VoiceSpec, others: Iterable[str]) -> dict[str, list[str]]:
    """As symbols of the voice's table: CMUdict if it reads English, its lexicon, and `others`."""
    mode, front_end = spec.text.resolved_mode, FrontEnd(spec.text, spec.symbols)
    english = dictionary.usual_entries() if spec.text.base_language == "en" else {}
    found: dict[str, Sequence[str]] = {
        word: phonemes if mode == "phonemes" else as_ipa(phonemes) if mode == "espeak" else word
        for word, phonemes in english.items()
    }
    own = front_end.lexicon.entries
    for word in (*others, *own, *(f"{each}'s" for each in own)):
        spoken = front_end.transcript(word).words
        found[word] = [symbol for each in spoken for symbol in (*each.symbols, each.mark)][:-1]
    nearest = functools.cache(spec.symbols.nearest)
    sounds = {word: [near for each in found[word] for near in nearest(each)] for word in found}
    return {word: each for word, each in sounds.items() if each and " " not in word}


def dictionary_notice() -> dict[str, bytes]:
    """By name, the notice that must go with any list made from CMUdict."""
    return {"cmudict.LICENSE": (dictionary.DATA / "cmudict.LICENSE").read_bytes()}


def calendar_pattern() -> str:
    """A pattern for a short name of a day or a month, beside another: "Sat and Sun"."""
    names = _ENGLISH.table("short_weekdays") | _ENGLISH.table("short_months")
    short, either = any_of(names), any_of((*names, *names.values()))
    return rf"\b(?i:{short}\W+(\w+ )?{either}|{either}\W+(\w+ )?{short})\b"


def plain_words(spec: VoiceSpec) -> dict[str, list[str]]:
    """In lower case, with their symbols: those that have one sound, and the numbers below 100."""
    sounds = word_sounds(spec, map(str, range(100)))
    own = FrontEnd(spec.text, spec.symbols).lexicon.entries.keys()
    phrase_ends = {re.split(r"\W+", each)[-1] for each in own if not each.isalpha()} - own
    two_sounds = filter(heteronyms.find, sounds) if spec.text.resolved_mode == "phonemes" else ()
    letters = {word for word in sounds if re.fullmatch("[eou]|[b-df-hj-np-tv-xz]+|y", word)}
    left_out = phrase_ends | ({*two_sounds, *letters} - own)
    listed = (word for word in sounds if re.fullmatch(r"\w+('\w+)*", word))
    words = {word: sounds[word] for word in listed if word not in left_out}
    return words | {word.upper(): words[word] for word in own & words.keys() if len(word) > 1}


@functools.cache
def exceptions(language: str) -> frozenset[str]:
    """The words, and pairs of them, that some rule reads otherwise: "Dr", "etc .", "Charles I"."""
    front_end = FrontEnd(TextSettings(language))

    def is_read_as_written(text: str) -> bool:
        tokens = (token for draft in front_end.drafts(text) for token in draft.tokens)
        said = "".join(t.text + "-" * t.spelled + t.mark.strip() + " " for t in tokens).lower()
        return said == text.lower().replace(NUMBER, "twelve").removesuffix(".") + ". "

    # Abbreviations have cues that no trial foresees. Only a capital is plain after a dot.
    abbreviations = frozenset(
        form.replace(".", " .")
        for written, senses in _ENGLISH.senses("abbreviations").items()
        for form in (written, written[0].upper() + written[1:])
        if not all(r"\d" in sense.after or (sense.after and "." in written) for sense in senses)
    )
    return abbreviations | frozenset(
        neighbours.format(form)
        for word in _suspects()
        for form in (word, word.capitalize())
        for neighbours, texts in _TRIALS.items()
        if not all(is_read_as_written(text.format(form)) for text in texts)
    )


def _suspects() -> set[str]:
    """A rule needs a word that it names, or an odd one. Trying all would take minutes."""
    english = (each for each in files("tacotron_tf.text.languages.en").iterdir() if each.is_file())
    named = set(re.findall("[a-z]+", " ".join(each.read_text("utf-8") for each in english).lower()))
    odd = re.compile(r"..|[ivxlcdm]+|.*(.)\1\1.*")
    words = (word for word in dictionary.usual_entries() if word.isalpha() and len(word) > 1)
    return {word for word in words if word in named or odd.fullmatch(word)}
