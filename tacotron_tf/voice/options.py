"""What a caller may ask of one piece of speech, and how that reaches the model."""

import functools
import numbers
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tacotron_tf.config import require
from tacotron_tf.errors import VoiceError
from tacotron_tf.formats.voice_folder import PathLike
from tacotron_tf.formats.voice_spec import ENCODER, VoiceSpec
from tacotron_tf.models.context import NEUTRAL_CONTROLS
from tacotron_tf.text.documents import formats
from tacotron_tf.text.documents.document import Document, Watch
from tacotron_tf.text.sentence import Sentence
from tacotron_tf.text.speaker_names import speaker_shares
from tacotron_tf.text.ssml import is_document
from tacotron_tf.voice.backend import Arrays, Backend, row

LIMITS = {
    "pace": (0.25, 4.0),
    "pitch_shift": (-24.0, 24.0),
    "pitch_amplify": (0.0, 4.0),
    "variation": (0.0, 2.0),
    "volume": (-40.0, 20.0),
    "seed": (0, 2**31 - 1),
}
STYLE_WEIGHT_LIMIT = 10

# The options that set each control of a model. Volume needs none: it can be applied to the sound.
CONTROL_OPTIONS = {
    "pace": ("pace",),
    "pitch_shift": ("pitch_shift",),
    "pitch_scale": ("pitch_flatten", "pitch_invert", "pitch_amplify", "variation"),
}
_SILENT_DB = -120.0


@dataclass(frozen=True)
class Options:
    """The keywords of `Voice.synthesize`, checked."""

    speaker: str | None = None
    reference: PathLike | None = None  # A recording of who should speak, or how.
    style_weights: Sequence[float] | None = None  # One for each style token.
    pace: float = 1.0  # 2 is twice as fast.
    pitch_shift: float = 0.0  # Semitones.
    pitch_flatten: bool = False
    pitch_invert: bool = False
    pitch_amplify: float = 1.0  # A factor on the distance from the speaker's mean pitch.
    volume: float = 0.0  # Decibels.
    seed: int = 0
    ssml: bool | None = None  # None: if the text is a whole SSML document.
    strict: bool = False  # Refuse text with characters that cannot be spoken.
    text_format: str | None = None  # None: by a path's ending, or else plain.
    variation: float = 0.0  # How far pitch and pace stray from the prediction, by the seed.
    dialogue_speaker: str | None = None  # Says what stands in quotation marks.

    def __post_init__(self) -> None:
        formats.check_format(self.text_format)
        for name, (low, high) in LIMITS.items():
            value, whole = getattr(self, name), isinstance(low, int)
            is_number = isinstance(value, numbers.Integral if whole else numbers.Real)
            require(
                is_number and low <= value <= high,
                f"{name} must be a {'whole ' * whole}number from {low:.10g} to {high:.10g}, "
                f"not {value!r}.",
            )
        require(
            not (self.pitch_flatten and (self.pitch_invert or self.pitch_amplify != 1)),
            "pitch_flatten leaves no melody to invert or amplify. Ask for one or the other.",
        )
        if (weights := self.style_weights) is not None:
            limit, is_list = STYLE_WEIGHT_LIMIT, isinstance(weights, Sequence | np.ndarray)
            are_numbers = is_list and all(isinstance(w, numbers.Real) for w in weights)
            require(
                are_numbers and all(abs(w) <= limit for w in weights) and any(weights),
                f"style_weights must be a list of numbers from -{limit} to {limit}, and not all 0.",
            )

    def is_ssml(self, text: object) -> bool:
        if self.ssml is None or not isinstance(text, str):
            return is_document(text)
        return self.ssml

    def parsed(
        self, text: formats.Readable, quiet: bool = False, watch: Watch | None = None
    ) -> str | Document:
        """As `formats.parse`, in these options' format and with their dialogue. SSML wins."""
        is_ssml = isinstance(text, str) and self.is_ssml(text)
        parsed = str(text) if is_ssml else formats.parse(text, self.text_format, quiet, watch)
        if not self.dialogue_speaker:
            return parsed
        require(not self.is_ssml(parsed), "SSML names its speakers itself: drop dialogue_speaker.")
        document = Document.of_plain_text(parsed) if isinstance(parsed, str) else parsed
        return replace(document, dialogue_speaker=self.dialogue_speaker)

    def controls(self, sentence: Sentence, obeyed: Collection[str]) -> dict[str, np.ndarray]:
        """[1, L] values for volume and each of `obeyed`: these options joined with SSML's."""
        scale = 0.0 if self.pitch_flatten else self.pitch_amplify * (-1 if self.pitch_invert else 1)
        pace, pitch, volume = np.array([(p.pace, p.pitch, p.volume) for p in sentence.prosodies]).T
        gain_db = 20 * np.log10(np.maximum(volume, 10 ** (_SILENT_DB / 20)))
        values = {
            "pace": np.clip(pace * self.pace, *LIMITS["pace"]),
            "pitch_shift": np.clip(pitch + self.pitch_shift, *LIMITS["pitch_shift"]),
            "pitch_scale": np.full(len(sentence.symbols), scale),
            "volume": np.clip(gain_db + self.volume, _SILENT_DB, LIMITS["volume"][1]),
        }
        is_optional = any(word.prosody.optional for word in sentence.words)
        for name, setters in CONTROL_OPTIONS.items():
            is_needed = not is_optional and (values[name] != NEUTRAL_CONTROLS[name]).any()
            asked = [each for each in setters if getattr(self, each) != getattr(Options, each)]
            if name not in obeyed and (is_needed or asked):
                culprit = " and ".join(asked) or "the SSML prosody or emphasis that asks for it"
                raise VoiceError(
                    f"This voice's model cannot change its {name.partition('_')[0]}. "
                    f"Leave out {culprit}, or use a FastPitch voice."
                )
        return {name: values[name][None].astype(np.float32) for name in {*obeyed, "volume"}}


