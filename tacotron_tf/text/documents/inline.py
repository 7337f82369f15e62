"""What shows only in a block's whole text: formulas, footnote marks and web addresses."""

import itertools
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from tacotron_tf.text.documents.formulas import FORMULA
from tacotron_tf.text.documents.markup import Run

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RAISE = str.maketrans("0123456789", _RAISED)
_FOUND = re.compile(
    rf"(?P<formula>{FORMULA.pattern})"
    # Notes count from 1, and "the list [1, 2]" cites nothing.
    r"|(?P<mark>(?<![ =])(?<!\blist)(?<!\barray|\brange)(?<!\binterval)(?<!\bvector) ?"
    r"\[(?:[1-9]\d{0,2}(?:(?:, ?|[-–])\d{1,3}){0,8}|\^[\w-]{1,30}|[*†‡]|(?:note|nb) \d+"
    r"|citation needed|edit)\]| ?【[\d:]+†[^】]{0,80}】|(?<=[.,;:])\[[a-z]\]"
    # A raised number is a power after a unit, a letter or a number, and a mark after anything else.
    r"|(?:(?<=[.,;:!?\"”’])|(?<=[^\W\d_]{3})(?<!\bsin|\bcos|\btan|\blog)|(?<=\b\d{4}))"
    rf"(?<![{_RAISED}])[{_RAISED}]+(?:,[{_RAISED}]+)*| [{_RAISED}]+(?!\S))"
    r"|(?P<address>\bhttps?://(?:www\.)?(?P<site>[\w-]+(?:\.[\w-]+)*)(?:[^\s<>]*[\w/=])?)"
)


def after_initial(initial: Run, run: Run) -> list[Run]:
    """A drop capital's picture with the text after it, which may have the letter again."""
    text = run.text.lstrip()
    if text.lstrip("\"'“‘")[:1] == initial.text[-1]:
        return [run]
    is_word = initial.text[-1] in "AIO" and text != run.text
    return [initial, run if is_word else run.cut(len(run.text) - len(text), len(run.text))]


def tidied(runs: list[Run], left_out: Counter[str]) -> Iterator[Run]:
    """One block's runs, less the marks, with formulas as runs, and with addresses cut to sites."""
    text = "".join(run.text if run.kind == "text" else "`" * len(run.text) for run in runs)
    starts = [0, *itertools.accumulate(len(run.text) for run in runs)]

    def between(first: int, stop: int) -> Iterator[Run]:
        index = bisect_right(starts, first) - 1
        while first < stop and starts[index] < stop:
            yield runs[index].cut(max(first - starts[index], 0), stop - starts[index])
            index += 1

    done = 0
    for found in _FOUND.finditer(text):
        yield from between(done, found.start())
        done = found.end()
        if found["formula"]:
            parts = list(between(*found.span()))
            yield parts[0]._replace(text=found[0], end=parts[-1].end, kind="formula")
        elif found["address"]:
            yield from between(*found.span("site"))
            left_out["link address"] += 1
        else:
            left_out["footnote mark"] += 1
    yield from between(done, len(text))
