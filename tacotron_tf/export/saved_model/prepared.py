"""Prepared text: what the Python front end makes of a text, as a string that a SavedModel takes.

After `PREFIX` come the sentences, parted by ";". Each has three fields of numbers, parted by ",":
two pauses before it in seconds, its symbols' ids, and the contours of its questions.
"""

import itertools
from collections.abc import Iterable

from tacotron_tf.config import require
from tacotron_tf.formats.voice_folder import PathLike
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.sentence import Word
from tacotron_tf.text.ssml import is_document
from tacotron_tf.voice.loading import read_spec
from tacotron_tf.voice.melody import contours
from tacotron_tf.voice.voice import SENTENCE_PAUSE

PREFIX = "prepared:"


def prepare_text(voice: VoiceSpec | PathLike | None, text: str, strict: bool = False) -> str:
    """A plain text of any kind, for the text signatures of this voice's SavedModel.

    Args:
        voice: What was exported: a run, a voice folder or a ready voice's name; or its spec.
        text: What to say.
        strict: Refuses characters that cannot be spoken, in place of a warning.
    """
    spec = voice if isinstance(voice, VoiceSpec) else read_spec(voice)
    require(not is_document(text), "A SavedModel takes no SSML. Give plain text.")
    lines, pauses = [], [0.0, 0.0]
    earlier: tuple[Word, ...] = ()  # Of a sentence that is spoken in parts.
    for sentence in FrontEnd(spec.text, spec.symbols).sentences(text, strict=strict):
        pauses[1] += sentence.pause_before
        shapes = itertools.chain(*contours(sentence, earlier, spec))
        ids = spec.symbols.ids(sentence.symbols)
        lines.append(f"{written(pauses)},{written(ids)},{written(shapes)}")
        goes_on = sentence.symbols[-1] == ","
        pauses = [sentence.pause_after, 0.0 if goes_on else SENTENCE_PAUSE]
        earlier = earlier + sentence.words if goes_on else ()
    return PREFIX + ";".join(lines)


def written(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:g}" for number in numbers)
