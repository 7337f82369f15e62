"""Runs a voice folder's graphs in ONNX Runtime. It never imports TensorFlow.

A small network's operations are too brief to share among many threads. Its acoustic model gets
two, and the cores share the vocoder by taking a sentence's parts at once.
"""

import contextlib
import itertools
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np
import onnxruntime

from tacotron_tf.errors import VoiceError, one_line
from tacotron_tf.formats.graphs import GRAPHS_FILE, OnnxGraphs, has_convolutions
from tacotron_tf.formats.weights_file import Weights
from tacotron_tf.models.context import NEUTRAL_CONTROLS
from tacotron_tf.voice.backend import PLACE, Arrays, Backend, generate_part, row

_LARGE_NETWORK = 10_000_000  # Weights. From here on, threads within an operation pay.
# Frames, or more where the margins would cost over a twelfth. It bounds a sentence's memory too.
_LONGEST_PART = 160
# Those that this process may use. On a core that they share, threads spin in each other's time.
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_THREADS = {"predict": min(_CORES, 2)}  # Within an operation of a small network; else one.
FATAL_ONLY = 4  # Errors are raised anyway.
_CONDITIONING = {"speaker_embedding", "reference", "style_weights"}

Result = TypeVar("Result")
_helpers = ThreadPoolExecutor(max(_CORES - 1, 1), "onnx")


class OnnxBackend(Backend):
    def __init__(self, graphs: OnnxGraphs, weights: Weights) -> None:
        self._hop = graphs.spec.mel.hop_size
        with _blaming_the_graphs("load"):
            loads = [
                partial(_Session, model, graphs.weight_shapes[name], weights, _THREADS.get(name, 1))
                for name, model in graphs.models.items()
            ]
            self._sessions = dict(zip(graphs.models, _all_at_once(loads), strict=True))
            predict_inputs = self._sessions["predict"].inputs
            super().__init__(graphs.interface, predict_inputs, len(graphs.spec.speakers))
            self._check_interface()

    def _run(self, method: str, inputs: Arrays) -> Arrays:
        with _blaming_the_graphs("run"):
            if method != "generate":
                return self._sessions[method](inputs)
            outputs = self._generate(inputs)
            audio = outputs["audio"].reshape(1, int(inputs["frames"][0]) * self._hop)
            return {"audio": audio, "phases": outputs["phases"]}

    def _check_interface(self) -> None:
        """What the archive's `voice.json` says of the graphs must be true of them."""
        predict, generate = self._sessions["predict"], self._sessions["generate"]
        widths = {name: predict.inputs[name][-1] for name in predict.inputs.keys() & _CONDITIONING}
        agreements = {
            "controls": set(self.controls) == predict.inputs.keys() & NEUTRAL_CONTROLS.keys(),
            "streams": set(self.streams) == generate.inputs.keys() - set(PLACE),
            "identity": self.conditioning_widths == widths,
            "outputs": {*self.streams, "frames", "durations"} <= set(predict.outputs),
        }
        for name in (name for name, agrees in agreements.items() if not agrees):
            raise ValueError(f"its models have other {name} than its voice.json says")

    def _generate(self, inputs: Arrays) -> Arrays:
        total, context = int(inputs["frames"][0]), self.context_frames
        generate = self._sessions["generate"]
        if context is None or total < 8 * context or total < 32:
            return generate(inputs)
        phases = self._sessions["phases"](inputs)["phases"]

        def part(start: int, stop: int) -> np.ndarray:
            anchored = {**inputs, "anchor": row(start), "phase": phases[:, start]}
            audio, _ = generate_part(generate, anchored, slice(start, stop), context)
            return audio

        # The cuts depend on the length alone, so the samples do not depend on the cores.
        count = 2 * math.ceil(total / (2 * max(_LONGEST_PART, 24 * context)))
        cuts = [total * index // count for index in range(count + 1)]
        parts = _all_at_once([partial(part, *ends) for ends in itertools.pairwise(cuts)])
        return {"audio": np.concatenate(parts), "phases": phases}


@contextlib.contextmanager
def _blaming_the_graphs(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors have no base of their own.
        raise VoiceError(
            f"ONNX Runtime cannot {action} this voice's {GRAPHS_FILE} with its weights "
            f"({one_line(error)}). Export it again."
        ) from error


def _all_at_once(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """Helpers work from the end. This thread works from the start, on what none has begun."""
    offered: dict[int, Future[Result]] = {}
    with contextlib.suppress(RuntimeError):  # The pool closes when the main thread ends.
        for index in reversed(range(1, len(jobs))):
            offered[index] = _helpers.submit(jobs[index])
    return [
        job() if index not in offered or offered[index].cancel() else offered[index].result()
        for index, job in enumerate(jobs)
    ]


class _Session:
    def __init__(
        self, model: bytes, shapes: Mapping[str, list[int]], weights: Weights, threads: int
    ) -> None:
        values = [weights[name].reshape(shape) for name, shape in shapes.items()]
        options = onnxruntime.SessionOptions()
        options.log_severity_level = FATAL_ONLY
        if sum(value.size for value in values) < _LARGE_NETWORK:
            options.intra_op_num_threads = threads
        if not has_convolutions(model):  # The further passes would only slow the start.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        # Only that format was checked, and one file can pass for two.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        # Otherwise one session's idle threads spin on the cores that the next one needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False  # It would keep a plan for every length.
        tensors = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, values))
        if tensors:
            options.add_external_initializers(list(shapes), tensors)
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.inputs = {each.name: each.shape for each in self._session.get_inputs()}
        self.outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, inputs: Arrays) -> Arrays:
        results = self._session.run(self.outputs, {name: inputs[name] for name in self.inputs})
        return dict(zip(self.outputs, results, strict=True))
