"""Finds quoted speech, so that a second speaker can say it."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator

from tacotron_tf.text.frontend.passage import Passage
from tacotron_tf.text.frontend.tokens import Ends, Mark

# What closes each opening mark, in English, German, Dutch, French, Swedish and Chinese.
_CLOSING = {
    **{'"': '"”', "“": '”"', "„": '“”"', "”": "”", "«": "»", "»": "«»"},
    **{"'": "'’", "‘": "’'", "‚": "‘’", "‹": "›", "›": "‹", "「": "」", "『": "』"},
}
_SINGLE = "'‘‚"
_MARKS = re.compile("[\"'\ufffc]")  # A passage has plain marks, and this for an insert.
_ELISION = re.compile(r"(?i)(?:tis|twas|twere|twill|em|til|cause|bout|[stnk]|\d\ds?)\b")


def with_quotes_spoken_by(
    speaker: str, passages: Iterable[Passage], written: Callable[[int, int], str]
) -> Iterator[Passage]:
    """Gives the speech in each passage to `speaker`. `written` shows a span of the source."""
    closing = ""
    for passage in passages:
        spans, closing = _quotations(passage, written, closing)
        for first, stop in spans:
            passage.origins[first:stop] = [
                (start, end, dataclasses.replace(prosody, speaker=speaker))
                for start, end, prosody in passage.origins[first:stop]
            ]
        yield passage


def ends_within_quotes(text: str) -> bool:
    """Whether the text's last paragraph leaves a quotation open."""
    text = text.rpartition("\n\n")[2]
    return bool(_quotations(Passage().add(text, 0), lambda start, end: text[start:end], "")[1])


def _quotations(
    passage: Passage, written: Callable[[int, int], str], closing: str
) -> tuple[list[tuple[int, int]], str]:
    """The spans of speech. `closing` has the marks that would end an open quotation, if any."""
    spans, first, text = [], 0, passage.text
    for found in _MARKS.finditer(text):
        at, mark = found.start(), written(*passage.origins[found.start()][:2])[-1:]
        before, after = text[max(at - 1, 0) : at], text[at + 1 : at + 30]
        if isinstance(insert := passage.inserts.get(at), Mark):
            # Speech that goes on in the next paragraph opens its marks again there.
            if closing and insert.ends != Ends.NOTHING:
                spans.append((first, at))
                closing = ""
        elif not closing:
            is_apostrophe = mark in _SINGLE and _ELISION.match(after)
            if mark in _CLOSING and not is_apostrophe and (not before.isalnum() or mark in "“「『"):
                first, closing = at, _CLOSING[mark]
        elif mark and mark in closing and not (found[0] == "'" and _is_apostrophe(before, after)):
            if _is_speech(text[max(first - 2, 0) : first], text[first + 1 : at].strip()):
                spans.append((first, at))
            closing = ""
    return spans + [(first, len(text))] * bool(closing), closing


def _is_apostrophe(before: str, after: str) -> bool:
    """As in don't, 'em, the boys' hats, and goin' home."""
    return after[:1].isalnum() or (before in ("s", "n") and bool(re.match(r" [a-z]", after)))


def _is_speech(before: str, quoted: str) -> bool:
    """Unlike a term or a title in the middle of a sentence: the so-called "mist"."""
    is_within_sentence = re.fullmatch(r"[^\W\d_] ", before)
    return not is_within_sentence or not quoted[-1:].isalnum() or quoted.count(" ") > 3
