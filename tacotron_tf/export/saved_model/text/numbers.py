"""Number tokens to words, from tables that the Python front end fills."""

import tensorflow as tf

from tacotron_tf.export.saved_model.text import tokens as patterns
from tacotron_tf.export.saved_model.text.strings import (
    Lookup,
    any_of,
    first_of,
    matches,
    only_if,
    rewrite,
)
from tacotron_tf.text.languages.en import context, dates, numbers

_GROUPS = len(numbers.SCALES)


class NumberReader(tf.Module):
    def __init__(self) -> None:
        super().__init__()
        self.digits = Lookup({str(digit): numbers.cardinal(digit) for digit in range(10)})
        self.groups = Lookup({f"{value:03}": numbers.cardinal(value) for value in range(1, 1000)})
        self.years = Lookup({str(year): numbers.year(str(year)) for year in range(1000, 2100)})
        ends = (*range(101), *(1000**scale for scale in range(1, _GROUPS)))
        self.ordinals = Lookup(
            {numbers.cardinal(end).split()[-1]: numbers.ordinal(end).split()[-1] for end in ends}
        )

    def __call__(self, tokens: tf.Tensor, before: tf.Tensor, after: tf.Tensor) -> tf.Tensor:
        """[N] tokens, and each one's neighbours -> words, or "" for what is no number."""
        is_ordinal = matches(tokens, patterns.ORDINAL)
        written = only_if(is_ordinal | matches(tokens, patterns.NUMBER), tokens)
        whole = self._whole(rewrite(written, (r"\..*|\D", "")))
        fraction = self.digits.each_character(rewrite(written, (r"^[^.]*\.?", "")), " ")
        ordinal = rewrite(whole, (r"\w+$", "")) + self.ordinals(rewrite(whole, (".* ", "")))
        return first_of(
            only_if(is_ordinal, ordinal),
            only_if(_is_year(tokens, before, after), self.years(tokens)),
            whole + only_if(fraction != "", " point " + fraction),
        )

    def _whole(self, digits: tf.Tensor) -> tf.Tensor:
        fits = matches(digits, rf"[1-9]\d{{0,{3 * _GROUPS - 1}}}")
        padded, words = "000" * _GROUPS + digits, ""
        for index, scale in enumerate(numbers.SCALES, start=1):
            group = self.groups(tf.strings.substr(padded, -3 * index, 3))
            words = only_if(group != "", group + f" {scale} ") + words
        return tf.where(fits, tf.strings.strip(words), self.digits.each_character(digits, " "))


def _is_year(tokens: tf.Tensor, before: tf.Tensor, after: tf.Tensor) -> tf.Tensor:
    """As `dates.bare_year` judges it."""
    is_recent = matches(tokens, r"1[5-9]\d\d|20\d\d")
    is_plural = matches(after, "[a-z][a-z']*s") & ~matches(after, any_of(context.NOT_PLURALS))
    counts = is_plural | matches(after, any_of({*dates.COUNTED, *context.IRREGULAR_PLURALS, "%"}))
    before = tf.strings.lower(before)
    return tf.where(
        counts,
        is_recent & matches(before, "in|since|year"),
        is_recent | matches(before, any_of(dates.YEAR_CUES)),
    )
