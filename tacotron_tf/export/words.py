"""The lists of words that exports hold, for runtimes that lack the Python front end."""

import functools
from collections.abc import Iterable, Sequence

from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.g2p.english import dictionary
from tacotron_tf.text.g2p.english.pronouncer import known_words
from tacotron_tf.text.g2p.notation import as_ipa


def word_sounds(spec: VoiceSpec, others: Iterable[str]) -> dict[str, list[str]]:
    """As symbols of the voice's table: CMUdict if it reads English, its lexicon, and `others`."""
    mode, front_end = spec.text.resolved_mode, FrontEnd(spec.text, spec.symbols)
    found: dict[str, Sequence[str]] = {}
    for word, phonemes in known_words() if spec.text.base_language == "en" else ():
        found[word] = (
            phonemes if mode == "phonemes" else as_ipa(phonemes) if mode == "espeak" else word
        )
    own = (*front_end.lexicon.sounds, *front_end.lexicon.respellings)
    for word in (*others, *own, *(f"{each}'s" for each in own)):
        spoken = front_end.transcript(word).words
        found[word] = [symbol for each in spoken for symbol in (*each.symbols, each.mark)][:-1]
    nearest = functools.cache(spec.symbols.nearest)
    sounds = {word: [near for each in found[word] for near in nearest(each)] for word in found}
    return {word: each for word, each in sounds.items() if each and " " not in word}


def dictionary_notice() -> dict[str, bytes]:
    """By name, the notice that must go with any list made from CMUdict."""
    return {"cmudict.LICENSE": (dictionary.DATA / "cmudict.LICENSE").read_bytes()}
