"""The rows of a batch: where each ends, its options, and what may be wrong with it.

Callers pad with zeros, and TensorFlow Serving's batching pads after that, with the request's first
value. So a row may be: values, zeros, that value.
"""

from collections.abc import Mapping

import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.export.saved_model.reference import reference_mel
from tacotron_tf.formats.voice_spec import ENCODER, VoiceSpec
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.text.symbols import GAP, START
from tacotron_tf.voice.options import LIMITS, NEUTRAL_CONTROLS, STYLE_WEIGHT_LIMIT
from tacotron_tf.voice.reference import LONGEST_SECONDS
from tacotron_tf.voice.runtimes.graphs import NUMBER, Graph, Graphs, signature, zeros

OK = "ok"
CONTROLS = ("pace", "pitch_shift")


def used_lengths(rows: tf.Tensor) -> tf.Tensor:
    """[B, N] -> [B]: each row's length without the zeros that pad it."""
    used = tf.cast(rows != 0, tf.int32) * tf.range(1, tf.shape(rows)[1] + 1)
    return tf.maximum(tf.reduce_max(used, axis=1), 0)


def zero_padded_audio(audio: tf.Tensor) -> tf.Tensor:
    """[B, N] samples. A last value that also starts a row of the batch is taken for padding."""
    last = _last(audio)
    is_padded = tf.reduce_any(last == tf.transpose(audio[:, :1]), axis=1)
    return _cut(audio, tf.maximum(used_lengths(audio - last), 1), is_padded)


def zero_padded_symbols(symbols: tf.Tensor, spec: VoiceSpec) -> tf.Tensor:
    """[B, L] ids. The start symbol never ends a sentence, so there it is always padding.

    Without one, a sentence may truly end as it starts. The first symbol then counts as padding
    where it is repeated, or follows a pause.
    """
    table, last = spec.symbols, _last(symbols)
    lengths = used_lengths(symbols - last)  # Up to the run of equal ids that ends the row.
    before = tf.gather(tf.pad(symbols, [[0, 0], [1, 0]]), lengths, batch_dims=1)
    pauses = [0, *(index for name, index in table.index.items() if table.is_pause(name))]
    follows_pause = tf.reduce_any(before[:, None] == pauses, axis=1)
    is_repeated = tf.shape(symbols)[1] - lengths > 1
    is_padded = tf.reduce_any(last == symbols[:, :1], axis=1) & (is_repeated | follows_pause)
    if START in table:
        is_padded |= last[:, 0] == table.index[START]
    is_padded &= lengths > 0
    if spec.text.nvidia and spec.text.nvidia.trailing_space:
        lengths += tf.cast((last[:, 0] == table.index[GAP]) & (before != 0), tf.int32)
    return _cut(symbols, lengths, is_padded)


def _last(rows: tf.Tensor) -> tf.Tensor:
    """[B, 1]; zeros if the rows are empty."""
    return tf.reduce_sum(rows[:, -1:], axis=1, keepdims=True)


def _cut(rows: tf.Tensor, lengths: tf.Tensor, is_padded: tf.Tensor) -> tf.Tensor:
    is_kept = tf.sequence_mask(lengths, tf.shape(rows)[1]) | ~is_padded[:, None]
    return tf.where(is_kept, rows, tf.zeros_like(rows))


def reference_mels(audio: tf.Tensor, rate: int, mel: MelSettings) -> Tensors:
    """[B, N] samples, padded with zeros, to `mel` [B, T, M] and `frames` [B].

    A row that is silent, too short or not finite gets 0 frames.
    """
    audio = audio[:, : round(LONGEST_SECONDS * rate)]
    audio = tf.where(tf.reduce_all(tf.abs(audio) < 1e6, axis=1, keepdims=True), audio, 0.0)
    mels = tf.map_fn(
        lambda row: reference_mel(row[: used_lengths(row[None])[0]], rate, mel),
        audio,
        fn_output_signature=tf.RaggedTensorSpec([None, mel.bands], tf.float32, 0, tf.int32),
    )
    padded = tf.pad(mels.to_tensor(), [[0, 0], [0, 1], [0, 0]])  # Networks need a frame at least.
    return {"mel": tf.ensure_shape(padded, [None, None, mel.bands]), "frames": mels.row_lengths()}


