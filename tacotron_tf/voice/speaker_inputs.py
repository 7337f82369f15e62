"""Who speaks, and how: from a name, a recording or style weights to the acoustic model's inputs."""

import functools
from pathlib import Path

import numpy as np

from tacotron_tf.errors import VoiceError
from tacotron_tf.formats.voice_spec import ENCODER, VoiceSpec
from tacotron_tf.text.speaker_names import speaker_shares
from tacotron_tf.voice.backend import Arrays, Backend, row
from tacotron_tf.voice.options import Options


class SpeakerInputs:
    """An input that is all zeros tells the model to use what it knows of the named speaker."""

    def __init__(self, spec: VoiceSpec, backend: Backend) -> None:
        self._spec, self._backend, self._widths = spec, backend, backend.conditioning_widths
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

    @property
    def _has_encoder(self) -> bool:
        return "speaker_embedding" in self._widths and ENCODER in self._spec.networks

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
