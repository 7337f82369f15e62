"""How a voice reads text. Stored with the voice, so training and synthesis agree."""

import re
from dataclasses import dataclass

from tacotron_tf.config import require

MODES = ("auto", "phonemes", "characters", "espeak", "pinyin")
CLEANERS = ("english_cleaners", "transliteration_cleaners", "basic_cleaners")


@dataclass(frozen=True)
class NvidiaText:
    """Reading as NVIDIA's models did: letters and punctuation as written, with no added pauses."""

    version: float = 1.0  # Of FastPitch. Tacotron 2 reads as 1.0 does.
    arpabet: bool = False  # Phonemes for each word that has just one pronunciation.
    # Exceptions to our dictionary: "word P H O N E M E S", or the word alone to keep its letters.
    words: tuple[str, ...] = ()
    leading_space: bool = False  # Puts a space before the text.
    trailing_space: bool = False  # Puts one after it.
    symbols: tuple[str, ...] = ()  # The table, if it is not the usual one of 148.

    def __post_init__(self) -> None:
        require(self.version in (1.0, 1.1), f"version must be 1.0 or 1.1, not {self.version}.")


@dataclass(frozen=True)
class TextSettings:
    """The language, and what the symbols stand for."""

    language: str = "en"  # A code such as "en" or "de".
    # "auto" is phonemes for English, pinyin for Mandarin and characters for the rest.
    mode: str = "auto"
    # One of keithito's cleaner names. It implies character mode.
    cleaners: str = ""
    # Lines such as "tomato T AH0 M AA1 T OW2"; `lexicon.read_lexicon` gets them from a file.
    lexicon: tuple[str, ...] = ()
    nvidia: NvidiaText | None = None  # For imported voices, and features made for them.

    def __post_init__(self) -> None:
        require(
            bool(re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*", self.language)),
            f"language cannot be {self.language!r}. Use a code such as en, de or pt-BR.",
        )
        require(
            self.mode in MODES, f"mode cannot be {self.mode!r}. Choose from: {', '.join(MODES)}."
        )
        known = (*CLEANERS, "english_cleaners_v2") if self.nvidia else CLEANERS
        require(
            self.cleaners in ("", *known),
            f"cleaners cannot be {self.cleaners!r}. Choose from: {', '.join(known)}.",
        )
        require(
            not self.nvidia or self.mode == "auto",
            f"mode cannot be {self.mode} in a voice that reads as NVIDIA's did. Leave it out.",
        )
        require(
            not self.cleaners or self.mode in ("auto", "characters"),
            f"cleaners needs text.mode=characters, not {self.mode}.",
        )
        only = {"phonemes": "en", "pinyin": "zh"}.get(self.mode, self.base_language)
        require(
            only == self.base_language,
            f"mode={self.mode} reads only --language {only}. "
            f"For {self.language}, use text.mode=espeak or text.mode=characters.",
        )
        require(
            not self.cleaners.startswith("english") or self.base_language == "en",
            f"cleaners={self.cleaners} would read numbers in English. For {self.language}, "
            "leave it out or use basic_cleaners.",
        )

    @property
    def base_language(self) -> str:
        """The language without its region: "pt" for "pt-BR"."""
        base = re.split("[-_]", self.language.lower())[0]
        return "zh" if base == "cmn" else base

    @property
    def resolved_mode(self) -> str:
        """The mode, with "auto" decided."""
        if self.nvidia:
            return "nvidia"
        if self.mode != "auto":
            return self.mode
        if self.cleaners:
            return "characters"
        return {"en": "phonemes", "zh": "pinyin"}.get(self.base_language, "characters")
