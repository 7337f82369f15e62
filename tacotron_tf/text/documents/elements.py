"""What HTML's elements mean to a listener. Markdown is described in the same terms."""

import re
from collections.abc import Mapping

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