def embeddings(embed: Graph, reference: Tensors) -> tf.Tensor:
    """[B, E], with zeros for the rows that have no frames."""
    found = embed.function(mel=reference["mel"], frames=tf.maximum(reference["frames"], 1))
    return tf.where(reference["frames"][:, None] > 0, found["embedding"], 0.0)


class RowOptions:
    """From the `signature` of options that a caller gives, to the acoustic model's `inputs`."""

    def __init__(self, graphs: Graphs, methods: Mapping[str, Graph]) -> None:
        self._spec, self._obeyed = graphs.spec, ("seed", *graphs.acoustic.controls)
        self._embed, taken = methods.get("embed"), methods["predict"].inputs
        controls = signature(None, **dict.fromkeys(CONTROLS, (tf.float32, ())))
        by_symbol = ("symbols", "lengths", *NEUTRAL_CONTROLS)
        self.inputs = {name: taken[name] for name in taken if name not in by_symbol} | controls
        self.signature = signature(None, speaker=(tf.string, ()), seed=NUMBER) | controls
        if self._embed or "reference" in taken:
            self.signature |= signature(None, reference=(tf.float32, (None,)))
        if "style_weights" in taken:
            self.signature["style_weights"] = taken["style_weights"]

    def neutral(self, rows: tf.Tensor) -> dict[str, tf.Tensor]:
        """The inputs for this many rows with no options."""
        controls = {name: tf.fill([rows], NEUTRAL_CONTROLS[name]) for name in CONTROLS}
        return zeros(self.inputs, rows) | controls

    def check(self, options: Tensors) -> tuple[Tensors, dict[str, tf.Tensor]]:
        """Inputs that are safe to run, and each row's faults."""
        spec, inputs = self._spec, self.neutral(tf.shape(options["seed"])[0])
        is_named = options["speaker"][:, None] == list(spec.speaker_names)  # [B, speakers]
        inputs["speaker"] = tf.argmax(tf.cast(is_named, tf.int32), 1, tf.int32)
        faults = {"unknown_speaker": ~tf.reduce_any(is_named, axis=1) & (options["speaker"] != "")}
        for name in ("seed", *CONTROLS):
            value, neutral = options[name], NEUTRAL_CONTROLS.get(name, 0)
            low, high = LIMITS[name] if name in self._obeyed else (neutral, neutral)
            faults[f"bad_{name}"] = ~((low <= value) & (value <= high))
            inputs[name] = tf.where(faults[f"bad_{name}"], neutral, value)
        if (weights := options.get("style_weights")) is not None:
            in_range = tf.abs(weights) <= STYLE_WEIGHT_LIMIT
            faults["bad_style_weights"] = ~tf.reduce_all(in_range, axis=1)
            inputs["style_weights"] = tf.where(in_range, weights, 0.0)
        if "reference" in options:
            audio, rate = zero_padded_audio(options["reference"]), spec.mel.sample_rate
            if "reference" in inputs:
                heard = reference_mels(audio, rate, spec.mel)
                inputs |= {"reference": heard["mel"], "reference_frames": heard["frames"]}
            if self._embed:
                heard = reference_mels(audio, rate, spec.networks[ENCODER].mel)
                inputs["speaker_embedding"] = embeddings(self._embed, heard)
            faults["bad_reference"] = tf.reduce_any(audio != 0, axis=1) & (heard["frames"] == 0)
        return inputs, faults


def status_of(faults: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """The name of each row's first fault. `faults` has a bool a row for each name."""
    status = tf.constant(OK)
    for name in reversed(list(faults)):
        status = tf.where(faults[name], name, status)
    return status
