"""How a voice reads text. Stored with the voice, so training and synthesis agree."""

import re
from dataclasses import dataclass

from tacotron_tf.errors import TacotronError

MODES = ("auto", "phonemes", "characters", "espeak", "pinyin")
CLEANERS = ("english_cleaners", "transliteration_cleaners", "basic_cleaners")


class TextError(TacotronError):
    """Text, SSML, a lexicon or a text setting that cannot be used."""


@dataclass(frozen=True)
class TextSettings:
    """The language, and what the symbols stand for."""

    language: str = "en"
    # "auto" is phonemes for English, pinyin for Mandarin and characters for the rest.
    mode: str = "auto"
    # One of keithito's cleaner names. It implies character mode.
    cleaners: str = ""
    # Lines such as "tomato T AH0 M AA1 T OW2"; `lexicon.read_lexicon` gets them from a file.
    lexicon: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*", self.language):
            raise TextError(f"{self.language!r} is no language code. Use one like en, de or pt-BR.")
        if self.mode not in MODES:
            raise TextError(f"text.mode is {self.mode!r}. Choose from {', '.join(MODES)}.")
        if self.cleaners and self.cleaners not in CLEANERS:
            raise TextError(
                f"text.cleaners is {self.cleaners!r}. Choose from {', '.join(CLEANERS)}."
            )
        if self.cleaners and self.mode not in ("auto", "characters"):
            raise TextError(f"text.cleaners needs text.mode=characters, not {self.mode}.")
        only = {"phonemes": "en", "pinyin": "zh"}.get(self.mode, self.base_language)
        if only != self.base_language:
            raise TextError(
                f"text.mode={self.mode} reads only --language {only}. "
                f"For {self.language}, use text.mode=espeak or text.mode=characters."
            )

    @property
    def base_language(self) -> str:
        """The language without its region: "pt" for "pt-BR"."""
        base = re.split("[-_]", self.language.lower())[0]
        return "zh" if base == "cmn" else base

    @property
    def resolved_mode(self) -> str:
        """The mode, with "auto" decided."""
        if self.mode != "auto":
            return self.mode
        if self.cleaners:
            return "characters"
        return {"en": "phonemes", "zh": "pinyin"}.get(self.base_language, "characters")
