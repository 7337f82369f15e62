"""Each row's options, and what may be wrong with a row."""

from collections.abc import Callable, Iterable, Mapping

import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.export.saved_model.padding import zero_padded_audio
from tacotron_tf.export.saved_model.reference import reference_mels
from tacotron_tf.formats.voice_spec import ENCODER
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.voice.options import LIMITS, NEUTRAL_CONTROLS, STYLE_WEIGHT_LIMIT
from tacotron_tf.voice.runtimes.graphs import NUMBER, Graphs, Signature, signature

OK = "ok"
CONTROLS = ("pace", "pitch_shift")

Faults = dict[str, tf.Tensor]  # By the status that each gives: bool [B].
Function = Callable[..., Tensors]


class RowOptions:
    """From the options that a caller gives to the inputs that the acoustic model takes."""

    def __init__(self, graphs: Graphs, embed: Function | None) -> None:
        self._graphs, self._embed, self._widths = graphs, embed, graphs.conditioning_widths

    @property
    def signature(self) -> Signature:
        inputs = signature(
            None, speaker=(tf.string, ()), seed=NUMBER, **dict.fromkeys(CONTROLS, (tf.float32, ()))
        )
        if self._embed is not None or "reference" in self._widths:
            inputs |= signature(None, reference=(tf.float32, (None,)))
        if tokens := self._widths.get("style_weights"):
            inputs |= signature(None, style_weights=(tf.float32, (tokens,)))
        return inputs

    def neutral(self, rows: tf.Tensor) -> dict[str, tf.Tensor]:
        """The inputs for this many rows with no options."""
        inputs = {name: tf.fill([rows], NEUTRAL_CONTROLS[name]) for name in CONTROLS}
        inputs |= dict.fromkeys(("speaker", "seed"), tf.zeros([rows], tf.int32))
        inputs |= {name: tf.zeros([rows, width]) for name, width in self._widths.items()}
        if "reference" in inputs:
            inputs |= {
                "reference": inputs["reference"][:, None],
                "reference_frames": inputs["seed"],
            }
        return inputs

    def check(self, options: Tensors) -> tuple[Tensors, Faults]:
        """Inputs that are safe to run, and each row's faults."""
        inputs = self.neutral(tf.shape(options["seed"])[0])
        names = [speaker.name for speaker in self._graphs.spec.speakers]
        is_named = options["speaker"][:, None] == names  # [B, speakers]
        inputs["speaker"] = tf.argmax(tf.cast(is_named, tf.int32), 1, tf.int32)
        faults = {"unknown_speaker": ~tf.reduce_any(is_named, axis=1) & (options["speaker"] != "")}
        for name in ("seed", *CONTROLS):
            value, neutral = options[name], NEUTRAL_CONTROLS.get(name, 0)
            is_obeyed = name == "seed" or name in self._graphs.acoustic.controls
            low, high = LIMITS[name] if is_obeyed else (neutral, neutral)
            faults[f"bad_{name}"] = ~((low <= value) & (value <= high))
            inputs[name] = tf.where(faults[f"bad_{name}"], neutral, value)
        if (weights := options.get("style_weights")) is not None:
            in_range = tf.abs(weights) <= STYLE_WEIGHT_LIMIT
            faults["bad_style_weights"] = ~tf.reduce_all(in_range, axis=1)
            inputs["style_weights"] = tf.where(in_range, weights, 0.0)
        if (audio := options.get("reference")) is not None:
            audio = zero_padded_audio(audio)
            followed, frames = self._follow(audio)
            faults["bad_reference"] = tf.reduce_any(audio != 0, axis=1) & (frames == 0)
            inputs |= followed
        return inputs, faults

    def _follow(self, audio: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        """The inputs that stand for recordings, and how many frames of speech each has."""
        spec = self._graphs.spec
        inputs: dict[str, tf.Tensor] = {}
        if "reference" in self._widths:
            reference = reference_mels(audio, spec.mel.sample_rate, spec.mel)
            inputs |= {"reference": reference["mel"], "reference_frames": reference["frames"]}
        if self._embed is not None:
            reference = reference_mels(audio, spec.mel.sample_rate, spec.networks[ENCODER].mel)
            inputs["speaker_embedding"] = embeddings(self._embed, reference)
        return inputs, reference["frames"]


def embeddings(embed: Function, reference: Tensors) -> tf.Tensor:
    """[B, E], with zeros for the rows that have no frames."""
    found = embed(mel=reference["mel"], frames=tf.maximum(reference["frames"], 1))["embedding"]
    return tf.where(reference["frames"][:, None] > 0, found, 0.0)


def sound(
    generate: Function, streams: Iterable[str], frames: Tensors, seed: tf.Tensor
) -> tf.Tensor:
    """[B, T * hop]: whole rows through a vocoder."""
    inputs = {name: frames[name] for name in (*streams, "frames")}
    from_start = dict.fromkeys(("offset", "anchor", "phase"), 0 * seed)
    return tf.clip_by_value(generate(**inputs, **from_start, seed=seed)["audio"], -1, 1)


def at_rate(rows: tf.Tensor, mel: MelSettings) -> Tensors:
    return {"sample_rate": tf.fill(tf.shape(rows), mel.sample_rate)}


def status_of(faults: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """[B]: the name of each row's first fault."""
    status = tf.constant(OK)
    for name in reversed(list(faults)):
        status = tf.where(faults[name], name, status)
    return status
