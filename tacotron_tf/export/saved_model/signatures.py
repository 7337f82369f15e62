"""What a SavedModel offers: of a voice, or of a lone vocoder or speaker encoder.

Every input and output has the batch as its first axis. A row that cannot be spoken gets length 0
and a status, and leaves the rest of its batch alone.
"""

from collections.abc import Callable

import keras
import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.export.archive import Endpoints
from tacotron_tf.export.saved_model.melody import predict_with_contours, wanted_contours
from tacotron_tf.export.saved_model.padding import (
    used_lengths,
    zero_padded_audio,
    zero_padded_symbols,
)
from tacotron_tf.export.saved_model.prepared import PREFIX
from tacotron_tf.export.saved_model.reader import Script, TextReader
from tacotron_tf.export.saved_model.reference import reference_mels
from tacotron_tf.export.saved_model.rows import (
    CONTROLS,
    OK,
    Faults,
    RowOptions,
    at_rate,
    embeddings,
    sound,
    status_of,
)
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.context import NEUTRAL_CONTROLS
from tacotron_tf.models.vocoder import Vocoder
from tacotron_tf.voice.options import CONTROL_OPTIONS
from tacotron_tf.voice.prosody.melody import Contour
from tacotron_tf.voice.runtimes.graphs import Graph, Graphs, complete_graph, embed_graph, signature

MAX_CHARACTERS = 2000
MAX_SYMBOLS = 1000  # In one sentence.
_MAX_PREPARED = 10 * MAX_CHARACTERS

Made = tuple[tf.Tensor, Tensors]  # One row's vector, and single values that describe it.
MAX_FRAMES = 10_000


