"""Tells kinds of question apart by their words, and finds where the pitch should rise."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tacotron_tf.text.language import read_data, words
from tacotron_tf.text.sentence import Word
from tacotron_tf.text.symbols import GAP

_LONGEST_TAG = 4  # Words, as in "don't you think so".


class QuestionWords(NamedTuple):
    """What a language's questions are known by. All are in lower case."""

    wh: frozenset[str]
    lead_ins: frozenset[str]  # May stand before a wh-word: "and why", "to whom".
    subordinators: frozenset[str]  # Open a clause that is not the question: "when you leave".
    auxiliaries: frozenset[str]  # Open a yes-or-no question.
    subjects: frozenset[str]
    tags: frozenset[str]
    unaccented: frozenset[str]  # At the end of a question, the rise starts before these.
    alternative: str
    no_choice_before: frozenset[str]  # After these, "or" offers no choice: "any cats or dogs".
    no_choice_after: frozenset[str]  # Nor does it just before these: "a day or two".
    any_verb_inverts: bool  # As in "kommst du", where English needs an auxiliary.


QUESTION_WORDS = {
    language: QuestionWords(**row["grammar"] | {k: words(v) for k, v in row["words"].items()})
    for language, row in read_data("languages/questions.toml").items()
}


class Question(NamedTuple):
    kind: Literal["yes_no", "wh", "alternative"]
    # The words over which the pitch rises. An alternative question falls again after them.
    rising: range = range(0)


def classify(question: Sequence[Word], known: QuestionWords) -> Question:
    """Declarative and tag questions count as yes-or-no questions."""
    spoken = [word.spoken.replace("’", "'") for word in question]
    stops = [index + 1 for index, word in enumerate(question[:-1]) if word.mark != GAP]
    starts = [0, *stops]
    clauses = [spoken[a:b] for a, b in zip(starts, [*stops, len(spoken)], strict=True)]
    if not (starts[-1] >= 3 and _is_tag(clauses[-1], known)):
        if _asks_wh(clauses, known):
            return Question("wh")
        if choice := _choice(spoken, known):
            return Question("alternative", _from_last_accent(spoken, 0, choice, known))
    return Question("yes_no", _from_last_accent(spoken, starts[-1], len(spoken), known))


def _is_tag(clause: Sequence[str], known: QuestionWords) -> bool:
    if known.tags.issuperset(clause):
        return True
    is_short = 2 <= len(clause) <= _LONGEST_TAG
    return is_short and clause[0] in known.auxiliaries and clause[1] in known.subjects


def _asks_wh(clauses: Sequence[Sequence[str]], known: QuestionWords) -> bool:
    """The first clause that opens like a question decides, so a name or an "if" is passed over."""
    for number, clause in enumerate(clauses, 1):
        start = next((i for i, word in enumerate(clause) if word not in known.lead_ins), 0)
        first, second, third, *_ = *clause[start:], "", ""
        has_verb = not known.auxiliaries.isdisjoint((second, third))
        has_verb |= known.any_verb_inverts and third in known.subjects
        is_inverted = has_verb and second not in known.subjects
        if first in known.subordinators and number < len(clauses) and not is_inverted:
            continue
        if first.partition("'")[0] in known.wh:
            return True
        if second and first in known.auxiliaries:  # Alone it is a name: "Will, where is it?"
            return False
        if known.any_verb_inverts and not known.subjects.isdisjoint((first, second)):
            return False
    return False


def _choice(spoken: Sequence[str], known: QuestionWords) -> int | None:
    """The place of the "or" that offers a choice."""
    for at in reversed(range(1, len(spoken) - 1)):
        is_or = spoken[at] == known.alternative and spoken[at + 1] not in known.no_choice_after
        if is_or and known.no_choice_before.isdisjoint(spoken[:at]):
            return at
    return None


def _from_last_accent(spoken: Sequence[str], start: int, stop: int, known: QuestionWords) -> range:
    accented = (i for i in reversed(range(start, stop)) if spoken[i] not in known.unaccented)
    return range(next(accented, stop - 1), stop)
