"""What the front end returns: sentences of words."""

from dataclasses import dataclass
from functools import cached_property

from tacotron_tf.text.symbols import GAP, START


@dataclass(frozen=True)
class Prosody:
    """How a word departs from the voice's ordinary delivery."""

    pace: float = 1.0  # a factor on speed: 2 halves the length
    pitch: float = 0.0  # semitones
    volume: float = 1.0  # a factor on amplitude


@dataclass(frozen=True)
class Word:
    """One spoken word. "$5" gives two, "five" and "dollars", with the same span."""

    start: int  # source[start:end] is the written form, also when the source is SSML
    end: int
    spoken: str
    symbols: tuple[str, ...]
    mark: str = GAP  # the pause symbol that follows
    prosody: Prosody = Prosody()
    guessed: bool = False  # outside the dictionary: the sounds come from the spelling


@dataclass(frozen=True)
class Sentence:
    """What a model speaks in one pass: a sentence, or a clause of a very long one."""

    words: tuple[Word, ...]
    # Seconds of silence to add to the model's own: at paragraphs, and at SSML breaks.
    pause_before: float = 0.0
    pause_after: float = 0.0
    # Characters and symbols that could not be spoken, an entry for each occurrence.
    dropped: tuple[str, ...] = ()

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """A start pause, then each word's symbols and the one pause symbol that follows it."""
        return (START, *(symbol for word in self.words for symbol in (*word.symbols, word.mark)))

    @property
    def word_ranges(self) -> tuple[tuple[int, int], ...]:
        """For each word, (first, stop) such that `symbols[first:stop]` are its symbols."""
        ranges, first = [], 1
        for word in self.words:
            ranges.append((first, first + len(word.symbols)))
            first += len(word.symbols) + 1
        return tuple(ranges)

    @property
    def pace(self) -> tuple[float, ...]:
        """A factor on speed for each symbol."""
        return tuple(prosody.pace for prosody in self._prosodies)

    @property
    def pitch(self) -> tuple[float, ...]:
        """A shift in semitones for each symbol."""
        return tuple(prosody.pitch for prosody in self._prosodies)

    @property
    def volume(self) -> tuple[float, ...]:
        """A factor on amplitude for each symbol."""
        return tuple(prosody.volume for prosody in self._prosodies)

    @property
    def guessed(self) -> tuple[str, ...]:
        """The words that were outside the dictionary."""
        return tuple(word.spoken for word in self.words if word.guessed)

    @property
    def spoken(self) -> str:
        """The words as they are said, with their punctuation."""
        return " ".join(word.spoken + word.mark.strip() for word in self.words)

    @cached_property
    def _prosodies(self) -> list[Prosody]:
        each = [word.prosody for word in self.words for _ in range(len(word.symbols) + 1)]
        return [each[0] if each else Prosody(), *each]