class Signatures:
    def __init__(self, graphs: Graphs, reader: TextReader) -> None:
        self._graphs, self._mel = graphs, graphs.spec.mel
        # Traced once, and shared by the signatures.
        traced = {name: graph.trace() for name, graph in graphs.by_name(batch=None).items()}
        self._predict, self._generate = traced["predict"], traced["generate"]
        self._options = RowOptions(graphs, traced.get("embed"))
        self._read = tf.function(reader.__call__, [tf.TensorSpec([], tf.string)], autograph=False)

    def endpoints(self) -> Endpoints:
        by_symbols = signature(None, symbols=(tf.int32, (None,))) | self._options.signature
        by_text = signature(None, text=(tf.string, ()))
        return {
            "serving_default": Graph(self.text_to_audio, by_text),
            "text_to_wav": Graph(self.text_to_wav, by_text | self._options.signature),
            "text_to_symbols": Graph(self.text_to_symbols, by_text),
            "symbols_to_mel": Graph(self.symbols_to_mel, by_symbols),
            "symbols_to_audio": Graph(self.symbols_to_audio, by_symbols),
        }

    def text_to_audio(self, text: tf.Tensor) -> Tensors:
        audio, report = self._speak(text, self._options.neutral(tf.shape(text)[0]), {})
        return {"audio": audio.to_tensor(), **report}

    def text_to_wav(self, text: tf.Tensor, **options: tf.Tensor) -> Tensors:
        def encode(audio: tf.Tensor) -> tf.Tensor:
            return tf.cond(
                tf.size(audio) > 0,
                lambda: tf.audio.encode_wav(audio[:, None], self._mel.sample_rate),
                lambda: tf.constant(""),
            )

        audio, report = self._speak(text, *self._options.check(options))
        # TensorFlow Serving's REST replies are base64 only for names that end in _bytes.
        return {"wav_bytes": tf.map_fn(encode, audio, fn_output_signature=tf.string), **report}

    def text_to_symbols(self, text: tf.Tensor) -> Tensors:
        def ids(script: Script, _: Tensors) -> Made:
            return script.symbols.values, {}

        symbols, report = self._each_row(text, {}, {}, ids, tf.int32)
        return {"symbols": symbols.to_tensor(), **report}

    def symbols_to_mel(self, symbols: tf.Tensor, **options: tf.Tensor) -> Tensors:
        symbols = zero_padded_symbols(symbols, self._graphs.spec)
        inputs, faults = self._options.check(options)
        lengths = used_lengths(symbols)
        is_unknown = (symbols < 0) | (symbols >= len(self._graphs.spec.symbols))
        faults |= {
            "too_long": lengths > MAX_SYMBOLS,
            "unknown_symbol": tf.reduce_any(is_unknown, 1),
        }
        status = status_of(faults | {"empty": lengths == 0})

        lengths = tf.where(status == OK, lengths, 0)
        width = tf.maximum(tf.reduce_max(lengths), 1)
        ids = tf.pad(tf.where((status == OK)[:, None], symbols, 0), [[0, 0], [0, 1]])[:, :width]
        predicted = self._infer(ids, lengths, inputs)
        durations = tf.RaggedTensor.from_tensor(predicted["durations"])
        return {
            **predicted,
            "durations": durations.to_tensor(shape=tf.shape(symbols)),
            "status": status,
        }

    def symbols_to_audio(self, symbols: tf.Tensor, **options: tf.Tensor) -> Tensors:
        predicted = self.symbols_to_mel(symbols, **options)
        lengths = predicted["frames"] * self._mel.hop_size
        return {
            "audio": self._vocode(predicted, tf.maximum(options["seed"], 0)),
            "lengths": lengths,
            **at_rate(lengths, self._mel),
            **{name: predicted[name] for name in ("durations", "stopped", "status")},
        }

    def _speak(
        self, text: tf.Tensor, inputs: Tensors, faults: Faults
    ) -> tuple[tf.RaggedTensor, Tensors]:
        audio, report = self._each_row(
            text, inputs, faults, self._speak_script, tf.float32, stopped=tf.bool
        )
        return audio, {**report, **at_rate(text, self._mel)}

    def _each_row(
        self,
        text: tf.Tensor,
        inputs: Tensors,
        faults: Faults,
        make: Callable[[Script, Tensors], Made],
        dtype: tf.DType,
        **fact_types: tf.DType,
    ) -> tuple[tf.RaggedTensor, Tensors]:
        """Reads each row that is in order, and makes a vector of its script."""
        text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")  # Marks bytes that are not.
        limit = tf.where(
            tf.strings.substr(text, 0, len(PREFIX)) == PREFIX, _MAX_PREPARED, MAX_CHARACTERS
        )
        faults = faults | {"too_long": tf.strings.length(text, unit="UTF8_CHAR") > limit}

        def row(given: tuple[tf.Tensor, Tensors]) -> Made:
            script = self._read(given[0])
            is_long = tf.reduce_any(script.symbols.row_lengths() > MAX_SYMBOLS)
            fault = tf.where(is_long, "too_long", script.fault)
            sentences = script.symbols[: tf.where(fault == "", script.symbols.nrows(), 0)]
            vector, facts = make(script._replace(symbols=sentences), given[1])
            return vector, {**facts, "dropped": script.unread, "fault": fault}

        results, facts = tf.map_fn(
            row,
            (tf.where(status_of(faults) == OK, text, ""), inputs),
            fn_output_signature=(
                tf.RaggedTensorSpec([None], dtype, 0, tf.int32),
                {**fact_types, "dropped": tf.string, "fault": tf.string},
            ),
        )
        fault = facts.pop("fault")
        lengths = results.row_lengths()
        status = tf.where(fault == "", status_of(faults | {"empty": lengths == 0}), fault)
        return results, {"lengths": lengths, "status": status, **facts}

    def _speak_script(self, script: Script, inputs: Tensors) -> Made:
        """A sentence at a time, as the library does, which also bounds the memory."""
        inputs = {name: value[None] for name, value in inputs.items()}
        pauses = tf.round(script.pauses / inputs["pace"] * self._mel.frame_rate)
        silences = tf.cast(tf.reduce_sum(pauses, axis=1), tf.int32) * self._mel.hop_size

        def add_sentence(
            index: tf.Tensor, audio: tf.Tensor, stopped: tf.Tensor
        ) -> tuple[tf.Tensor, ...]:
            predicted = self._infer_sentence(script.symbols[index], script.contours[index], inputs)
            samples = self._vocode(predicted, inputs["seed"])[0]
            samples = samples[: predicted["frames"][0] * self._mel.hop_size]
            audio = tf.concat([audio, tf.zeros([silences[index]]), samples], axis=0)
            return index + 1, audio, stopped & predicted["stopped"][0]

        _, audio, stopped = tf.while_loop(
            lambda index, *_: index < script.symbols.nrows(tf.int32),
            add_sentence,
            (0, tf.zeros([0]), True),
            shape_invariants=(tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape([])),
        )
        return audio, {"stopped": stopped}

    def _infer_sentence(self, ids: tf.Tensor, numbers: tf.Tensor, inputs: Tensors) -> Tensors:
        """With the melody of its questions and exclamations, if the model has controls for that."""
        if not CONTROL_OPTIONS.keys() <= set(self._graphs.acoustic.controls):
            return self._infer(ids[None], tf.shape(ids), inputs)

        def predict(rows: tf.Tensor, controls: Tensors) -> Tensors:
            count, length = tf.unstack(tf.shape(rows))
            each = {name: tf.repeat(value, count, axis=0) for name, value in inputs.items()}
            return self._infer(rows, tf.fill([count], length), each, controls)

        contours = tf.reshape(numbers, [-1, len(Contour._fields)])
        if "f0" in self._graphs.vocoder.streams:
            contours = wanted_contours(predict, ids, contours)
        else:  # A model that gives no F0 is trusted to rise.
            contours = tf.boolean_mask(
                contours, Contour(*tf.unstack(contours, axis=1)).only_if_flat == 0
            )
        return predict_with_contours(predict, ids, contours, inputs, self._graphs.spec.symbols)

    def _infer(
        self, ids: tf.Tensor, lengths: tf.Tensor, inputs: Tensors, controls: Tensors | None = None
    ) -> Tensors:
        """`controls`, each [B, L], take the place of each row's options."""
        ones = tf.ones_like(ids, tf.float32)
        controls = controls or NEUTRAL_CONTROLS | {name: inputs[name][:, None] for name in CONTROLS}
        obeyed = {name: ones * controls[name] for name in self._graphs.acoustic.controls}
        others = {name: value for name, value in inputs.items() if name not in CONTROLS}
        predicted = self._predict(symbols=ids, lengths=lengths, **others, **obeyed)
        return {**predicted, "stopped": predicted.get("stopped", True) | (lengths == 0)}

    def _vocode(self, predicted: Tensors, seed: tf.Tensor) -> tf.Tensor:
        return sound(self._generate, self._graphs.vocoder.streams, predicted, seed)


