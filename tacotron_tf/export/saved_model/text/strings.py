"""Small string operations that the stages share. Patterns are RE2's, which has no lookaround."""

import re
from collections.abc import Iterable, Mapping

import tensorflow as tf

from tacotron_tf.text.symbols import SymbolTable

FIRST_CODE = 0xE000
SENTENCE_END, PARAGRAPH_END = "|", "~"  # Each follows the mark that ends it.


def coded(symbols: Iterable[str], table: SymbolTable) -> str:
    ids = table.ids([near for symbol in symbols for near in table.nearest(symbol)])
    return "".join(chr(FIRST_CODE + each) for each in ids)


def any_of(names: Iterable[str]) -> str:
    """A pattern for the longest of these."""
    ordered = sorted(names, key=lambda name: (-len(name), name))
    return f"(?:{'|'.join(map(re.escape, ordered))})"


def matches(strings: tf.Tensor, pattern: str) -> tf.Tensor:
    return tf.strings.regex_full_match(strings, pattern)


def rewrite(strings: tf.Tensor, *rules: tuple[str, str]) -> tf.Tensor:
    for pattern, replacement in rules:
        strings = tf.strings.regex_replace(strings, pattern, replacement)
    return strings


def first_of(*choices: tf.Tensor) -> tf.Tensor:
    """For each element, the first choice that is not empty."""
    *earlier, result = choices
    for choice in reversed(earlier):
        result = tf.where(tf.not_equal(choice, ""), choice, result)
    return result


def only_if(condition: tf.Tensor, strings: tf.Tensor | str) -> tf.Tensor:
    return tf.where(condition, strings, "")


class Lookup(tf.Module):
    """Strings by string, and "" for any other key."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        super().__init__()
        keys, values = zip(*({"": ""} | dict(entries)).items(), strict=True)
        self.table = tf.lookup.StaticHashTable(
            tf.lookup.KeyValueTensorInitializer(keys, values), ""
        )

    def __call__(self, keys: tf.Tensor) -> tf.Tensor:
        return self.table.lookup(keys)

    def each_character(self, strings: tf.Tensor, separator: str = "") -> tf.Tensor:
        """[N] ASCII strings, looked up a character at a time."""
        found = tf.ragged.map_flat_values(self, tf.strings.bytes_split(strings))
        return tf.strings.reduce_join(found, axis=1, separator=separator)
