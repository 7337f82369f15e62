"""How fast an ONNX export would speak if its matrix products ran at one core's peak rate.

    tacotron-tf export --format onnx --output bundled-onnx
    python benchmarks/arithmetic_limit.py bundled-onnx

It counts the products and convolutions of one sentence, and takes everything else to be free.
"""

import argparse
import json
import math
import tempfile
import time
import timeit
from pathlib import Path

import tacotron_tf  # First, as it turns ONNX Runtime's telemetry off.

# isort: split
import numpy as np
import onnxruntime
from threadpoolctl import threadpool_limits

from tacotron_tf.voice.loading import read_spec

TEXT = "A long line of yellow lanterns was moving slowly down the valley."
SIDE = 768


def multiply_adds(folder: Path, ids: list[int]) -> int:
    """From the shapes that ONNX Runtime's profiler records."""
    with tempfile.TemporaryDirectory() as scratch:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.enable_profiling, options.profile_file_prefix = True, f"{scratch}/profile"
        session = onnxruntime.InferenceSession(folder / "model.onnx", options)
        inputs = {"input": [ids], "input_lengths": [len(ids)], "scales": [0, 1, 0], "sid": [0]}
        session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
        events = json.loads(Path(session.end_profiling()).read_bytes())
    total = 0
    for node in (event["args"] for event in events if event["name"].endswith("kernel_time")):
        if node["op_name"] in ("MatMul", "Gemm", "Conv"):
            shapes = [each["float"] for each in node["input_type_shape"]]
            terms = math.prod(shapes[1][1:]) if node["op_name"] == "Conv" else shapes[0][-1]
            total += terms * math.prod(node["output_type_shape"][0]["float"])
    return total


def peak_rate() -> float:
    """Multiply-adds in a second of CPU time, in a large product."""
    matrix = np.ones((SIDE, SIDE), np.float32)
    other = matrix.copy()
    with threadpool_limits(1):
        times = timeit.repeat(lambda: matrix @ other, timer=time.process_time, number=1, repeat=30)
    return SIDE**3 / float(min(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="what `export --format onnx` wrote")
    folder = parser.parse_args().folder
    speech = tacotron_tf.Voice.load(folder).synthesize(TEXT)
    ids = read_spec(folder).symbols.ids([symbol for symbol, _ in speech.symbols])
    work, peak = multiply_adds(folder, ids) / speech.duration, peak_rate()
    print(f"A second of speech takes {work / 1e6:.0f} million multiply-adds")
    print(f"One core does {peak / 1e9:.0f} billion a second: {peak / work:.0f} x real time")


if __name__ == "__main__":
    main()
