"""The little of CSS that a listener needs: what is hidden, raised, or set in the margin."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import tinycss2

LONGEST_SHEET = 1_000_000  # Characters. The rest is passed over.

_PROPERTIES = ("display", "visibility", "vertical-align", "position", "float")
_MEDIA = re.compile(r"(?i)(?:^|,)\s*(?:only )?(?:all|screen|speech)\s*(?:,|$)")
_COMPOUND = re.compile(r"\*|[\w-]*(?:[.#][\w-]+)*")
_MOST_RULES = 64  # For one name. Each is tried on every element that has it.

Names = frozenset[str]  # An element's tag, ".class" for each class, and "#id".


class _Rule(NamedTuple):
    precedence: tuple[int, ...]
    selector: list[tuple[Names, bool]]  # Names, and whether a child must follow.
    name: str
    value: str


def names_of(tag: str, attributes: Mapping[str, str]) -> Names:
    classes = (f".{name}" for name in attributes.get("class", "").split())
    return frozenset((tag, *classes, f"#{attributes.get('id', '')}"))


class StyleSheet:
    """Knows selectors by tag, class, id and ancestry. Rules with any other are passed over."""

    def __init__(self) -> None:
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        self._sheets = 0

    def add(self, css: str) -> None:
        self._sheets += 1
        try:
            parsed = _rules_in(css)
        except RecursionError:  # Brackets nested by the thousand.
            return
        for rule in parsed:
            rules = self._rules[min(rule.selector[-1][0])]
            rules.append(rule._replace(precedence=(*rule.precedence, self._sheets, len(rules))))
            del rules[_MOST_RULES:]

    def style_of(self, names: Names, ancestors: Sequence[Names], own: str) -> dict[str, str]:
        """The properties that apply to an element. `own` is its style attribute."""
        rules = sorted(rule for name in names for rule in self._rules.get(name, ()))
        style = {r.name: r.value for r in rules if _matches(r, names, ancestors)}
        declared = _declarations(own[:LONGEST_SHEET]) if own else ()
        return style | {name: value for name, value, _ in declared}


@functools.lru_cache(maxsize=4)  # A book's pages share their sheets.
def _rules_in(css: str) -> list[_Rule]:
    rules = []
    for rule in _qualified_rules(css[:LONGEST_SHEET]):
        declared = list(_declarations(rule.content))
        for written in tinycss2.serialize(rule.prelude).split(",") if declared else ():
            if selector := _selector(written):
                specificity = (written.count("#"), written.count("."), len(selector))
                for name, value, is_important in declared:
                    rules.append(_Rule((is_important, *specificity), selector, name, value))
    return rules


def _qualified_rules(css: str) -> Iterator[Any]:
    for rule in tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule":
            yield rule
        is_media = getattr(rule, "lower_at_keyword", "") == "media"
        if is_media and _MEDIA.search(tinycss2.serialize(rule.prelude)):
            inner = tinycss2.parse_rule_list(rule.content or [])
            yield from (each for each in inner if each.type == "qualified-rule")


def _declarations(content: Any) -> Iterator[tuple[str, str, bool]]:
    for each in tinycss2.parse_declaration_list(content, skip_comments=True):
        if each.type == "declaration" and each.lower_name in _PROPERTIES:
            value = next((token.lower_value for token in each.value if token.type == "ident"), "")
            yield each.lower_name, value, each.important


def _selector(written: str) -> list[tuple[Names, bool]]:
    selector = []
    for compound, child in re.findall(r"([^\s>]+)\s*(>?)", written[:200]):
        if not _COMPOUND.fullmatch(compound):
            return []
        selector.append((frozenset(re.findall(r"[.#]?[\w-]+", compound)), bool(child)))
    return selector if selector and selector[-1][0] else []


def _matches(rule: _Rule, names: Names, ancestors: Sequence[Names]) -> bool:
    if not rule.selector[-1][0] <= names:
        return False
    upwards = reversed(ancestors)
    for wanted, is_parent in reversed(rule.selector[:-1]):
        fits = (wanted <= ancestor for ancestor in upwards)
        if not (next(fits, False) if is_parent else any(fits)):
            return False
    return True
