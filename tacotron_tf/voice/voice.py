"""Text in, speech out."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from tacotron_tf.errors import VoiceError, suggest
from tacotron_tf.text.front_end import FrontEnd
from tacotron_tf.text.sentence import Sentence
from tacotron_tf.text.symbols import GAP
from tacotron_tf.voice.backend import Arrays, Backend, row, vocode
from tacotron_tf.voice.folder import PathLike
from tacotron_tf.voice.loading import load_backend, with_lexicon
from tacotron_tf.voice.options import Options
from tacotron_tf.voice.spec import VoiceSpec
from tacotron_tf.voice.speech import Speech
from tacotron_tf.voice.timings import word_timings

# Seconds between sentences. Models learn from trimmed clips, so leave no such gap themselves.
SENTENCE_PAUSE = 0.25
# A stream's chunks in seconds: short at first, for a quick start. The last length repeats.
_CHUNK_SECONDS = (0.2, 0.8, 3.0)


class Voice:
    """A front end, an acoustic model and a vocoder. One voice can serve many threads at once."""

    def __init__(self, spec: VoiceSpec, backend: Backend) -> None:
        """Use `Voice.load`."""
        self._spec, self._backend = spec, backend
        self._front_end = FrontEnd(spec.text, spec.symbols)

    @classmethod
    def load(
        cls,
        path: PathLike | None = None,
        vocoder: PathLike | None = None,
        lexicon: PathLike | None = None,
    ) -> "Voice":
        """Loads a run folder, a voice folder or a LiteRT file; with no path, the bundled voice.

        `vocoder` replaces the voice's own: another run or voice folder, or "griffin_lim".
        `lexicon` is a file of pronunciations, which win over the voice's own.
        """
        spec, backend = load_backend(path, vocoder)
        return cls(with_lexicon(spec, lexicon), backend)

    @property
    def sample_rate(self) -> int:
        return self._spec.mel.sample_rate

    @property
    def language(self) -> str:
        return self._spec.text.language

    @property
    def speakers(self) -> tuple[str, ...]:
        """The first is the default."""
        return tuple(speaker.name for speaker in self._spec.speakers)

    @property
    def credit(self) -> str:
        """Whose recordings the voice learnt from, and on what terms."""
        return self._spec.credit

    def synthesize(self, text: str, **options: Any) -> Speech:
        """Speaks `text`, of any length. The same text and options give the same speech.

        Options:
            speaker: one of `speakers`.
            pace: a factor on speed, from 0.25 to 4.
            pitch_shift: semitones, from -24 to 24.
            pitch_flatten: speak on one note.
            pitch_invert: fall where the melody would rise.
            pitch_amplify: a factor on the melody's range, from 0 to 4.
            volume: decibels, from -40 to 20.
            seed: chooses the noise in the voice; 0 by default.
            ssml: whether `text` is SSML. By default it is if it starts with <speak>.
            strict: raise `TextError` on characters that cannot be spoken, in place of a warning.
        """
        return Speech.join(self.stream(text, by_sentence=True, **options))

    def stream(self, text: str, *, by_sentence: bool = False, **options: Any) -> Iterator[Speech]:
        """As `synthesize`, but in pieces that start inside the first sentence.

        Each piece is made when it is asked for, so leaving the loop stops the work.
        `by_sentence` gives whole sentences, which start later and take less work in all.
        """
        *first, last = (math.ceil(s * self._spec.mel.frame_rate) for s in _CHUNK_SECONDS)
        sizes = iter(()) if by_sentence else itertools.chain(first, itertools.repeat(last))
        return self._speak(text, Options(**options), sizes)

    def _speak(self, text: str, options: Options, chunk_frames: Iterator[int]) -> Iterator[Speech]:
        speaker, frame_rate = self._speaker_index(options.speaker), self._spec.mel.frame_rate
        frame = 0
        for part in self._script(text, options):
            if isinstance(part, Sentence):
                predicted = self._predict(part, speaker, options)
                durations = predicted["durations"][0]
                times = (frame + np.cumsum([0, *durations])) / frame_rate
                pieces = self._vocode(predicted, options.seed, chunk_frames)
                yield dataclasses.replace(
                    next(pieces),
                    words=word_timings(part, times, text, options.is_ssml(text)),
                    symbols=tuple(zip(part.symbols, durations.tolist(), strict=True)),
                    dropped=part.dropped,
                )
                yield from pieces
                frame += int(predicted["frames"][0])
            elif frames := round(part / options.pace * frame_rate):
                yield self._silence(frames)
                frame += frames

    def _script(self, text: str, options: Options) -> Iterator[Sentence | float]:
        """Sentences, and the seconds of silence between them."""
        gap = 0.0
        for sentence in self._front_end.sentences(text, options.is_ssml(text), options.strict):
            yield gap + sentence.pause_before
            yield sentence
            yield sentence.pause_after
            gap = 0.0 if sentence.symbols[-1] == "," else SENTENCE_PAUSE

    def _speaker_index(self, name: str | None) -> int:
        if name is None:
            return 0
        if name not in self.speakers:
            remedy = suggest(str(name), self.speakers)
            raise VoiceError(f"This voice has no speaker '{name}'. {remedy}")
        return self.speakers.index(name)

    def _predict(self, sentence: Sentence, speaker: int, options: Options) -> Arrays:
        ids = self._spec.symbols.ids(sentence.symbols)
        return self._backend.predict(
            {
                "symbols": np.array([ids], np.int32),
                "lengths": row(len(ids)),
                "speaker": row(speaker),
                "seed": row(options.seed),
                **options.controls(sentence, self._backend.controls),
            }
        )

    def _vocode(self, predicted: Arrays, seed: int, sizes: Iterable[int]) -> Iterator[Speech]:
        for frames, audio in vocode(self._backend, predicted, seed, sizes):
            if not np.isfinite(audio).all():
                raise VoiceError("The voice gave samples that are not numbers. Train it again.")
            yield Speech(audio.clip(-1, 1), self.sample_rate, (), predicted["mel"][0, frames], ())

    def _silence(self, frames: int) -> Speech:
        mel = self._spec.mel
        return Speech(
            audio=np.zeros(frames * mel.hop_size, np.float32),
            sample_rate=mel.sample_rate,
            words=(),
            mel=np.full((frames, mel.bands), math.log(mel.floor), np.float32),
            symbols=((GAP, frames),),
        )
