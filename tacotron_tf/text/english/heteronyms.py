"""Words with one spelling and two sounds, told apart by their context."""

import re
from collections.abc import Sequence

from tacotron_tf.text.english import dictionary
from tacotron_tf.text.english.senses import RARER_SENSES
from tacotron_tf.text.english.word_class import Context, is_adverb, is_verb
from tacotron_tf.text.language import words
from tacotron_tf.text.symbols import GAP
from tacotron_tf.text.tokens import Token

Phonemes = tuple[str, ...]

# The noun is stressed earlier than the verb: a REcord, to reCORD.
STRESS_SHIFTS = words("""
    addict address ally attribute combat combine compact compound compress conduct conflict
    conscript console construct contest contract contrast converse convert convict decrease defect
    desert digest discharge discount escort exploit extract impact implant import incline
    increase insert insult object perfect permit pervert present produce progress project protest
    rebel recall record refund refuse reject segment subject survey suspect torment transfer
    transport upset""")
# The noun or adjective ends like "it", and the verb like "eight".
WEAK_ENDINGS = words("""
    advocate aggregate alternate appropriate approximate articulate associate coordinate delegate
    deliberate duplicate elaborate estimate graduate intimate moderate separate subordinate
    syndicate""")
# The noun ends in S, and the verb in Z.
VOICED_ENDINGS = words("abuse close diffuse excuse house misuse reuse use")

_ALL = STRESS_SHIFTS | WEAK_ENDINGS | VOICED_ENDINGS | RARER_SENSES.keys()


def choose(tokens: Sequence[Token], index: int) -> Phonemes | None:
    """None if the word is no heteronym, or if nothing speaks against its usual sound."""
    word = tokens[index].text.lower()
    if tokens[index].text == "Polish" and (index or not is_verb(word, _context(tokens, index))):
        return ("P", "OW1", "L", "IH0", "SH")
    stem = word if word in _ALL else word.removesuffix("s")
    if stem not in _ALL:
        return None
    context = _context(tokens, index)
    if stem in RARER_SENSES:
        rarer, applies = RARER_SENSES[stem]
        phonemes = tuple(rarer.split()) if applies(word, context) else None
    else:
        verb = _closes(word, context) if stem == "close" else is_verb(word, context)
        phonemes = None if verb is None else noun_and_verb(stem)[verb]
    return dictionary.with_s(phonemes) if phonemes and stem != word else phonemes


def noun_and_verb(word: str) -> tuple[Phonemes, Phonemes]:
    variants = dictionary.variants(word)
    if word in VOICED_ENDINGS:
        return (*variants[0][:-1], "S"), (*variants[0][:-1], "Z")
    if word in WEAK_ENDINGS:
        return (*variants[0][:-2], "AH0", "T"), (*variants[0][:-2], "EY2", "T")
    return min(variants, key=_strong_syllable), max(variants, key=_strong_syllable)


def _strong_syllable(phonemes: Phonemes) -> int:
    return re.sub(r"\D", "", "".join(phonemes)).rfind("1")


def _context(tokens: Sequence[Token], index: int) -> Context:
    first = stop = index
    while first and tokens[first - 1].mark == GAP:
        first -= 1
    while stop + 1 < len(tokens) and tokens[stop].mark == GAP:
        stop += 1
    texts = [token.text.lower() for token in tokens]
    before = tuple(text for text in reversed(texts[first:index]) if not is_adverb(text))
    return Context(before, tuple(texts[index + 1 : stop + 1]), frozenset(texts))


def _closes(word: str, context: Context) -> bool | None:
    if word == "closes" or (context.previous in ("a", "the") and not context.following):
        return True  # "drew to a close"
    return False if context.following in ("to", "by", "enough") else is_verb(word, context)
