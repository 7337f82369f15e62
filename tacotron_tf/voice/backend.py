"""What `Voice` needs from whatever runs its networks, and how it cuts a sentence into chunks."""

import abc
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

import numpy as np

from tacotron_tf.formats.graphs import Interface

Arrays = Mapping[str, np.ndarray]

# What `generate` takes beside its streams, each an int32 [B].
PLACE = ("frames", "seed", "offset", "anchor", "phase")


class Backend(abc.ABC):
    """Runs a voice's networks on one sentence, so B is 1. Several threads may call it at once.

    `models/acoustic.py` describes the arrays.

    Args:
        interface: What the networks take.
        predict_inputs: The names of all that `predict`'s graph takes.
        speakers: How many the voice has.
    """

    def __init__(
        self, interface: Interface, predict_inputs: Collection[str] = (), speakers: int = 0
    ) -> None:
        self.controls, self.streams = interface.controls, interface.streams
        self.context_frames, self.conditioning_widths = interface.context_frames, interface.identity
        self.has_horizon = "horizon" in predict_inputs  # It can predict only the first frames.
        self.blends = "speaker_shares" in predict_inputs  # It takes a weight for each speaker.
        unasked = {"horizon": row(2**30), "speaker_shares": np.zeros((1, speakers), np.float32)}
        self._defaults = {name: unasked[name] for name in unasked if name in predict_inputs}

    def predict(self, inputs: Arrays) -> Arrays:
        """Symbols, controls and speaker to streams, `durations`, `frames`, perhaps `stopped`."""
        return self._run("predict", {**self._defaults, **inputs})

    def generate(self, inputs: Arrays) -> Arrays:
        """Streams and `PLACE` to `audio` and `phases`."""
        return self._run("generate", inputs)

    def embed(self, inputs: Arrays) -> Arrays:
        """`mel` and `frames` to `embedding`, in a voice that has an encoder."""
        return self._run("embed", inputs)

    @abc.abstractmethod
    def _run(self, method: str, inputs: Arrays) -> Arrays: ...


def row(value: int) -> np.ndarray:
    """One number as a batch of one."""
    return np.array([value], np.int32)


def cut_streams(arrays: Arrays, frames: slice) -> dict[str, np.ndarray]:
    """Those of `arrays` that have values for each frame, cut to some of their frames."""
    return {name: x[:, frames] for name, x in arrays.items() if x.ndim > 1 and name != "durations"}


def vocode(
    backend: Backend,
    predicted: Arrays | Callable[[int], Arrays],
    seed: int,
    chunk_frames: Iterable[int] = (),
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yields (frames, their samples) for each of `chunk_frames` in turn, and then for the rest.

    `predicted` has the streams and `frames`, or is a function that gives them up to any frame. A
    vocoder without a bounded context always gives all its samples at once.
    """
    up_to = predicted if callable(predicted) else lambda _: predicted
    total, context = int(up_to(0)["frames"][0]), backend.context_frames
    sizes = itertools.chain(() if context is None else chunk_frames, [total])
    start, phase = 0, row(0)
    while start < total:
        chunk = slice(start, min(start + next(sizes), total))
        known = up_to(min(chunk.stop + (context or 0), total))
        inputs = {name: known[name] for name in backend.streams} | {"frames": row(total)}
        inputs |= {"seed": row(seed), "offset": row(0), "anchor": row(start), "phase": phase}
        audio, phases = generate_part(backend.generate, inputs, chunk, context or 0)
        yield chunk, audio
        if phases.shape[1] > chunk.stop - start:
            phase = phases[:, chunk.stop - start]
        start = chunk.stop


def generate_part(
    generate: Callable[[Arrays], Arrays], inputs: Arrays, part: slice, context: int
) -> tuple[np.ndarray, np.ndarray]:
    """The samples of some frames, just as the whole would have them.

    Args:
        generate: As `Backend.generate`.
        inputs: Those for the whole, with an `anchor` that lies in the part or its context.
        part: Which frames.
        context: How many more the vocoder needs on each side.

    Returns:
        The samples, and `phases` [1, frames] from the part's start to the end of its context.
    """
    first, last = max(part.start - context, 0), min(part.stop + context, int(inputs["frames"][0]))
    place = {"offset": inputs["offset"] + first, "anchor": inputs["anchor"] - first}
    streams = cut_streams(inputs, slice(first, last))
    made = generate({**inputs, **streams, **place, "frames": row(last - first)})
    by_frame = made["audio"].reshape(last - first, -1)[part.start - first : part.stop - first]
    return by_frame.ravel(), made["phases"][:, part.start - first :]
