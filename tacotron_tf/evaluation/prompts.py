"""What the voices are asked to say: held-out recordings' text, a user's, or our own."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.errors import TextError
from tacotron_tf.evaluation.metrics import Rendition, word_seconds
from tacotron_tf.io.text import read_lines
from tacotron_tf.text.frontend.front_end import FrontEnd

ENGLISH_SENTENCES = Path(__file__).with_name("sentences.txt")
SENTENCES = {
    "en": ENGLISH_SENTENCES,
    "de": Path(__file__).with_name("german_sentences.txt"),
    "nl": Path(__file__).with_name("dutch_sentences.txt"),
    "es": Path(__file__).with_name("spanish_sentences.txt"),
}
MOST_WORDS = 200  # In one line. Whisper hears 30 seconds at once, which is about half as many.


@dataclass(frozen=True)
class Prompt:
    text: str
    speaker: str | None = None
    clip: str | None = None
    recording: Rendition | None = None


def recorded_prompts(store: FeatureStore, clips: Sequence[Clip], most: int) -> list[Prompt]:
    """Spread evenly over `clips`. A second take is left out: the voice would only repeat itself."""
    distinct = list({(clip.text, clip.speaker): clip for clip in clips}.values())
    return [recorded_prompt(store, clip) for clip in spread(distinct, most)]


def spread(clips: Sequence[Clip], most: int) -> list[Clip]:
    """At most this many, evenly spaced."""
    count = min(most, len(clips))
    return [clips[n * len(clips) // count] for n in range(count)]


def written_prompts(path: Path, front_end: FrontEnd, speaker: str | None) -> list[Prompt]:
    """One for each different line that is not blank."""
    texts = []
    for number, line in enumerate(read_lines(path), start=1):
        if not (text := line.strip()):
            continue
        try:
            words = len(front_end.transcript(text).words)
        except TextError as error:
            raise TextError(f"{path}, line {number}: {error}") from None
        if not 0 < words <= MOST_WORDS:
            raise TextError(
                f"{path}, line {number}, has {words or 'no'} words to say. Give a sentence a line."
            )
        texts.append(text)
    if not texts:
        raise TextError(f"{path} is empty. Give a sentence a line.")
    return [Prompt(text, speaker) for text in dict.fromkeys(texts)]


def recorded_prompt(store: FeatureStore, clip: Clip) -> Prompt:
    speaker = store.speakers[clip.speaker].name
    if "waveform" not in clip.keys:  # The corpus came as spectrograms.
        return Prompt(clip.text, speaker, clip.id)
    names = (store.symbols.symbols[index] for index in clip.symbols)
    frames = store.read(clip, "durations").tolist() if "durations" in clip.keys else ()
    lengths = word_seconds(zip(names, frames, strict=False), store.mel.frame_rate)
    recording = Rendition(store.read(clip, "waveform"), store.mel.sample_rate, lengths)
    return Prompt(clip.text, speaker, clip.id, recording)
