"""What a rule may ask about the text round its match."""

import re
from collections.abc import Iterable
from functools import cached_property

from tacotron_tf.text.language import Match, after, before
from tacotron_tf.text.normalization.vocabulary import LETTER, UNIT, Noun, Sense, Vocabulary

_SENTENCE_REACH = 100  # Characters.
_SENTENCE_END = re.compile(r"(?<=[^\d\s.]{4})[.?!] (?=[A-Z])|(?<=\d)\. (?=[A-Z])|\ufffc")


class Context:
    """A match, and questions about the text round it. Patterns may name the language's words."""

    def __init__(self, match: Match, vocabulary: Vocabulary) -> None:
        self.match, self._vocabulary = match, vocabulary

    def __getitem__(self, group: int | str) -> str:
        return self.match[group] or ""

    @cached_property
    def before(self) -> str:
        return before(self.match)

    @cached_property
    def after(self) -> str:
        return after(self.match)

    @cached_property
    def previous(self) -> str:
        """The word or number before, or "" if punctuation other than a dot is there."""
        found = re.search(r"(?<![\w'])([\w']+)\.? *$", self.before)
        return found[1] if found else ""

    @cached_property
    def following(self) -> str:
        """The word or number after, or "" if there is punctuation first."""
        found = re.match(r" *(\w[\w']*)", self.after)
        return found[1] if found else ""

    def follows(self, pattern: str) -> Match | None:
        return self._vocabulary.regex(f"(?:{pattern})$").search(self.before)

    def precedes(self, pattern: str) -> Match | None:
        end = self.match.end()
        return self._vocabulary.regex(pattern).match(self.match.string, end, end + len(self.after))

    def mentions(self, pattern: str) -> bool:
        """Whether it is found nearby in the same sentence."""
        text, (start, end) = self.match.string, self.match.span()
        earlier = _SENTENCE_END.split(text[max(start - _SENTENCE_REACH, 0) : start])[-1]
        later = _SENTENCE_END.split(text[start : end + _SENTENCE_REACH])[0]
        return bool(self._vocabulary.regex(pattern).search(earlier + later))

    def sense(self, senses: Iterable[Sense]) -> Sense | None:
        """The first that fits here."""
        for sense in senses:
            if (
                sense.name_follows in (None, self.name_follows)
                and (not sense.before or self.follows(sense.before))
                and (not sense.after or self.precedes(sense.after))
                and (not sense.mentions or self.mentions(sense.mentions))
            ):
                return sense
        return None

    @cached_property
    def name_follows(self) -> bool:
        """A capital follows, and not on a word that opens sentences."""
        found = re.match(rf" *({LETTER}[\w']*)(\.?)", self.after)
        if not found or not found[1][0].isupper():
            return False
        is_initial = len(found[1]) == 1 and bool(found[2])
        return is_initial or found[1].lower() not in self._vocabulary.words("openers")

    @cached_property
    def unit(self) -> Noun | None:
        """The unit that follows, if it is one wherever it stands."""
        found = re.match(rf"[ -]?({UNIT})(\.?)", self.after)
        senses = self._vocabulary.unit_senses(found[1], found[2]) if found else ()
        sure = [each.reading for each in senses if not (each.is_cued or each.after)]
        return Noun.parse(sure[0]) if sure else None

    @property
    def is_measure(self) -> bool:
        """A unit or a currency follows."""
        return bool(self.unit or self.precedes(" ?(?:{currencies}|{measures})"))

    @property
    def counts(self) -> bool:
        """What follows is measured or counted by a number here."""
        return self.is_measure or bool(self.precedes(" {plural}"))

    def full_stop(self, before_names: bool = False) -> str:
        """Gives "." if the dot that closes an abbreviation closes the sentence too.

        `before_names` is for one that often stands before a capital, as in "U.S. Army".
        """
        rest = self.after.lstrip(" \"')]¿¡")
        may_be_a_noun = self._vocabulary.capitalises_nouns and not self.precedes(r" \w+:")
        goes_on = (before_names or may_be_a_noun) and self.name_follows
        ends = not rest or (rest[0].isupper() and not goes_on)
        return "." if self[0].endswith(".") and ends else ""
