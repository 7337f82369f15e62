"""What `Voice` needs from whatever runs its networks, and how it cuts a sentence into chunks."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Protocol

import numpy as np

Arrays = Mapping[str, np.ndarray]

# What `generate` takes beside its streams, each an int32 [B].
PLACE = ("frames", "seed", "offset", "anchor", "phase")


class VocoderBackend(Protocol):
    """Works on one sentence at a time, so B is 1. Safe to call from several threads at once.

    `models/acoustic.py` describes the arrays.
    """

    streams: tuple[str, ...]  # What the vocoder needs for each frame.
    context_frames: int | None  # How far the vocoder looks to each side, if there is a bound.

    def generate(self, inputs: Arrays) -> Arrays:
        """Streams and `PLACE` to `audio` and `phases`."""


class Backend(VocoderBackend, Protocol):
    controls: tuple[str, ...]  # What the acoustic model obeys.
    # Which of `speaker_embedding`, `reference` and `style_weights` it takes, each with its width.
    conditioning_widths: Mapping[str, int]
    has_horizon: bool  # Whether `predict` can be asked for only a sentence's first frames.
    blends: bool  # Whether `predict` may be given `speaker_shares`, a weight for each speaker.

    def predict(self, inputs: Arrays) -> Arrays:
        """Symbols, controls and speaker to streams, `durations`, `frames`, perhaps `stopped`."""

    def embed(self, inputs: Arrays) -> Arrays:
        """`mel` and `frames` to `embedding`, in a voice that has an encoder."""


def row(value: int) -> np.ndarray:
    """One number as a batch of one."""
    return np.array([value], np.int32)


def optional_inputs(speakers: int) -> Arrays:
    """What asks a `predict` that takes them for the whole sentence, and for no blend."""
    return {"horizon": row(2**30), "speaker_shares": np.zeros((1, speakers), np.float32)}


def stretches(arrays: Arrays) -> Callable[[slice], Arrays]:
    """A function that cuts the streams among `arrays` to some of their frames."""
    names = arrays.keys() - {"frames", "durations", "stopped"}
    return lambda frames: {name: arrays[name][:, frames] for name in names}


def vocode(
    backend: VocoderBackend, predicted: Arrays, seed: int, chunk_frames: Iterable[int] = ()
) -> Iterator[tuple[slice, np.ndarray]]:
    """`vocode_stretches`, for streams that are all at hand."""
    streams = stretches({name: predicted[name] for name in backend.streams})
    return vocode_stretches(backend, streams, int(predicted["frames"][0]), seed, chunk_frames)


def vocode_stretches(
    backend: VocoderBackend,
    streams: Callable[[slice], Arrays],
    total: int,
    seed: int,
    chunk_frames: Iterable[int] = (),
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yields (frames, their samples) for each of `chunk_frames` in turn, and then for the rest.

    `streams` gives any stretch of the `total` frames. A vocoder without a bounded context always
    gives them all at once.
    """
    context = backend.context_frames
    sizes = itertools.chain(() if context is None else chunk_frames, [total])
    start = phase = 0
    while start < total:
        stop = min(start + next(sizes), total)
        first, last = max(start - (context or 0), 0), min(stop + (context or 0), total)
        place = {"frames": last - first, "offset": first, "anchor": start - first, "phase": phase}
        stretch = streams(slice(first, last))
        result = backend.generate(
            {name: stretch[name] for name in backend.streams}
            | {name: row(value) for name, value in (place | {"seed": seed}).items()}
        )
        by_frame = result["audio"].reshape(last - first, -1)  # [frames, hop]
        yield slice(start, stop), by_frame[start - first : stop - first].ravel()
        if stop < last:
            phase = int(result["phases"][0, stop - first])
        start = stop
