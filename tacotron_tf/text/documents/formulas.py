"""Finds formulas in TeX, turns MathML into TeX, and reads the simple ones in English."""

import re
import unicodedata
from collections.abc import Mapping

from tacotron_tf.text.frontend.passage import SayAs
from tacotron_tf.text.language import table, words

LONGEST_FORMULA = 200  # Characters. A longer one cannot be followed by ear.

_BODY = r"(?:[^`$\n]|\n(?![ \t\r]*\n))"  # Reaches into no code, and no other paragraph.
# Brackets are also escaped for their own sake, as in \[1\], so those need a sign inside.
_HAS_SIGN = r"(?=[^\])\n]{0,80}?(?:[=^_+<>]|\\[A-Za-z]|\n|\w\()|\s*[A-Za-z]\s*\\\))"
FORMULA = re.compile(
    rf"\$\${_BODY}{{1,2000}}?\$\$"
    rf"|\\\[{_HAS_SIGN}(?:(?!\\\[){_BODY}){{1,2000}}?\\\]"
    rf"|\\\({_HAS_SIGN}(?:(?!\\\(){_BODY}){{1,2000}}?\\\)"
    # Pandoc's rule, by which "$5 or $10" and "$5-$10" are prices.
    r"|(?<![\w\\$])\$(?![\s,.;:)])[^`$\n]{1,400}(?<![\s\\(])\$(?![\w$])"
)

_SIGNS = table(r"""
    + plus, -|− minus, = equals, < is less than, > is greater than, / over, : to, ! factorial,
    ' prime, %|\% percent, *|×|⋅|·|\times|\cdot times, ÷|\div divided by, ±|\pm plus or minus,
    ≤|\le|\leq is at most, ≥|\ge|\geq is at least, ≠|\ne|\neq does not equal, \to|\rightarrow to,
    ≈|\approx is approximately, ∞|\infty infinity, \in in, °|\degree degrees, ² squared, ³ cubed,
    \sin sine, \cos cosine, \tan tangent, \log log, \ln natural log,
    \dots|\ldots|\cdots and so on""")
_GREEK = words("""
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi
    chi psi omega""")
_FUNCTIONS = words("f g h O P")  # f(x) is "f of x", but a(b + c) is a product.
_UNSPOKEN = words(r"\left \right \displaystyle \textstyle \quad \, \; \! \: ~")
_POWERS = {"2": "squared", "3": "cubed", "degrees": "degrees"}
_TOKEN = re.compile(
    r"\\(?:text|mathrm|operatorname) ?\{[A-Za-z /]*\}|\\[A-Za-z]+|\\\S"
    r"|\d+(?:,\d{3})*(?:\.\d+)?|[^\s\\]"
)

Reading = list[str | SayAs]

# MathML's elements.
_PATTERNS = {
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "mfrac": r"\frac{{{}}}{{{}}}",
}
_UNREADABLE = words("mroot mover munder munderover mtable mmultiscripts")
_UNSPOKEN_TAGS = words("annotation annotation-xml mphantom")
_PLAIN_TAGS = words("math mi mn mo mtext mrow mstyle semantics msqrt mfenced")
MATHML = _PLAIN_TAGS | {*_PATTERNS} | _UNREADABLE | _UNSPOKEN_TAGS


def reading(formula: str) -> Reading | None:
    """Words, and letters to be named. None if the formula is too long, or has unknown signs."""
    body = re.sub(r"^(?:\$+|\\[(\[])|(?:\$+|\\[)\]])$", "", formula)
    if len(body) > LONGEST_FORMULA:
        return None
    tokens = _TOKEN.findall(body.replace(r"\circ", "°").replace("\\\\", " & "))
    try:
        return _sequence([token for token in reversed(tokens) if token not in _UNSPOKEN], until="")
    except LookupError:  # It ends too soon, or has an unknown sign.
        return None


def _sequence(stack: list[str], until: str) -> Reading:
    """Reads tokens off the stack, up to and including `until`."""
    said: Reading = []
    while stack and stack[-1] != until:
        said += _term(stack)
    if until:
        stack.pop()
    return said


def _term(stack: list[str]) -> Reading:
    token = stack.pop()
    if token == "{":
        return _sequence(stack, until="}")
    if token == "(":
        return _grouped(_sequence(stack, until=")"))
    if token == "^":
        power = _argument(stack)
        named = _POWERS.get(" ".join(map(str, power)))
        return [named] if named else ["to the power of", *_grouped(power)]
    if token == "_":
        return ["sub", *_argument(stack)]
    if token in (r"\frac", r"\dfrac", r"\tfrac"):
        return [*_grouped(_argument(stack)), "over", *_grouped(_argument(stack))]
    if token == r"\sqrt":
        return ["the square root of", *_grouped(_argument(stack))]
    if token in (r"\mathbf", r"\mathit", r"\boxed"):
        return _argument(stack)
    if token.isascii() and token.isalpha():
        letter = SayAs(token, "characters")
        return [letter, "of"] if token in _FUNCTIONS and stack[-1:] == ["("] else [letter]
    return [_word(token)]


def _argument(stack: list[str]) -> Reading:
    """Without braces TeX takes one digit, as in \\frac12."""
    if stack and stack[-1].isdecimal() and len(stack[-1]) > 1:
        stack[-1:] = [stack[-1][1:], stack[-1][0]]
    return _term(stack)


def _grouped(said: Reading) -> Reading:
    """Pauses stand for the brackets round a sum."""
    is_sum = any(word in ("plus", "minus", "plus or minus") for word in said[1:])
    return [",", "the quantity", *said, ","] if is_sum else said


def _word(token: str) -> str:
    if token in _SIGNS:
        return _SIGNS[token]
    if token[0].isdecimal() or token in ",.":
        return token
    if token.endswith("}") and "{" in token:
        return token[token.index("{") + 1 : -1]
    name = token[1:] if token[0] == "\\" else unicodedata.name(token, "").rpartition(" ")[2]
    if name.lower() not in _GREEK:
        raise KeyError(token)
    return name.lower()


def as_tex(tag: str, attributes: Mapping[str, str], children: list[str]) -> str:
    """One element of MathML. `children` are its text, or what its own elements came to."""
    parts = [child.strip() for child in children if child.strip(" \t\r\n\u2061\u2062")]
    joined = " ".join(parts)
    if tag in _UNSPOKEN_TAGS:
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