def vocoder_endpoints(vocoder: Vocoder, mel: MelSettings) -> Endpoints:
    complete, name = complete_graph(vocoder, mel, batch=None), vocoder.streams[0]

    def vocode(frames: tf.Tensor, seed: tf.Tensor, **streams: tf.Tensor) -> Tensors:
        values = streams[name]  # [B, T, width]
        is_finite = tf.reduce_all(tf.math.is_finite(values), axis=2)
        is_used = tf.sequence_mask(frames, tf.shape(values)[1])
        status = status_of(
            {
                "bad_frames": (frames < 0) | (frames > tf.shape(values)[1]),
                "empty": frames == 0,
                "too_long": frames > MAX_FRAMES,
                "not_finite": tf.reduce_any(is_used & ~is_finite, axis=1),
                "bad_seed": seed < 0,
            }
        )
        frames = tf.where(status == OK, frames, 0)
        values = tf.where((is_used & (status == OK)[:, None])[..., None], values, 0.0)
        steps = tf.maximum(tf.reduce_max(frames), 1)
        values = tf.pad(values, [[0, 0], [0, 1], [0, 0]])[:, :steps]
        completed = complete.function(frames=frames, **{name: values})
        audio = sound(
            lambda **x: vocoder.generate(x), vocoder.streams, completed, tf.maximum(seed, 0)
        )
        lengths = frames * mel.hop_size
        return {"audio": audio, "lengths": lengths, "status": status, **at_rate(lengths, mel)}

    return {
        "serving_default": Graph(vocode, complete.inputs | signature(None, seed=(tf.int32, ())))
    }


def encoder_endpoints(encoder: keras.Layer, mel: MelSettings) -> Endpoints:
    def embed(audio: tf.Tensor) -> Tensors:
        reference = reference_mels(zero_padded_audio(audio), mel.sample_rate, mel)
        embedding = embeddings(embed_graph(encoder, mel, batch=None).function, reference)
        status = status_of({"bad_reference": reference["frames"] == 0})
        return {"embedding": embedding, "status": status, **at_rate(status, mel)}

    return {"serving_default": Graph(embed, signature(None, audio=(tf.float32, (None,))))}
