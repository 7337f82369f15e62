"""How often a corpus has each phoneme, and words that would add the rare ones."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice

from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.language import table
from tacotron_tf.text.symbols import ARPABET, PAD, SymbolTable

RARE = 10  # A phoneme heard fewer times is seldom learnt.
_EXAMPLES = 3

ENGLISH_EXAMPLES = table("""
    B boat baby rub, CH chair teacher watch, D day ladder road, DH this mother smooth,
    F fish coffee leaf, G go bigger dog, HH house ahead who, JH judge magic bridge,
    K key pocket back, L light yellow ball, M moon summer time, N nose dinner rain,
    NG sing finger long, P pen happy cup, R red sorry car, S sun lesson bus, SH ship ocean wish,
    T top attack cat, TH thin nothing bath, V voice river love, W water away queen,
    Y yes yard music, Z zoo busy nose, ZH measure vision usual,
    AA0 october cartoon, AA1 father hot stop, AA2 robot postcard, AE0 campaign fantastic,
    AE1 cat hand apple, AE2 backpack photograph, AH0 about sofa banana, AH1 cup love sun,
    AH2 haircut understand, AO0 already portray, AO1 law door talk, AO2 airport football,
    AW0 foundation ourselves, AW1 house now loud, AW2 lighthouse playground, AY0 idea gigantic,
    AY1 time sky light, AY2 sunshine exercise, EH0 employ embrace, EH1 bed head yes,
    EH2 weekend alphabet, ER0 water doctor, ER1 bird turn learn, ER2 network homework,
    EY0 vacation chaotic, EY1 day rain cake, EY2 birthday railway, IH0 music begin,
    IH1 sit fish big, IH2 lipstick interrupt, IY0 happy city, IY1 see green team,
    IY2 athlete centipede, OW0 window yellow, OW1 go boat home, OW2 rainbow telephone,
    OY0 invoice envoy, OY1 boy voice coin, OY2 cowboy viewpoint, UH0 fulfill, UH1 book good put,
    UH2 notebook childhood, UW0 value issue, UW1 blue food shoe, UW2 bedroom attitude""")


def count_phonemes(store: FeatureStore) -> dict[str, int]:
    """For each spoken symbol of the store's table. It is empty for a corpus without text."""
    counts = Counter(symbol for clip in store.all_clips for symbol in clip.symbols)
    return {
        symbol: counts[index]
        for index, symbol in enumerate(store.symbols.symbols)
        if counts and symbol != PAD and not SymbolTable.is_pause(symbol)
    }


def rare_phonemes(coverage: Mapping[str, int]) -> list[str]:
    """The rarest first. An English vowel's stresses count together, as some hardly occur."""
    totals: Counter[str] = Counter()
    for symbol, number in coverage.items():
        totals[symbol.rstrip("012") if symbol in ARPABET else symbol] += number
    return sorted((name for name in totals if totals[name] < RARE), key=totals.__getitem__)


def example_words(store: FeatureStore, symbols: Iterable[str]) -> dict[str, list[str]]:
    """Common words for English phonemes, and for any other symbol words from the corpus itself."""
    front_end = FrontEnd(store.text)
    examples = {}
    for symbol in symbols:
        common = ENGLISH_EXAMPLES.get(symbol.removeprefix("@"))
        if common and store.text.resolved_mode != "characters":
            examples[symbol] = common.split()
            continue
        index = store.symbols.index[symbol]
        clips = islice((clip for clip in store.all_clips if index in clip.symbols), _EXAMPLES)
        words = (word for clip in clips for word in front_end.transcript(clip.text).words)
        found = dict.fromkeys(word.spoken for word in words if symbol in word.symbols)
        examples[symbol] = list(found)[:_EXAMPLES]
    return examples
