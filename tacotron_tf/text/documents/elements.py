"""What HTML's elements mean to a listener. Markdown is described in the same terms.

Of their CSS, a listener needs only what is hidden, raised, or set in the margin.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import tinycss2

from tacotron_tf.text.frontend.grouping import PARAGRAPH_PAUSE
from tacotron_tf.text.language import table, words
from tacotron_tf.text.sentence import Prosody

# Seconds, on top of the pause between any two sentences.
ITEM_PAUSE = 0.2
BEFORE_HEADING = 1.2
AFTER_HEADING = 0.8
SCENE_PAUSE = 1.8

HEADINGS = {f"h{level}": level for level in range(1, 7)}
_PARAGRAPHS = words("""
    p ul ol dl table blockquote pre figure figcaption section article main header footer aside nav
    address details form fieldset hgroup body""")
PAUSES = {
    **dict.fromkeys(words("li dt dd tr caption option summary legend div center"), ITEM_PAUSE),
    **dict.fromkeys(_PARAGRAPHS, PARAGRAPH_PAUSE),
    **dict.fromkeys(HEADINGS, AFTER_HEADING),
    "hr": SCENE_PAUSE,
}
CELLS = words("td th")
EMPTY = words("area base br col embed hr img input link meta param source track wbr")
EMPHASES = {
    **dict.fromkeys(words("em i mark"), Prosody(0.85, 1.5, 1.2, optional=True)),
    **dict.fromkeys(words("strong b"), Prosody(0.8, 2.0, 1.3, optional=True)),
}
CODE = words("code kbd samp tt")
# HTML lets an end tag be left out. Each of these ends its like, looking no further up than these.
ENDED_BY_NEXT = {
    "li": (words("li"), words("ul ol")),
    **dict.fromkeys(("dt", "dd"), (words("dt dd"), words("dl"))),
    **dict.fromkeys(CELLS, (CELLS, words("tr table"))),
    "tr": (words("tr"), words("table")),
    "option": (words("option"), words("select")),
}

_LEFT_OUT_TAGS = table("""
    script script, style style sheet, nav navigation list, del|s|strike deletion,
    svg|canvas|video|audio|iframe|object embedded object, button|select|textarea form control,
    template|noscript hidden element, rt|rp ruby annotation""")
# By `epub:type`, `role` or `class`, as EPUB, Pandoc, Wikipedia and Project Gutenberg write them.
_LEFT_OUT_ROLES = table("""
    noteref|fnanchor|footnote-ref|footnote-reference|footnote-anchor|backlink footnote mark,
    footnote|footnotes|endnote|endnotes|rearnote|rearnotes|reflist footnote,
    pagebreak|pagenum|pageno page number,
    navigation|toc|headerlink|mw-editsection navigation list""")
_BOILERPLATE_TYPES = table("""
    imprint|colophon|copyright-page imprint, loi|lot|landmarks|page-list page of links""")
_RAISED = re.compile(r"\bsuper(?:script)?\b|\bsup\b")
_LINE_NUMBER = re.compile(r"(?i)\b(?:l|line|v|verse)[-_]?(?:num(?:ber)?|no|nr)\b")
_VERSE = re.compile(
    r"(?i)(?<![a-z])(?:verse|stanza|poem|poetry|song|lg|line|l|strophe)\d*(?![a-z-])"
)

LONGEST_SHEET = 1_000_000  # Characters. The rest is passed over.

_PROPERTIES = ("display", "visibility", "vertical-align", "position", "float")
_MEDIA = re.compile(r"(?i)(?:^|,)\s*(?:only )?(?:all|screen|speech)\s*(?:,|$)")
_COMPOUND = re.compile(r"\*|[\w-]*(?:[.#][\w-]+)*")
_MOST_RULES = 64  # For one name. Each is tried on every element that has it.

Names = frozenset[str]  # An element's tag, ".class" for each class, and "#id".


def left_out_as(tag: str, attributes: Mapping[str, str], style: Mapping[str, str]) -> str | None:
    """The kind under which an element is counted, if it is not read."""
    if tag in _LEFT_OUT_TAGS:
        return _LEFT_OUT_TAGS[tag]
    if tag in ("html", "body"):
        return None
    roles = " ".join(attributes.get(name, "") for name in ("epub:type", "role", "class")).split()
    for role in roles:
        if kind := _LEFT_OUT_ROLES.get(role.removeprefix("doc-")):
            return kind
    if re.fullmatch(r"(?:foot|end)note-\d+", attributes.get("id", "")):  # From a DOCX.
        return "footnote"
    if "mwe-math-mathml-a11y" in roles:  # Wikipedia hides a formula's text, and shows a picture.
        return None
    is_hidden = "hidden" in attributes or attributes.get("aria-hidden") == "true"
    is_hidden |= style.get("display") == "none" or style.get("visibility") == "hidden"
    return "hidden element" if is_hidden else None


def boilerplate_as(attributes: Mapping[str, str]) -> str | None:
    """As `left_out_as`, for what a book marks as its imprint or its licence."""
    if {"pg-boilerplate", "pgheader"} & {*attributes.get("class", "").split()}:
        return "Project Gutenberg notice"
    types = f"{attributes.get('epub:type', '')} {attributes.get('role', '')}".split()
    return next(filter(None, (_BOILERPLATE_TYPES.get(t.removeprefix("doc-")) for t in types)), None)


def inline_role(tag: str, attributes: Mapping[str, str], style: Mapping[str, str]) -> str:
    """Whether an element is a "line number", in the "margin", "raised", or a "line" itself."""
    classes = attributes.get("class", "")
    if _LINE_NUMBER.search(classes):
        return "line number"
    if style.get("position") == "absolute" or style.get("float") == "right":
        return "margin"
    if tag == "sup" or style.get("vertical-align") == "super" or _RAISED.search(classes):
        return "raised"
    return "line" if tag == "span" and style.get("display") == "block" else ""


def is_verse(attributes: Mapping[str, str]) -> bool:
    return bool(_VERSE.search(f"{attributes.get('class', '')} {attributes.get('epub:type', '')}"))


def is_description(alt: str) -> bool:
    """Whether an image's text is more than a file's name or a label such as "Illo3"."""
    label = r"(?:illo|illus|illustration|image|img|fig|figure|cover|title|logo|decoration)[ _-]?\d*"
    return bool(alt) and not re.fullmatch(rf"(?i)\S+\.(?:png|jpe?g|gif|svg|webp)|{label}", alt)


def is_prose(preformatted: str) -> bool:
    """Books set verse and letters in <pre>, where other pages set code."""
    has_signs = re.search(r"[{}=<>$#\\|@]|\w[(_/]\w|\(\)| --?[a-z]", preformatted)
    is_punctuated = re.search(r"[a-z][,.?!](?:\W|$)", preformatted)
    return bool(is_punctuated and not has_signs and len(preformatted.split()) >= 8)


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
        self._order = itertools.count()  # Of two rules that are as specific, the later wins.

    def add(self, css: str) -> None:
        try:
            parsed = _rules_in(css)
        except RecursionError:  # Brackets nested by the thousand.
            return
        for rule in parsed:
            rules = self._rules[min(rule.selector[-1][0])]
            rules.append(rule._replace(precedence=(*rule.precedence, next(self._order))))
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
