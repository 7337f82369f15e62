"""What a SavedModel offers: of a voice, or of a lone vocoder or speaker encoder.

Every input and output has the batch as its first axis. A row that cannot be spoken gets length 0
and a status, and leaves the rest of its batch alone.
"""

from collections.abc import Callable

import keras
import tensorflow as tf

from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.export.saved_model import rows
from tacotron_tf.export.saved_model.melody import predict_with_contours, wanted_contours
from tacotron_tf.export.saved_model.reader import MAX_SYMBOLS, Script, TextReader
from tacotron_tf.export.saved_model.rows import CONTROLS, OK, status_of
from tacotron_tf.models.acoustic import Tensors
from tacotron_tf.models.vocoders.base import Vocoder
from tacotron_tf.voice.melody import Contour
from tacotron_tf.voice.options import CONTROL_OPTIONS, NEUTRAL_CONTROLS
from tacotron_tf.voice.runtimes import graphs as methods
from tacotron_tf.voice.runtimes.graphs import NUMBER, Graph, Graphs, signature

MAX_FRAMES = 10_000

_TEXT = signature(None, text=(tf.string, ()))


class Signatures:
    """Those of a whole voice. What they share is traced once, which keeps the file small."""

    def __init__(self, graphs: Graphs, reader: TextReader) -> None:
        self._graphs, self._mel, self._read = graphs, graphs.spec.mel, reader
        traced = {name: Graph(x.trace(), x.inputs) for name, x in graphs.by_name(None).items()}
        self._predict, self._generate = traced["predict"].function, traced["generate"]
        self._options = rows.RowOptions(graphs, traced)
        self._speak = Graph(self._speak_rows, _TEXT | self._options.inputs).trace()

    def endpoints(self) -> dict[str, Graph]:
        by_symbols = signature(None, symbols=(tf.int32, (None,))) | self._options.signature
        return {
            "serving_default": Graph(self.text_to_audio, _TEXT),
            "text_to_wav": Graph(self.text_to_wav, _TEXT | self._options.signature),
            "text_to_symbols": Graph(self.text_to_symbols, _TEXT),
            "symbols_to_mel": Graph(self.symbols_to_mel, by_symbols),
            "symbols_to_audio": Graph(self.symbols_to_audio, by_symbols),
        }

    def text_to_audio(self, text: tf.Tensor) -> Tensors:
        spoken = self._speak(text=text, **self._options.neutral(tf.shape(text)[0]))
        return {**spoken, "audio": spoken["audio"].to_tensor()}

    def text_to_wav(self, text: tf.Tensor, **options: tf.Tensor) -> Tensors:
        def encode(audio: tf.Tensor) -> tf.Tensor:
            return tf.cond(
                tf.size(audio) > 0,
                lambda: tf.audio.encode_wav(audio[:, None], self._mel.sample_rate),
                lambda: tf.constant(""),
            )

        inputs, faults = self._options.check(options)
        status = status_of(faults)
        spoken = self._speak(text=tf.where(status == OK, text, ""), **inputs)
        # TensorFlow Serving's REST replies are base64 only for names that end in _bytes.
        spoken["wav_bytes"] = tf.map_fn(encode, spoken.pop("audio"), fn_output_signature=tf.string)
        return {**spoken, "status": tf.where(status == OK, spoken["status"], status)}

    def text_to_symbols(self, text: tf.Tensor) -> Tensors:
        types = {"symbols": tf.RaggedTensorSpec([None], tf.int32, 0, tf.int32)}
        read = self._each_row(text, {}, lambda script, _: {"symbols": script.symbols.values}, types)
        symbols = read["symbols"]
        return {**read, "symbols": symbols.to_tensor(), "lengths": symbols.row_lengths()}

    def symbols_to_mel(self, symbols: tf.Tensor, **options: tf.Tensor) -> Tensors:
        symbols = rows.zero_padded_symbols(symbols, self._graphs.spec)
        inputs, faults = self._options.check(options)
        lengths = rows.used_lengths(symbols)
        is_unknown = (symbols < 0) | (symbols >= len(self._graphs.spec.symbols))
        faults["too_long"] = lengths > MAX_SYMBOLS
        faults["unknown_symbol"] = tf.reduce_any(is_unknown, 1)
        status = status_of(faults | {"empty": lengths == 0})

        lengths = tf.where(status == OK, lengths, 0)
        width = tf.maximum(tf.reduce_max(lengths), 1)
        ids = tf.pad(tf.where((status == OK)[:, None], symbols, 0), [[0, 0], [0, 1]])[:, :width]
        predicted = self._infer(ids, lengths, inputs)
        durations = tf.pad(predicted["durations"], [[0, 0], [0, tf.shape(symbols)[1]]])
        return {**predicted, "durations": durations[:, : tf.shape(symbols)[1]], "status": status}

    def symbols_to_audio(self, symbols: tf.Tensor, **options: tf.Tensor) -> Tensors:
        predicted = self.symbols_to_mel(symbols, **options)
        report = {name: predicted[name] for name in ("durations", "stopped", "status")}
        return _vocoded(self._generate, predicted, options["seed"], self._mel) | report

    def _each_row(
        self, text: tf.Tensor, inputs: Tensors, make: Callable[..., Tensors], types: dict
    ) -> Tensors:
        """Reads each row. From its script and its inputs, `make` gives tensors of these `types`."""

        def row(given: tuple[tf.Tensor, Tensors]) -> Tensors:
            script = self._read(given[0])
            return {**make(script, given[1]), "status": script.status, "dropped": script.unread}

        types = types | {"status": tf.string, "dropped": tf.string}
        return tf.map_fn(row, (text, inputs), fn_output_signature=types)

    def _speak_rows(self, text: tf.Tensor, **inputs: tf.Tensor) -> Tensors:
        types = {"audio": tf.RaggedTensorSpec([None], tf.float32, 0, tf.int32), "stopped": tf.bool}
        spoken = self._each_row(text, inputs, self._speak_script, types)
        return {**spoken, "lengths": spoken["audio"].row_lengths(), **_rates(text, self._mel)}

    def _speak_script(self, script: Script, inputs: Tensors) -> Tensors:
        """A sentence at a time, as the library does, which also bounds the memory."""
        inputs = {name: value[None] for name, value in inputs.items()}
        pauses = tf.round(script.pauses / inputs["pace"] * self._mel.frame_rate)
        silences = tf.cast(tf.reduce_sum(pauses, axis=1), tf.int32) * self._mel.hop_size

        def add(index: tf.Tensor, audio: tf.Tensor, stopped: tf.Tensor) -> tuple[tf.Tensor, ...]:
            predicted = self._infer_sentence(script.symbols[index], script.contours[index], inputs)
            sound = _vocoded(self._generate, predicted, inputs["seed"], self._mel)
            samples = sound["audio"][0, : sound["lengths"][0]]
            audio = tf.concat([audio, tf.zeros([silences[index]]), samples], axis=0)
            return index + 1, audio, stopped & predicted["stopped"][0]

        _, audio, stopped = tf.while_loop(
            lambda index, *_: index < script.symbols.nrows(tf.int32),
            add,
            (0, tf.zeros([0]), True),
            shape_invariants=(tf.TensorShape([]), tf.TensorShape([None]), tf.TensorShape([])),
        )
        return {"audio": audio, "stopped": stopped}

    def _infer_sentence(self, ids: tf.Tensor, numbers: tf.Tensor, inputs: Tensors) -> Tensors:
        """With the melody of its questions and exclamations, if the model has controls for that."""
        if not CONTROL_OPTIONS.keys() <= set(self._graphs.acoustic.controls):
            return self._infer(ids[None], tf.shape(ids), inputs)

        def predict(passes: tf.Tensor, controls: Tensors) -> Tensors:
            count, length = tf.unstack(tf.shape(passes))
            each = {name: tf.repeat(value, count, axis=0) for name, value in inputs.items()}
            return self._infer(passes, tf.fill([count], length), each, controls)

        contours = tf.reshape(numbers, [-1, len(Contour._fields)])
        if "f0" in self._graphs.vocoder.streams:
            contours = wanted_contours(predict, ids, contours)
        else:  # A model that gives no F0 is trusted to rise.
            contours = contours[Contour(*tf.unstack(contours, axis=1)).only_if_flat == 0]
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


