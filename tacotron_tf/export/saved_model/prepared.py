"""Prepared text: what the Python front end makes of a text, as a string that a SavedModel takes.

After `PREFIX` come the sentences, parted by ";". Each has three fields of numbers, parted by ",":
two pauses before it in seconds, its symbols' ids, and the contours of its questions.
"""

from tacotron_tf.config import require
from tacotron_tf.formats.voice_spec import VoiceSpec
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.ssml.parser import is_document
from tacotron_tf.voice.voice import SENTENCE_PAUSE

PREFIX = "prepared:"


def prepare_text(spec: VoiceSpec, text: str, strict: bool = False) -> str:
    """A plain text of any kind, for the text signatures of this voice's SavedModel."""
    require(not is_document(text), "A SavedModel takes no SSML. Give plain text.")
    lines, pauses = [], [0.0, 0.0]
    for sentence in FrontEnd(spec.text, spec.symbols).sentences(text, strict=strict):
        pauses[1] += sentence.pause_before
        fields = (pauses, spec.symbols.ids(sentence.symbols), [])
        lines.append(",".join(" ".join(f"{number:g}" for number in each) for each in fields))
        pauses = [sentence.pause_after, 0.0 if sentence.symbols[-1] == "," else SENTENCE_PAUSE]
    return PREFIX + ";".join(lines)
