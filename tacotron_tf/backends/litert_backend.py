"""Runs a LiteRT voice. It never imports TensorFlow."""

import queue
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter

from tacotron_tf.errors import VoiceError
from tacotron_tf.voice.backend import Arrays

_CONTROLS = ("pace", "pitch_shift", "pitch_scale", "volume")
_PLACE = ("frames", "seed", "offset", "anchor", "phase")


class LiteRTBackend:
    """An interpreter serves one call at a time, so it keeps as many as were ever needed at once."""

    def __init__(self, path: Path, context_frames: int | None) -> None:
        self._path, self._model = path, path.read_bytes()
        self._idle: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        runners = self._new_runners()
        inputs = {name: runner.get_input_details() for name, runner in runners.items()}
        self.controls = tuple(name for name in _CONTROLS if name in inputs["predict"])
        self.streams = tuple(name for name in inputs["generate"] if name not in _PLACE)
        self.context_frames = context_frames
        self._idle.put(runners)

    def predict(self, inputs: Arrays) -> Arrays:
        return self._run("predict", inputs)

    def generate(self, inputs: Arrays) -> Arrays:
        return self._run("generate", inputs)

    def _run(self, signature: str, inputs: Arrays) -> Arrays:
        try:
            runners = self._idle.get_nowait()
        except queue.Empty:
            runners = self._new_runners()
        outputs: Arrays = runners[signature](**inputs)
        self._idle.put(runners)
        return outputs

    def _new_runners(self) -> dict[str, Any]:
        try:
            interpreter = Interpreter(model_content=self._model)
            return {
                name: interpreter.get_signature_runner(name) for name in ("predict", "generate")
            }
        except (ValueError, RuntimeError) as error:
            raise VoiceError(f"LiteRT cannot load {self._path}. Export it again.") from error
