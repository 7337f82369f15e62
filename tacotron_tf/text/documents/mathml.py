"""MathML as TeX, element by element, so that one reader serves both."""

from collections.abc import Mapping

from tacotron_tf.text.language import words

_PATTERNS = {
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "mfrac": r"\frac{{{}}}{{{}}}",
}
_UNREADABLE = words("mroot mover munder munderover mtable mmultiscripts")
_UNSPOKEN = words("annotation annotation-xml mphantom")
TAGS = (
    words("math mi mn mo mtext mrow mstyle semantics msqrt mfenced")
    | {*_PATTERNS}
    | _UNREADABLE
    | _UNSPOKEN
)


def as_tex(tag: str, attributes: Mapping[str, str], children: list[str]) -> str:
    """`children` are the element's text, or what its own elements came to."""
    parts = [child.strip() for child in children if child.strip(" \t\r\n\u2061\u2062")]
    joined = " ".join(parts)
    if tag in _UNSPOKEN:
        return ""
    if tag in _PATTERNS and len(parts) == _PATTERNS[tag].count("{}"):
        return _PATTERNS[tag].format(*parts)
    if tag in _PATTERNS or tag in _UNREADABLE:
        return rf"\{tag}{{{joined}}}"
    if tag == "msqrt":
        return rf"\sqrt{{{joined}}}"
    if tag == "mfenced":
        separator = attributes.get("separators", ",").strip()[:1]
        brackets = (attributes.get("open", "("), attributes.get("close", ")"))
        inside = f" {separator} ".join(parts)
        return f"({inside})" if brackets in (("(", ")"), ("[", "]")) else inside.join(brackets)
    if tag == "mtext":
        return rf"\text{{{joined}}}"
    if tag == "mi" and len(joined) > 1:  # A function, such as sin.
        return "\\" + joined
    return joined or attributes.get("alttext", "")
