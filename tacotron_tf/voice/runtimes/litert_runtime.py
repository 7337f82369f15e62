"""Runs a LiteRT voice. It never imports TensorFlow."""

import dataclasses
import queue
import struct
from functools import partial
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from tacotron_tf.errors import VoiceError, one_line
from tacotron_tf.formats.graphs import Interface
from tacotron_tf.models.context import NEUTRAL_CONTROLS
from tacotron_tf.tensorflow_setup import native_messages_hidden
from tacotron_tf.voice.backend import PLACE, Arrays, Backend, generate_part, row

_LONGEST_PART = 160  # Frames.


class LiteRTBackend(Backend):
    """An interpreter serves one call at a time, so this keeps as many as were ever busy at once."""

    def __init__(self, path: Path, interface: Interface) -> None:
        self._path, self._model = path, path.read_bytes()
        try:
            _refuse_loops(self._model, path)
            with native_messages_hidden():  # The first interpreter announces its kernels.
                interpreter = Interpreter(model_content=self._model)
                interpreter.allocate_tensors()
            signatures = interpreter.get_signature_list()
            predict, generate = (signatures[name]["inputs"] for name in ("predict", "generate"))
        except (ValueError, RuntimeError, KeyError, TypeError, struct.error) as error:
            raise VoiceError(f"LiteRT cannot load {path}. Export it again.") from error
        controls = tuple(name for name in predict if name in NEUTRAL_CONTROLS)
        streams = tuple(name for name in generate if name not in PLACE)
        super().__init__(dataclasses.replace(interface, controls=controls, streams=streams))
        self._idle: queue.SimpleQueue[Interpreter] = queue.SimpleQueue()
        self._idle.put(interpreter)

    def generate(self, inputs: Arrays) -> Arrays:
        """In parts, because an interpreter keeps the memory of its longest input."""
        total, context = int(inputs["frames"][0]), self.context_frames
        if context is None:
            return self._run("generate", inputs)
        size, audio, phases = max(_LONGEST_PART, 8 * context), [], []
        for start in range(0, total, size):
            part = slice(start, start + size)
            samples, onward = generate_part(partial(self._run, "generate"), inputs, part, context)
            audio.append(samples)
            phases.append(onward[:, :size])
            inputs = {**inputs, "anchor": row(part.stop), "phase": onward[0, size : size + 1]}
        return {"audio": np.concatenate(audio)[None], "phases": np.hstack(phases)}

    def _run(self, method: str, inputs: Arrays) -> Arrays:
        try:
            interpreter = self._idle.get_nowait()
        except queue.Empty:
            interpreter = Interpreter(model_content=self._model)
        try:
            outputs: Arrays = interpreter.get_signature_runner(method)(**inputs)
        except (ValueError, RuntimeError) as error:  # An old file has no checksum to tell sooner.
            raise VoiceError(
                f"LiteRT cannot run {self._path} ({one_line(error)}). Export it again."
            ) from error
        self._idle.put(interpreter)
        return outputs


def _refuse_loops(content: bytes, path: Path) -> None:
    """A stranger's file might never end."""
    model = schema.Model.GetRootAs(content)
    listed = (model.OperatorCodes(index) for index in range(model.OperatorCodesLength()))
    codes = {max(each.BuiltinCode(), each.DeprecatedBuiltinCode()) for each in listed}
    for name in ("CUSTOM", "STABLEHLO_WHILE", "WHILE"):
        if getattr(schema.BuiltinOperator, name) in codes:
            raise VoiceError(f"{path} uses {name}, which we never write. Export it again.")
