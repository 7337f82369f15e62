"""Dutch grammar: its numbers and fractions. Its words are in `languages/nl/`."""

from tacotron_tf.text.language import joined
from tacotron_tf.text.languages.identify import common_words
from tacotron_tf.text.normalization.locale import Context, Fraction, Locale
from tacotron_tf.text.normalization.number_words import CldrNumbers
from tacotron_tf.text.normalization.rules import language_of


class _DutchNumbers(CldrNumbers):
    def _say(self, value: int, kind: str) -> str:
        if kind == "ordinal":
            return super()._say(value, kind)
        if value == 1:
            return "één"  # Without its accents it is the article, which sounds different.
        if 1100 <= value < 2000:  # Years and amounts alike are said in hundreds.
            rest = super()._say(value % 100, "cardinal") if value % 100 else ""
            return f"{super()._say(value // 100, 'cardinal')}honderd{rest}"
        return super()._say(value, "cardinal")


class _Dutch(Locale):
    def is_singular(self, at: Context) -> bool:
        return super().is_singular(at) or bool(at.follows(r"(?<!\d)1 {1,2}1/2 ?"))

    def fraction(self, value: Fraction, at: Context | None) -> str:
        whole = self.numbers.whole(value.whole)
        if value[1:] == ("1", "2"):
            noun = (at.unit.one if at.unit else at.following) if at else ""
            is_bare = noun in common_words("nl") or self.regex("{neuter}|").fullmatch(noun)
            half = "half" if is_bare else "halve"
            if value.whole == "1":
                return f"ander{half}"
            return joined(whole and f"{whole} en", "een", half)
        if value[1:] in (("1", "4"), ("3", "4")):
            return joined(whole, "een kwart" if value.numerator == "1" else "drie kwart")
        return super().fraction(value, at)


DUTCH = language_of(_Dutch("nl", _DutchNumbers("nl", ",")))
