"""Words to coded sounds: the lexicon, the dictionary, and then letter-to-sound."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from tacotron_tf.export.saved_model.text.strings import (
    Lookup,
    coded,
    first_of,
    matches,
    only_if,
    rewrite,
)
from tacotron_tf.text.g2p.english import dictionary, letter_to_sound
from tacotron_tf.text.g2p.english.pronouncer import known_words, letter_name
from tacotron_tf.text.languages.en import acronyms
from tacotron_tf.text.symbols import ARPABET, LETTERS, VOWELS, SymbolTable

_LONGEST_LISTED_ACRONYM = 5


class Letters(tf.Module):
    """For a voice that reads characters."""

    def __init__(self, table: SymbolTable, lexicon: Mapping[str, str]) -> None:
        super().__init__()
        self.lexicon = Lookup(lexicon)
        self.letters = Lookup({letter: coded([letter], table) for letter in LETTERS})

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        words = tf.strings.lower(words)
        return first_of(self.lexicon(words), self.letters.each_character(words))


class Pronunciations(tf.Module):
    def __init__(self, table: SymbolTable, lexicon: Mapping[str, str]) -> None:
        super().__init__()
        code = {phoneme: coded([phoneme], table) for phoneme in ARPABET}
        known = {word: "".join(map(code.__getitem__, sounds)) for word, sounds in known_words()}
        self.known = Lookup(known | dict(lexicon))
        self.endings = Lookup({code[p]: coded(dictionary.with_s((p,))[1:], table) for p in ARPABET})
        self.names = Lookup({letter: coded(letter_name(letter), table) for letter in LETTERS})
        self.letter_ids = Lookup({letter: str(index) for index, letter in enumerate(LETTERS)})
        self._code = code

    def __call__(self, words: tf.Tensor) -> tf.Tensor:
        """[N] -> [N]. A lone capital is the name of that letter."""
        lower = tf.strings.lower(words)
        stem = only_if(matches(lower, ".*'s"), self.known(rewrite(lower, ("'s$", ""))))
        sounds = first_of(
            only_if(words == "A", self.names(lower)),
            self.known(lower),
            stem + self.endings(rewrite(stem, ("^.*(.)$", r"\1"))),
        )
        unknown = tf.where((sounds == "") & (words != ""))
        guesses = tf.cond(
            tf.size(unknown) > 0,
            lambda: self._guess(tf.gather_nd(lower, unknown)),
            lambda: tf.zeros([0], tf.string),
        )
        return tf.tensor_scatter_nd_update(sounds, unknown, guesses)

    def _guess(self, words: tf.Tensor) -> tf.Tensor:
        """`LetterToSound.__call__` for [W] words at once, padded to K letters."""
        network = letter_to_sound.bundled()
        letters = tf.strings.bytes_split(words).to_tensor()  # [W, K]
        is_letter = letters != ""
        mask = tf.cast(is_letter, tf.float32)[..., None]
        ids = tf.strings.to_number("0" + self.letter_ids(letters), tf.int32)
        x = tf.gather(network.embedding, ids) * mask
        for block in network.blocks:
            x = (x + tf.nn.relu(_convolve(block, x))) * mask
        logits = _convolve(network.output, x)

        chunks = [chunk.split() for chunk in network.chunks]
        chunk = tf.argmax(logits[..., :-3], -1, tf.int32)  # [W, K]
        has_vowel = tf.gather([any(p in VOWELS for p in c) for c in chunks], chunk) & is_letter
        weak, primary, secondary = tf.unstack(logits[..., -3:], 3, axis=-1)
        claim = tf.where(has_vowel, primary - tf.maximum(weak, secondary), -np.inf)
        is_primary = tf.range(tf.shape(claim)[1]) == tf.argmax(claim, -1, tf.int32)[:, None]
        stress = tf.where(is_primary, 1, 2 * tf.cast(secondary > weak, tf.int32))
        stressed = [
            "".join(self._code[p + digit * (p in VOWELS)] for p in each)
            for each in chunks
            for digit in "012"
        ]
        sounds = only_if(is_letter, tf.gather(stressed, 3 * chunk + stress))
        return tf.where(
            tf.reduce_any(has_vowel, axis=1),
            tf.strings.reduce_join(sounds, axis=1),
            self.names.each_character(words),
        )


class Capitals(tf.Module):
    """Parts "FBI" into "F B I" and "PowerShell" into "Power Shell", as `acronyms` does."""

    def __init__(self) -> None:
        super().__init__()
        listed = {word.upper() for word, _ in dictionary.entries() if word.isalpha()}
        short = (word for word in listed if len(word) <= _LONGEST_LISTED_ACRONYM)
        spelled = {*filter(acronyms.is_spelled, short), *acronyms.SPELLED, *acronyms.ALSO_WORDS}
        self.verdicts = Lookup(
            {w: "spell" if w in spelled else "say" for w in sorted(listed | spelled)}
        )

    def split_mixed(self, tokens: tf.Tensor) -> tf.Tensor:
        stem = rewrite(tokens, ("'s$", ""))
        is_listed = (self.verdicts(tf.strings.upper(stem)) != "") & (tf.strings.length(stem) > 3)
        apart = rewrite(tokens, ("([a-z])([A-Z])", r"\1 \2"), ("([A-Z])([A-Z][a-z]{2})", r"\1 \2"))
        return tf.where(is_listed, tokens, apart)

    def spell(self, words: tf.Tensor) -> tf.Tensor:
        stem = rewrite(words, ("(?:'?s|'S)$", ""))
        verdict = self.verdicts(stem)
        is_awkward = matches(stem, "[^AEIOUY]+|.{2,3}|[AEIOU]...") | (
            matches(stem, ".{2,6}") & ~matches(stem, acronyms.SAYABLE)
        )
        spelled = matches(stem, "[A-Z]{2,}") & tf.where(
            verdict == "", is_awkward, verdict == "spell"
        )
        letters = rewrite(stem, ("(.)", r" \1")) + only_if(stem != words, "'s")
        return tf.where(spelled, letters, words)


def _convolve(layer: letter_to_sound.Convolution, x: tf.Tensor) -> tf.Tensor:
    """[W, K, C] -> [W, K, outputs], as one matrix product."""
    width, length = len(layer.kernel), tf.shape(x)[1]
    reach = width // 2 * layer.dilation
    padded = tf.pad(x, [[0, 0], [reach, reach], [0, 0]])
    taps = [padded[:, tap * layer.dilation :][:, :length] for tap in range(width)]
    return tf.concat(taps, axis=-1) @ layer.kernel.reshape(-1, len(layer.bias)) + layer.bias
