"""Text in, speech out."""

import dataclasses
import itertools
import math
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from tacotron_tf.formats.voice_folder import PathLike
from tacotron_tf.formats.voice_spec import SpeakerDetails, VoiceSpec
from tacotron_tf.text.documents.document import Document, ends_within_quotes
from tacotron_tf.text.documents.formats import Readable, is_unfinished_markdown
from tacotron_tf.text.frontend.front_end import FrontEnd, NothingToSay, report_dropped
from tacotron_tf.text.sentence import Sentence, Word
from tacotron_tf.text.speaker_names import is_speaker
from tacotron_tf.voice.backend import Arrays, Backend, row
from tacotron_tf.voice.dubbing import dub
from tacotron_tf.voice.loading import load_backend, with_lexicon
from tacotron_tf.voice.melody import Intonation, Melody
from tacotron_tf.voice.options import CONTROL_OPTIONS, Options, SpeakerInputs
from tacotron_tf.voice.sentence_buffer import Segment, SentenceBuffer
from tacotron_tf.voice.sound import LONGEST_PIECE_SECONDS, Prediction, silence
from tacotron_tf.voice.speech import Speech
from tacotron_tf.voice.subtitles import word_timings

if TYPE_CHECKING:
    import keras

# Seconds between sentences. Models learn from trimmed clips, so leave no such gap themselves.
SENTENCE_PAUSE = 0.25
# A stream's chunks in seconds: short at first, for a quick start. The last length repeats.
_CHUNK_SECONDS = (0.2, 0.8, LONGEST_PIECE_SECONDS)

_Text = tuple[Readable, int, float]  # As a `Segment`, whose text may also be a whole file.


