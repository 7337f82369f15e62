"""What a teacher makes of each clip, written as a feature store and as files named by clip."""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from tacotron_tf.corpus.features.extraction import voiced_sums
from tacotron_tf.corpus.store import MANIFEST, Clip, FeatureStore, Streams, array_key
from tacotron_tf.io.arrays import write_array
from tacotron_tf.io.atomic import atomic_file, link_or_copy, write_text

VERSION = 1
SUMMARY = "extracted.json"
PITCHES = ("frame_pitch", "symbol_pitch", "third_pitch")
KINDS = ("mel", "teacher_mel", "attention", "durations", *PITCHES)

_TEACHERS_STREAMS = ("durations", "teacher_mel")

# A clip, with its "durations" and perhaps its "teacher_mel" and "attention".
TeacherOutput = tuple[Clip, dict[str, np.ndarray]]


def average_pitch(f0: np.ndarray, durations: np.ndarray) -> np.ndarray:
    """[frames] -> [stretches]: the mean of each one's voiced frames, or else 0."""
    owner = np.repeat(np.arange(len(durations)), durations)
    total, count = (np.bincount(owner, values, len(durations)) for values in (f0, f0 > 0))
    return (total / np.maximum(count, 1)).astype(np.float32)


def thirds(durations: np.ndarray) -> np.ndarray:
    """[symbols] -> [3 * symbols]. The earlier thirds take the spare frames."""
    return ((durations[:, None] + np.array([2, 1, 0])) // 3).ravel()


def write_teacher_outputs(
    source: FeatureStore, outputs: Iterable[TeacherOutput], kinds: Collection[str], folder: Path
) -> FeatureStore:
    """`folder` gets `source` with the teacher's streams, and a file for each clip and kind."""
    # No file of an earlier teacher may pass for this one's, even if the run is cut short.
    _write_summary(folder)
    earlier = [path for name in KINDS for path in folder.glob(f"{name}/*.npy")]
    for path in (folder / MANIFEST, *earlier):
        path.unlink(missing_ok=True)

    streams, taught = Streams(folder), {}
    sums = {name: np.zeros(3) for name in PITCHES}
    for clip, given in outputs:
        taught[clip] = _store(clip, given, source, streams)
        f0, durations = source.read(clip, "f0"), given["durations"]
        arrays = given | {
            "mel": source.read(clip, "mel"),
            "frame_pitch": f0,
            "symbol_pitch": average_pitch(f0, durations),
            "third_pitch": average_pitch(f0, thirds(durations)),
        }
        file_name = re.sub(r"[\\/:]", "~", clip.id) + ".npy"
        for name in kinds:
            write_array(folder / name / file_name, arrays[name])
        for name in PITCHES if clip.split == "train" else ():
            sums[name] += voiced_sums(arrays[name])

    clips = tuple(taught[clip] for clip in source.all_clips if clip in taught)
    known = {**source.streams, **{name: {"teacher": VERSION} for name in _TEACHERS_STREAMS}}
    definitions = {name: known[name] for name in clips[0].keys}
    store = replace(source, path=folder, streams=definitions, all_clips=clips)
    _write_summary(folder, clips=len(clips), **{n: _statistics(sums[n]) for n in PITCHES})
    store.save()
    for stream in (folder / "streams").iterdir():
        streams.prune(stream.name, {clip.keys.get(stream.name, "") for clip in clips})
    return store


def _write_summary(folder: Path, **facts: object) -> None:
    write_text(folder / SUMMARY, json.dumps({"version": VERSION, **facts}, indent=1) + "\n")


def _store(
    clip: Clip, given: dict[str, np.ndarray], source: FeatureStore, streams: Streams
) -> Clip:
    keys = {name: key for name, key in clip.keys.items() if name not in _TEACHERS_STREAMS}
    for name, key in keys.items():
        if not streams.holds(name, key):
            source.read(clip, name)  # Says so, if it is damaged.
            with atomic_file(streams.path(name, key), durable=False) as temporary:
                link_or_copy(Streams(source.path).path(name, key), temporary)
    for name in (name for name in _TEACHERS_STREAMS if name in given):
        keys[name] = array_key(given[name])
        streams.write(name, keys[name], given[name])
    return replace(clip, keys=keys)


def _statistics(sums: np.ndarray) -> dict[str, float]:
    mean, square = sums[1:] / max(sums[0], 1)
    return {"mean": round(mean, 3), "std": round(max(square - mean**2, 0) ** 0.5, 3)}