class SpeakerInputs:
    """Turns a name, a recording or style weights into the acoustic model's inputs.

    An input that is all zeros tells the model to use what it knows of the named speaker.
    """

    def __init__(self, spec: VoiceSpec, backend: Backend) -> None:
        self._spec, self._backend, self._widths = spec, backend, backend.conditioning_widths
        self._has_encoder = "speaker_embedding" in self._widths and ENCODER in spec.networks
        # One reference usually serves many texts, and encoding it can cost more than a sentence.
        self._embed = functools.lru_cache(maxsize=4)(self._embedding)

    @property
    def options(self) -> tuple[str, ...]:
        """Which of `reference` and `style_weights` the voice obeys."""
        obeyed = {
            "reference": "reference" in self._widths or self._has_encoder,
            "style_weights": "style_weights" in self._widths,
        }
        return tuple(name for name in obeyed if obeyed[name])

    def inputs(self, options: Options) -> Arrays:
        inputs = {"speaker": row(0)} if options.speaker is None else self._named(options.speaker)
        inputs |= {name: np.zeros((1, width), np.float32) for name, width in self._widths.items()}
        if "reference" in inputs:
            inputs |= {"reference": inputs["reference"][None], "reference_frames": row(0)}
        if options.style_weights is not None:
            inputs["style_weights"] = self._style_weights(options)
        if options.reference is not None:
            inputs |= self._from_recording(Path(options.reference).expanduser())
        return inputs

    def _named(self, name: str) -> dict[str, np.ndarray]:
        shares = speaker_shares(name, self._spec.speaker_names)
        inputs = {"speaker": row(max(shares, key=shares.__getitem__))}
        if len(shares) > 1:
            if not self._backend.blends:
                raise VoiceError(
                    "This voice cannot blend speakers as it speaks. From its run, export one that "
                    f"holds the blend: tacotron-tf export --speakers '{name[:100]},*'"
                )
            weights = [shares.get(index, 0) for index in range(len(self._spec.speakers))]
            inputs["speaker_shares"] = np.array([weights], np.float32)
        return inputs

    def _style_weights(self, options: Options) -> np.ndarray:
        weights = np.array([options.style_weights], np.float32)
        if (tokens := self._widths.get("style_weights")) is None:
            raise VoiceError("This voice has no style tokens. Leave out style_weights.")
        if options.reference is not None and not self._has_encoder:
            raise VoiceError("reference and style_weights both set the style. Give one of them.")
        if weights.size != tokens:
            raise VoiceError(
                f"This voice has {tokens} style tokens. Give as many style_weights, "
                f"not {weights.size}."
            )
        return weights

    def _from_recording(self, path: Path) -> Arrays:
        if "reference" not in self.options:
            raise VoiceError(
                "This voice cannot follow a reference: it has no speaker encoder, voice print or "
                "style tokens. Choose a speaker by name."
            )
        from tacotron_tf.voice.reference import read_reference  # SciPy is slow to import.

        inputs: dict[str, np.ndarray] = {}
        if "reference" in self._widths:
            mel = read_reference(path, self._spec.mel)
            inputs |= {"reference": mel[None], "reference_frames": row(len(mel))}
        if self._has_encoder:
            mel = read_reference(path, self._spec.networks[ENCODER].mel)
            inputs["speaker_embedding"] = self._embed(mel.tobytes(), len(mel))
        return inputs

    def _embedding(self, mel_bytes: bytes, frames: int) -> np.ndarray:
        mel = np.frombuffer(mel_bytes, np.float32).reshape(1, frames, -1)
        return self._backend.embed({"mel": mel, "frames": row(frames)})["embedding"]
