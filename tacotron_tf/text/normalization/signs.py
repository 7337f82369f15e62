"""Signs whose reading depends on what they stand between: ranges, sums, sizes and menus."""

from tacotron_tf.text.language import joined, rule
from tacotron_tf.text.normalization.locale import Context, Locale
from tacotron_tf.text.normalization.vocabulary import UNIT

_AFTER_A_NUMBER = r"[.ºª]|s|{ordinal_suffixes}| ?(?:[%€]|[°º][CF]?|{meridiem}|{clock_words})"
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


@rule(r">>?(?= ?\"?{letter}\w*[\w-])", first=">")
def _menu_step(at: Context, say: Locale) -> str | None:
    """As in "File > Save", but not "x > y" or "quality > quantity"."""
    if not at.follows(r"\w\w[.\")]* ?") or at.follows("<[^>]*"):
        return None
    is_a_chain = at.follows(r"\w\w ?> ?{letter}.*") or at.precedes(r".*\w ?> ?{letter}")
    names_an_item = at.precedes(' ?"?[a-z]?{capital}{small}')
    is_a_menu = names_an_item or is_a_chain or at.follows("{menu_verbs}.*")
    return say.phrase("then") if is_a_menu else None


@rule(r"[<>!=]=|[-=]>|[<>](?= ?[-$€£]?\d)|(?<=\w )[<>](?= \w)", first="[<>]|[!=]=|[-=]>")
def _comparison(at: Context, say: Locale) -> str:
    return say.table("comparisons")[at[0]]


@rule(r"(?<=\w)-(?= )(?={link})", first="- ")
def _hanging_hyphen(at: Context, say: Locale) -> str:
    """The one in "18- to 24-year-olds" is no pause."""
    return ""


@rule(r"[-–−](?= ?[$€£¥]? ?[-−.]?\w)", first="[-–−]")
def _dash(at: Context, say: Locale) -> str | None:
    """A minus sign, or the "to" of a range."""
    if not at.precedes(r" ?(?:[$€£¥] ?|[-−])?\.?\d"):
        if at.follows(r"{letter}{2}\.? ?") and at.precedes(" ?(?:{month}|{weekday})"):
            return say.phrase("range") if at.follows(r"(?:{month}|{weekday})\.? ?") else None
        return None
    number = at.follows(rf"\d(?:{_AFTER_A_NUMBER})?( ?)")
    is_an_operand = number or at.follows(r"(?<![a-z])[xy] ?")
    if at[0] == "−" or (is_an_operand and at.precedes(r"[ \dxy.+*/×-]+=")):
        return say.phrase("minus")
    is_spaced = at.after.startswith(" ")
    number = number or at.follows(r"\d ?(?:[ckm]?[glm]|lbs?|oz|mins?|secs?|hrs?|h|k)( ?)")
    if number and bool(number[1]) == is_spaced:
        is_a_code = at.follows(r"[A-Za-z]\d+") and not at.follows(r"\d[hu]\d+")
        return None if is_a_code else say.phrase("range")
    is_a_hyphen = is_spaced or at.after[0] in "-−" or at.follows(r"[\w)%-]|{letter}\.")
    return None if is_a_hyphen else say.phrase("minus")


@rule(
    r"(?<=\d)[:.](?=\d)|(?!⁰[CF])[⁰¹²³⁴-⁹]+|(?<=[\da-z)])\^(?:[23]{number_end})?",
    first=r"[:^⁰¹²³⁴-⁹]|\.\d",
)
def _ratio_or_power(at: Context, say: Locale) -> str:
    if at[0] == ":" and at.follows(r"{before_a_citation}\.? \d+"):
        return ""
    if name := {":": "ratio", ".": "version_point", "^": "power"}.get(at[0]):
        return say.phrase(name)
    power = at[0].translate(_SUPERSCRIPTS).lstrip("^")
    if not at.follows(r"\d|\)|\b[A-Za-z]{1,2}"):
        return say.numbers.whole(power)  # A footnote.
    return say.table("powers").get(power) or joined(say.phrase("power"), say.numbers.whole(power))


@rule(
    r"[xX×*](?= ?\d)|(?<=\d)[x×]{end}|(?<=\d )x(?= {small})|[/:](?= \d)",
    first=r"[xX×*/:](?!{letter})",
)
def _times(at: Context, say: Locale) -> str | None:
    """A product, or the "by" of a size such as "2m x 3m"."""
    if at[0] in "/:":
        is_a_sum = at.follows(r"\d ?") if at[0] == "/" else at.follows(r"\d ") and at.mentions("=")
        return say.phrase("divided_by") if is_a_sum else None
    unit = at.follows(rf"\d ?({UNIT}|[\"'′″])\.? ?")
    if unit and not (unit[1] in "\"'′″" or say.unit_senses(unit[1])):
        return None
    if not unit and not at.follows(r"\d ?"):
        is_a_quantity = at.follows(r"{letter}{3} \(?") and at.precedes(r"(?<=x)\d\d?{number_end}")
        return say.phrase("times") if is_a_quantity and not at.mentions("=") else None
    if not at.precedes(r" ?\d"):
        return "X" if at.precedes(r" ?[-+=^²]") else say.phrase("repeats")
    is_a_sum = at[0] == "*" or "=" in at.after
    if is_a_sum or at.precedes(r" ?[\d.,]+ ?(?:[km]?g|[cm]?[lL]|oz|[GT]B|min)\b"):
        return say.phrase("times")
    has_a_length = unit or at.precedes(r" ?[\d.,]+ ?(?:[cmk]?m|in|ft|px|×)")
    is_a_size = at[0] != "×" or at.after[0] != " " or has_a_length
    return say.phrase("by" if is_a_size else "times")


@rule(r"[#~](?= ?[$€£]?\d)|#+|~(?=/)", first="[#~]")
def _hash_or_tilde(at: Context, say: Locale) -> str | None:
    if at[0] == "~" and at.after.startswith("/"):
        return say.table("dictated_signs")["~"]
    if at[0] == "~":
        return say.phrase("range" if at.before[-1:].isdigit() else "about")
    if at[0] == "#" and at.precedes(r" ?\d" if at.before else r"\d"):
        return "" if at.follows("{number_words}:? ") else say.phrase("number")
    if not at.before.strip():
        return ""  # A heading.
    return (say.phrase("sharp") or None) if at.follows("[A-G]") else None


@rule(r"§§|(?<=[A-Z])\.(?=\d)", first=r"§§|\.\d")
def _sections_or_model(at: Context, say: Locale) -> str:
    """The dot in "ID.4" ends no sentence."""
    return say.table("signs").get(at[0], "")


@rule(r"[Nn]\.?[º°](?= ?\d)", first="[Nn][.º°]")
def _numero(at: Context, say: Locale) -> str:
    return say.phrase("number")
