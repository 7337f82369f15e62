"""The sentences to read, and the order that covers a language's sounds soonest."""

import hashlib
import heapq
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tacotron_tf.errors import TextError
from tacotron_tf.io.text import read_lines
from tacotron_tf.text.frontend.front_end import FrontEnd
from tacotron_tf.text.g2p.similar_sounds import as_arpabet
from tacotron_tf.text.sentence import Sentence
from tacotron_tf.text.settings import TextSettings
from tacotron_tf.text.symbols import SymbolTable
from tacotron_tf.voice.sentence_buffer import SentenceBuffer

ENGLISH_PROMPTS = Path(__file__).with_name("english_prompts.txt")
MAX_PROMPTS = 5000  # Some six hours of speech.

_SHORT_LINE = 160  # Characters. A longer line is cut into its sentences.
_LONGEST_PROMPT = 300  # About 20 seconds.
_QUESTION_EVERY = 5
_DIPHONE_WEIGHT = 0.01  # Pairs of sounds decide once every single sound is common.


@dataclass(frozen=True)
class RecordingPrompt:
    text: str
    sounds: tuple[str, ...]  # Phonemes, or letters in a language that is read by its spelling.
    is_question: bool
    phonemes: tuple[str, ...]  # The nearest English ones, with the pauses, for the aligner.

    @property
    def name(self) -> str:
        """Names its recording, which so stays with its text however the list is changed."""
        return f"take-{hashlib.sha256(self.text.encode()).hexdigest()[:10]}"


def read_prompts(paths: Sequence[Path], front_end: FrontEnd) -> list[RecordingPrompt]:
    """A sentence or a paragraph on each line. Repeats and lines without words are passed over."""
    prompts: dict[str, RecordingPrompt] = {}
    for path in paths:
        for text in _sentences(path, front_end):
            if (sentence := front_end.transcript(text)).words:
                prompts[text] = _prompt(text, sentence, front_end.settings)
            if len(prompts) > MAX_PROMPTS:
                raise TextError(f"{path} has over {MAX_PROMPTS} sentences. Give it in parts.")
    if not prompts:
        raise TextError(
            f"{paths[0]} has no sentence in the language '{front_end.settings.language}'. "
            "Put one on each line, and check --language."
        )
    return list(prompts.values())


def _prompt(text: str, sentence: Sentence, settings: TextSettings) -> RecordingPrompt:
    sounds = tuple(sound for word in sentence.words for sound in word.symbols)
    phonemes: list[str] = []
    for symbol in sentence.symbols:
        phonemes += [symbol] if SymbolTable.is_pause(symbol) else as_arpabet(symbol, settings)
    return RecordingPrompt(text, sounds, sentence.words[-1].mark == "?", tuple(phonemes))


def _sentences(path: Path, front_end: FrontEnd) -> Iterator[str]:
    for number, line in enumerate(read_lines(path), 1):
        pieces: Iterable[str] = [line]
        if len(line) > _SHORT_LINE:
            buffer = SentenceBuffer(front_end.drafts, is_markup=lambda _: False)
            pieces = (segment.text for segment in buffer.segments([line]))
        for piece in pieces:
            text = " ".join(piece.split())
            if len(text) > _LONGEST_PROMPT:
                raise TextError(
                    f"{path}, line {number}, has a sentence of over {_LONGEST_PROMPT} characters, "
                    "which is too long for one take. Break it up."
                )
            yield text


def by_coverage(prompts: Sequence[RecordingPrompt]) -> list[RecordingPrompt]:
    """Greedy: next is the prompt whose sounds are rarest so far. Every fifth is a question."""
    heard: Counter[str] = Counter()
    diphones: set[tuple[str, str]] = set()

    def rank(index: int) -> tuple[float, int]:
        sounds = prompts[index].sounds
        # A sound's worth halves with each prompt that has it, which also lets gains settle at 0.
        gain = sum(0.5 ** heard[sound] for sound in dict.fromkeys(sounds))
        gain += _DIPHONE_WEIGHT * len(set(itertools.pairwise(sounds)) - diphones)
        return -round(gain, 3), index

    statements, questions = (  # A sorted list is a heap.
        sorted(rank(index) for index, prompt in enumerate(prompts) if prompt.is_question == asks)
        for asks in (False, True)
    )
    ordered = []
    for place in range(1, len(prompts) + 1):
        question_is_due = place % _QUESTION_EVERY == 0
        heap = (questions or statements) if question_is_due else (statements or questions)
        # A gain only ever shrinks, so the top is the best as soon as its stored gain is current.
        while heap[0] != (current := rank(heap[0][1])):
            heapq.heapreplace(heap, current)
        ordered.append(prompt := prompts[heapq.heappop(heap)[1]])
        heard.update(set(prompt.sounds))
        diphones.update(itertools.pairwise(prompt.sounds))
    return ordered
