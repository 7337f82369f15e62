"""Whether a corpus is fit to train on, by its faults, length and phonemes, and what to do first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from tacotron_tf.audio.quality import REMEDIES as SOUND_REMEDIES
from tacotron_tf.corpus.entries import Findings
from tacotron_tf.corpus.store import FeatureStore
from tacotron_tf.pages import Level
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.language import table
from tacotron_tf.text.symbols import ARPABET, PAD, SymbolTable

FINE_TUNING_MINUTES = 5
FROM_SCRATCH_MINUTES = 45
KEEP_FLAG = "--hparams corpus.skip_mismatched=false"

# The shares of the clips from which a problem is worth mending, and spoils the voice.
_NOTABLE_SHARE, _GRAVE_SHARE = 0.05, 0.3
_MOST_STEPS = 4
_DENOISING = (
    " If you cannot record again, train with --hparams corpus.denoise=true, which takes up to "
    "20 dB off a steady hiss or hum."
)

PROBLEMS = {  # By kind of finding: its name, and what to do about it.
    "noisy": ("Background noise", SOUND_REMEDIES["noisy"] + _DENOISING),
    "echo": ("Echo", SOUND_REMEDIES["echo"]),
    "clipped": ("Clipping", SOUND_REMEDIES["clipped"]),
    "quiet": ("A low level", SOUND_REMEDIES["quiet"]),
    "low_bandwidth": ("A narrow bandwidth", SOUND_REMEDIES["low_bandwidth"]),
    "mismatched": (
        "A transcript that may not match",
        "Listen, and write what was said: letters that were spelt out as capitals, numbers as "
        f"words. If the transcripts are right, keep the clips with {KEEP_FLAG}",
    ),
    "all_mismatched": ("The transcripts as a whole", ""),
    "rows_slip": ("Shifted rows", ""),
    "slipped": ("Another row's transcript", "Mend the list, and prepare it again."),
    "missing": ("A missing audio file", "Check the names in the list, and --corpus_root."),
    "no_text": ("No transcript", "Write one, or have --draft write it."),
    "too_long": ("Overlong audio", "Cut the clips, or raise corpus.max_seconds."),
    "silent": ("Silence", "Check that the right microphone is chosen, and record again."),
    "duplicate": ("Duplicate audio", "Check that each row names its own file."),
}

RARE = 10  # A phoneme heard fewer times is seldom learnt.
_EXAMPLES = 3  # Words for each rare phoneme.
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


@dataclass(frozen=True)
class Verdict:
    level: Level
    headline: str
    amount: str  # How much speech there is, and what that is enough for.
    steps: tuple[str, ...]  # What to do, the most important first.

    def advice(self) -> list[tuple[str, str]]:
        """Each step, after words that say how urgent it is."""
        is_ready = self.level == "good"
        first, later = ("Optional:", "Also:") if is_ready else ("Do this first:", "Then:")
        return [(later if index else first, step) for index, step in enumerate(self.steps)]

    def lines(self) -> Iterator[str]:
        yield f"{self.headline} {self.amount}"
        yield from map(" ".join, self.advice()[:1])


def problem_of(kind: str) -> tuple[str, str]:
    return PROBLEMS.get(kind) or (kind.replace("_", " ").capitalize(), "")


def judge_corpus(
    findings: Findings, kept: int, seconds: float, coverage: Mapping[str, int]
) -> Verdict:
    """`coverage` is empty for a corpus without text, whose needs depend on the model."""
    total = kept + len(findings.skipped)
    counts = _count_problems(findings)
    grave = [kind for kind, n in counts.items() if n >= _GRAVE_SHARE * total and kind != "quiet"]
    notable = [kind for kind, n in counts.items() if n >= _NOTABLE_SHARE * total]
    too_little = bool(coverage) and seconds < 60 * FINE_TUNING_MINUTES

    steps = [each.reason for each in findings.warnings if each.kind == "all_mismatched"]
    slips = [each.reason for each in findings.warnings if each.kind == "rows_slip"]
    level: Level
    if not kept:
        level, headline = "bad", "No clip is usable."
    elif steps:
        level, headline = "bad", "Do not train yet: the transcripts may not match the recordings."
    elif grave:
        level, headline = "bad", f"Do not train yet: {_extent(grave[0], counts, total)}."
    elif slips:
        level, headline = "warn", f"You can train, but {_extent('slipped', counts, total)}."
    elif too_little:
        level, headline = "warn", "There is not enough speech for a good voice yet."
    elif notable:
        level, headline = "warn", f"You can train, but {_extent(notable[0], counts, total)}."
    else:
        level, headline = "good", "This corpus is ready to train on."

    def mend(kind: str) -> str:
        extent = _extent(kind, counts, total)
        remedy = problem_of(kind)[1] or "The report gives each one's reason."
        return f"{extent[0].upper()}{extent[1:]}. {remedy}"

    counts.pop("slipped", None)  # The slips themselves say more.
    urgent = [kind for kind in dict.fromkeys(grave + notable) if kind in counts]
    steps += *slips, *map(mend, urgent)
    if too_little:
        steps.append(f"Record more, until there are at least {FINE_TUNING_MINUTES} minutes.")
    steps += (mend(kind) for kind in counts if kind not in urgent)
    if rare := rare_phonemes(coverage):
        steps.append(f"Record words with the sounds heard under {RARE} times: {_some(rare)}.")
    return Verdict(level, headline, _amount(seconds, bool(coverage)), tuple(steps[:_MOST_STEPS]))


def _count_problems(findings: Findings) -> dict[str, int]:
    """Clips by kind, the commonest first. Of the warnings, only those that can harm the voice."""
    harmful = (each for each in findings.warnings if each.kind in (*SOUND_REMEDIES, "mismatched"))
    cases = {(each.kind, each.source, each.line, each.id) for each in (*findings.skipped, *harmful)}
    return dict(Counter(kind for kind, *_ in sorted(cases)).most_common())


def _extent(kind: str, counts: Mapping[str, int], total: int) -> str:
    """Such as "3 of 40 clips have echo"."""
    number = counts[kind]
    clips = f"{number} of {total} clips"
    if kind in PROBLEMS:
        return f"{clips} {'has' if number == 1 else 'have'} {PROBLEMS[kind][0].lower()}"
    return f"{clips} {'was' if number == 1 else 'were'} skipped ({kind.replace('_', ' ')})"


def _amount(seconds: float, has_text: bool) -> str:
    minutes = seconds / 60
    speech = f"It has {minutes:.{int(minutes < 10)}f} minutes of usable speech"
    if not has_text:
        return f"{speech}."
    if minutes >= FROM_SCRATCH_MINUTES:
        return f"{speech}, which is enough to train a voice from scratch."
    if minutes >= FINE_TUNING_MINUTES:
        return (
            f"{speech}: enough to fine-tune a voice with --init_from, while training from scratch "
            "needs about an hour."
        )
    return (
        f"{speech}, which is only enough for a trial. Fine-tuning needs {FINE_TUNING_MINUTES} "
        "minutes, and training from scratch about an hour."
    )


def _some(phonemes: list[str], most: int = 6) -> str:
    """Such as "ZH (measure), OY (boy) and 3 more"."""
    shown = []
    for name in phonemes[:most]:
        words = ENGLISH_EXAMPLES.get(name) or ENGLISH_EXAMPLES.get(f"{name}1")
        shown.append(f"{name} ({words.split()[0]})" if words else name)
    return ", ".join(shown) + (f" and {len(phonemes) - most} more" if phonemes[most:] else "")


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