def vocoder_endpoint(vocoder: Vocoder, mel: MelSettings) -> Graph:
    complete, name = methods.complete_graph(vocoder, mel, None), vocoder.streams[0]
    generate = methods.generate_graph(vocoder, mel, None)

    def vocode(frames: tf.Tensor, seed: tf.Tensor, **streams: tf.Tensor) -> Tensors:
        values = streams[name]  # [B, T, width]
        is_finite = tf.reduce_all(tf.math.is_finite(values), axis=2)
        is_used = tf.sequence_mask(frames, tf.shape(values)[1])
        faults = {
            "bad_frames": (frames < 0) | (frames > tf.shape(values)[1]),
            "empty": frames == 0,
            "too_long": frames > MAX_FRAMES,
            "not_finite": tf.reduce_any(is_used & ~is_finite, axis=1),
            "bad_seed": seed < 0,
        }
        status = status_of(faults)
        frames = tf.where(status == OK, frames, 0)
        values = tf.where((is_used & (status == OK)[:, None])[..., None], values, 0.0)
        values = tf.pad(values, [[0, 0], [0, 1], [0, 0]])[:, : tf.maximum(tf.reduce_max(frames), 1)]
        completed = complete.function(frames=frames, **{name: values})
        return _vocoded(generate, completed, seed, mel) | {"status": status}

    return Graph(vocode, complete.inputs | signature(None, seed=NUMBER))


def encoder_endpoint(encoder: keras.Layer, mel: MelSettings) -> Graph:
    def embed(audio: tf.Tensor) -> Tensors:
        reference = rows.reference_mels(rows.zero_padded_audio(audio), mel.sample_rate, mel)
        embedding = rows.embeddings(methods.embed_graph(encoder, mel, None), reference)
        status = status_of({"bad_reference": reference["frames"] == 0})
        return {"embedding": embedding, "status": status, **_rates(status, mel)}

    return Graph(embed, signature(None, audio=(tf.float32, (None,))))


def _vocoded(
    generate: Graph, streams: Tensors, seed: tf.Tensor, mel: MelSettings
) -> dict[str, tf.Tensor]:
    """Whole rows as `audio` [B, T * hop], with their `lengths` and `sample_rate`."""
    inputs = {name: streams.get(name, 0 * seed) for name in generate.inputs}  # From the start.
    audio = generate.function(**inputs | {"seed": tf.maximum(seed, 0)})["audio"]
    lengths = streams["frames"] * mel.hop_size
    return {"audio": tf.clip_by_value(audio, -1, 1), "lengths": lengths, **_rates(lengths, mel)}


def _rates(batch: tf.Tensor, mel: MelSettings) -> Tensors:
    return {"sample_rate": tf.fill(tf.shape(batch), mel.sample_rate)}