class Voice:
    """A front end, an acoustic model and a vocoder. One voice can serve many threads at once."""

    def __init__(self, spec: VoiceSpec, backend: Backend) -> None:
        """Use `Voice.load`."""
        self._spec, self._backend = spec, backend
        self._front_end = FrontEnd(spec.text, spec.symbols, self.speakers)
        self._speaker_inputs = SpeakerInputs(spec, backend)
        self._intonation = Intonation(spec, backend)

    @classmethod
    def load(
        cls,
        path: "PathLike | keras.Model | None" = None,
        vocoder: "PathLike | keras.Model | None" = None,
        lexicon: PathLike | None = None,
    ) -> "Voice":
        """Loads a run, an exported voice, or a ready voice by name; with no path, "bundled".

        `vocoder` replaces the voice's own: another run or voice folder, or "griffin_lim".
        Each of the two may also be a Keras model, whose weights are copied, or a `.keras` file.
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
    def lexicon(self) -> tuple[str, ...]:
        """The entries of its own lexicon, and of the one that it was loaded with."""
        return self._spec.text.lexicon

    @property
    def speakers(self) -> tuple[str, ...]:
        """The first is the default."""
        return self._spec.speaker_names

    @property
    def speaker_details(self) -> dict[str, SpeakerDetails]:
        """Each speaker's `sex`, `pitch_hz`, `synthetic` and `mos`: the default, then best first."""
        return self._spec.speaker_details

    def has_speaker(self, name: str) -> bool:
        """Whether `name` is one of `speakers`, or a blend of them."""
        return is_speaker(name, self.speakers)

    @property
    def controls(self) -> tuple[str, ...]:
        """The options of `synthesize` that this voice obeys, of those that shape its delivery."""
        obeyed = (CONTROL_OPTIONS.get(control, ()) for control in self._backend.controls)
        return (*itertools.chain(*obeyed), "volume", *self._speaker_inputs.options)

    @property
    def credit(self) -> str:
        """Whose recordings the voice learnt from, and on what terms."""
        return self._spec.credit

    def synthesize(self, text: Readable, **options: Any) -> Speech:
        """Speaks `text`, of any length. The same text and options give the same speech.

        In place of a string, `text` may be a file's `Path` or its bytes, as an EPUB must be.

        Options (a voice refuses those of `controls` that it lacks):
            speaker: one of `speakers`, or a blend such as "heart+kathleen" or "heart:3+kathleen".
            reference: the path of a recording whose speaker or style to follow.
            style_weights: a number for each style token, in place of a reference.
            pace: a factor on speed, from 0.25 to 4.
            pitch_shift: semitones, from -24 to 24.
            pitch_flatten: speak on one note.
            pitch_invert: fall where the melody would rise.
            pitch_amplify: a factor on the melody's range, from 0 to 4.
            variation: how far pitch and pace stray from the prediction, from 0 to 2. Try 1.
            volume: decibels, from -40 to 20.
            seed: chooses the noise in the voice, and the variation; 0 by default.
            dialogue_speaker: who says what stands in quotation marks.
            text_format: plain, markdown, html, epub, pdf, docx, srt or vtt. By default a path's
                ending decides. Subtitles are spoken at their times.
            ssml: whether `text` is SSML. By default it is if it starts with <speak>.
            strict: raise `TextError` on characters that cannot be spoken, in place of a warning.
        """
        return Speech.join(self.stream(text, by_sentence=True, **options))

    def stream(
        self, text: Readable | Iterable[str] | Segment, *, by_sentence: bool = False, **options: Any
    ) -> Iterator[Speech]:
        """As `synthesize`, but in pieces that start inside the first sentence.

        Each piece is made when it is asked for, so leaving the loop stops the work.
        `by_sentence` gives whole sentences, which start later and take less work in all.

        `text` may itself come in pieces, such as a language model's tokens. Each sentence is
        then spoken as soon as it is complete. SSML, HTML and subtitles wait until all has come.
        """
        chosen = Options(**options)
        if isinstance(text, Segment):
            return self._speak([text], chosen, by_sentence)
        if isinstance(text, str | bytes | os.PathLike | Document):
            return self._speak_whole(text, chosen, by_sentence)
        if chosen.text_format in ("srt", "vtt"):
            return self._speak_whole("".join(text), chosen, by_sentence)
        return self._speak(self.sentence_buffer(chosen).segments(text), chosen, by_sentence)

    def proofread(self, text: Readable, **options: Any) -> None:
        """Reads `text` without speaking, so that all its warnings and errors come at once."""
        for _ in self._script([(text, 0, 0.0)], Options(**options)):
            pass

    def sentence_buffer(self, options: Options) -> SentenceBuffer:
        """For a caller that is handed text and cannot wait for more: `stream` each segment."""
        return SentenceBuffer(
            read=lambda text: self._front_end.drafts(options.parsed(text, quiet=True)),
            is_markup=lambda text: options.text_format == "html" or options.is_ssml(text),
            is_unfinished=lambda text: (
                (options.text_format == "markdown" and is_unfinished_markdown(text))
                or bool(options.dialogue_speaker and ends_within_quotes(text))
            ),
        )

    def _speak_whole(self, text: Readable, options: Options, by_sentence: bool) -> Iterator[Speech]:
        def speak_cue(cue: Document, options: Options) -> Iterator[Speech]:
            return self._speak([(cue, 0, 0.0)], options, by_sentence=True)

        parsed = options.parsed(text)
        if isinstance(parsed, Document) and parsed.timed_parts():
            yield from dub(parsed, speak_cue, options, self._spec.mel, "pace" in self.controls)
        else:
            yield from self._speak([(parsed, 0, 0.0)], options, by_sentence)

    def _speak(
        self, segments: Iterable[_Text], options: Options, by_sentence: bool
    ) -> Iterator[Speech]:
        conditioning, mel = self._speaker_inputs.inputs(options), self._spec.mel
        *first, last = (math.ceil(seconds * mel.frame_rate) for seconds in _CHUNK_SECONDS)
        chunk_frames = () if by_sentence else itertools.chain(first, itertools.repeat(last))
        first_chunk = None if by_sentence else first[0]
        if options.dialogue_speaker:  # Refuses a wrong name now, and not at the first quotation.
            self._speaker_inputs.inputs(Options(speaker=options.dialogue_speaker))
        frame = 0
        earlier: tuple[Word, ...] = ()  # Of a sentence that is spoken in parts.
        for text, offset, part in self._script(segments, options):
            if isinstance(part, Sentence):
                controls = options.controls(part, self._backend.controls)
                who = conditioning
                if part.speaker:
                    who = self._speaker_inputs.inputs(Options(speaker=part.speaker))
                inputs = {**who, "seed": row(options.seed), **self._inputs(part, controls)}
                melody = self._intonation.melody(part, earlier, inputs)
                if options.variation:
                    melody = melody or Melody(part.symbols)
                    place = offset + part.words[0].start  # The same however the text arrives.
                    melody.vary(options.variation, [options.seed, place])
                predicted = Prediction(self._backend, inputs, first_chunk, melody)
                earlier = earlier + part.words if part.symbols[-1] == "," else ()
                first_chunk = None  # Later sentences are made while this one plays.
                durations = predicted.durations
                times = (frame + np.cumsum([0, *durations])) / mel.frame_rate
                pieces = predicted.sound(mel, controls["volume"][0], options.seed, chunk_frames)
                yield dataclasses.replace(
                    next(pieces),
                    words=word_timings(part, times, text, options.is_ssml(text), offset),
                    symbols=tuple(zip(part.symbols, durations.tolist(), strict=True)),
                    dropped=part.dropped,
                    stopped=predicted.stopped,
                )
                yield from pieces
                frame += predicted.frames
            elif frames := round(part / options.pace * mel.frame_rate):
                yield from silence(frames, mel, self._backend.streams)
                frame += frames

    def _script(
        self, segments: Iterable[_Text], options: Options
    ) -> Iterator[tuple[str | Document, int, Sentence | float]]:
        """Sentences and the seconds of silence between them, each after its text and offset."""
        gap, spoke = 0.0, False
        nothing = NothingToSay()
        for given, offset, pause_before in segments:
            text = options.parsed(given)
            is_ssml = options.is_ssml(text)
            if offset and not spoke:  # Another call spoke the text before it.
                gap = SENTENCE_PAUSE
            yield text, offset, pause_before
            try:
                for sentence in self._front_end.sentences(text, is_ssml, options.strict):
                    yield text, offset, gap + sentence.pause_before
                    yield text, offset, sentence
                    yield text, offset, sentence.pause_after
                    gap = 0.0 if sentence.symbols[-1] == "," else SENTENCE_PAUSE
                    spoke = True
            except NothingToSay as error:  # Other segments may have words.
                nothing = NothingToSay([*nothing.dropped, *error.dropped])
        if not spoke:
            raise nothing
        report_dropped(nothing.dropped, options.strict)

    def _inputs(self, sentence: Sentence, controls: Arrays) -> Arrays:
        ids = self._spec.symbols.ids(sentence.symbols)
        obeyed = {name: controls[name] for name in self._backend.controls}
        return {"symbols": np.array([ids], np.int32), "lengths": row(len(ids)), **obeyed}
