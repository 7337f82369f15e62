"""What a SavedModel offers. Every input and output has the batch as its first axis.

A row that cannot be spoken gets length 0 and a status, and leaves the rest of its batch alone.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tacotron_tf.backends.archive import Endpoints
from tacotron_tf.backends.graphs import Graph, Graphs, signature
from tacotron_tf.backends.saved_model.rows import (
    OK,
    OPTIONS,
    check_options,
    neutral_options,
    status_of,
)
from tacotron_tf.backends.saved_model.text.reader import Script, TextReader
from tacotron_tf.models.interfaces import Tensors
from tacotron_tf.voice.options import NEUTRAL_CONTROLS

MAX_CHARACTERS = 2000
MAX_SYMBOLS = 1000


class Signatures:
    def __init__(self, graphs: Graphs, reader: TextReader | None) -> None:
        self._graphs, self._mel = graphs, graphs.spec.mel
        # Traced once, and shared by the signatures.
        traced = {name: graph.trace() for name, graph in graphs.by_name(batch=None).items()}
        self._predict, self._generate = traced["predict"], traced["generate"]
        self._read: Any = reader and tf.function(
            reader.__call__, [tf.TensorSpec([], tf.string)], autograph=False
        )

    def endpoints(self) -> Endpoints:
        by_symbols = signature(None, symbols=(tf.int32, (None,)), **OPTIONS)
        by_text = signature(None, text=(tf.string, ()))
        endpoints: Endpoints = {
            "symbols_to_mel": Graph(self.symbols_to_mel, by_symbols),
            "symbols_to_audio": Graph(self.symbols_to_audio, by_symbols),
        }
        if self._read is None:
            return endpoints
        return {
            "serving_default": Graph(self.text_to_audio, by_text),
            "text_to_wav": Graph(self.text_to_wav, by_text | signature(None, **OPTIONS)),
            "text_to_symbols": Graph(self.text_to_symbols, by_text),
            **endpoints,
        }

    def text_to_audio(self, text: tf.Tensor) -> Tensors:
        audio, report = self._speak(text, neutral_options(tf.shape(text)))
        return {"audio": audio.to_tensor(), **report}

    def text_to_wav(self, text: tf.Tensor, **options: tf.Tensor) -> Tensors:
        def encode(audio: tf.Tensor) -> tf.Tensor:
            return tf.cond(
                tf.size(audio) > 0,
                lambda: tf.audio.encode_wav(audio[:, None], self._mel.sample_rate),
                lambda: tf.constant(""),
            )

        audio, report = self._speak(text, options)
        # TensorFlow Serving's REST replies are base64 only for names that end in _bytes.
        return {"wav_bytes": tf.map_fn(encode, audio, fn_output_signature=tf.string), **report}

    def text_to_symbols(self, text: tf.Tensor) -> Tensors:
        options = neutral_options(tf.shape(text))
        ids, report = self._each_row(
            text, options, lambda script, _: script.symbols.values, tf.int32
        )
        return {"symbols": ids.to_tensor(), **report}

    def symbols_to_mel(self, symbols: tf.Tensor, **options: tf.Tensor) -> Tensors:
        """Ids are padded with 0."""
        safe_options, faults = check_options(self._graphs, options)
        used = tf.cast(symbols != 0, tf.int32) * tf.range(1, tf.shape(symbols)[1] + 1)
        lengths = tf.maximum(tf.reduce_max(used, axis=1), 0)
        is_unknown = (symbols < 0) | (symbols >= len(self._graphs.spec.symbols))
        faults |= {
            "too_long": lengths > MAX_SYMBOLS,
            "unknown_symbol": tf.reduce_any(is_unknown, 1),
        }
        status = status_of(faults | {"empty": lengths == 0})

        lengths = tf.where(status == OK, lengths, 0)
        width = tf.maximum(tf.reduce_max(lengths), 1)
        ids = tf.pad(tf.where((status == OK)[:, None], symbols, 0), [[0, 0], [0, 1]])[:, :width]
        predicted = self._infer(ids, lengths, safe_options)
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
            "sample_rate": tf.fill(tf.shape(lengths), self._mel.sample_rate),
            "durations": predicted["durations"],
            "status": predicted["status"],
        }

    def _speak(self, text: tf.Tensor, options: Tensors) -> tuple[tf.RaggedTensor, Tensors]:
        audio, report = self._each_row(text, options, self._speak_script, tf.float32)
        return audio, {**report, "sample_rate": tf.fill(tf.shape(text), self._mel.sample_rate)}

    def _each_row(
        self,
        text: tf.Tensor,
        options: Tensors,
        make: Callable[[Script, Tensors], tf.Tensor],
        dtype: tf.DType,
    ) -> tuple[tf.RaggedTensor, Tensors]:
        """Reads each row that is in order, and makes a vector of its script."""
        options, faults = check_options(self._graphs, options)
        text = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8")  # Marks bytes that are not.
        faults["too_long"] = tf.strings.length(text, unit="UTF8_CHAR") > MAX_CHARACTERS

        def row(inputs: tuple[tf.Tensor, Tensors]) -> tuple[tf.Tensor, tf.Tensor]:
            script = self._read(inputs[0])
            return make(script, inputs[1]), script.dropped

        results, dropped = tf.map_fn(
            row,
            (tf.where(status_of(faults) == OK, text, ""), options),
            fn_output_signature=(tf.RaggedTensorSpec([None], dtype, 0, tf.int32), tf.string),
        )
        lengths = results.row_lengths()
        status = status_of(faults | {"empty": lengths == 0})
        return results, {"lengths": lengths, "status": status, "dropped": dropped}

    def _speak_script(self, script: Script, options: Tensors) -> tf.Tensor:
        """A sentence at a time, as the library does, which also bounds the memory."""
        options = {name: value[None] for name, value in options.items()}
        pauses = tf.round(script.pauses / options["pace"] * self._mel.frame_rate)
        silences = tf.cast(tf.reduce_sum(pauses, axis=1), tf.int32) * self._mel.hop_size

        def add_sentence(index: tf.Tensor, audio: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            ids = script.symbols[index]
            predicted = self._infer(ids[None], tf.shape(ids), options)
            sound = self._vocode(predicted, options["seed"])[0]
            sound = sound[: predicted["frames"][0] * self._mel.hop_size]
            return index + 1, tf.concat([audio, tf.zeros([silences[index]]), sound], axis=0)

        _, audio = tf.while_loop(
            lambda index, _: index < tf.size(silences),
            add_sentence,
            (0, tf.zeros([0])),
            shape_invariants=(tf.TensorShape([]), tf.TensorShape([None])),
        )
        return audio

    def _infer(self, ids: tf.Tensor, lengths: tf.Tensor, options: Tensors) -> Tensors:
        ones = tf.ones_like(ids, tf.float32)
        controls = {
            name: ones * (options[name][:, None] if name in options else NEUTRAL_CONTROLS[name])
            for name in self._graphs.acoustic.controls
        }
        speaker, seed = options["speaker"], options["seed"]
        return self._predict(symbols=ids, lengths=lengths, speaker=speaker, seed=seed, **controls)

    def _vocode(self, predicted: Tensors, seed: tf.Tensor) -> tf.Tensor:
        inputs = {name: predicted[name] for name in (*self._graphs.vocoder.streams, "frames")}
        from_start = dict.fromkeys(("offset", "anchor", "phase"), 0 * seed)
        return tf.clip_by_value(self._generate(**inputs, **from_start, seed=seed)["audio"], -1, 1)
