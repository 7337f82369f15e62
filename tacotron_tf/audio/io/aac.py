"""AAC, alone or in an M4B with chapters, through the FFmpeg of the `aac` extra."""

import contextlib
import io
import itertools
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np

from tacotron_tf.audio.io.tags import AudioTags
from tacotron_tf.errors import AudioError, needs_extra

_CONTAINERS = {"aac": "adts", "m4b": "mp4"}
_DEFAULT_BITRATE = 64  # kbit/s, for a book.


def import_av(kind: str) -> Any:
    try:
        import av
    except ImportError:
        raise AudioError(needs_extra(kind.upper(), "aac")) from None
    return av


def write_aac(
    file: str | BinaryIO,
    blocks: Iterable[np.ndarray],
    rate: int,
    kind: str,
    bitrate: int | None,
    tags: AudioTags,
) -> None:
    """`blocks` hold 16-bit samples, and `bitrate` is in kbit/s."""
    av = import_av(kind)

    def frame(block: np.ndarray) -> Any:
        result = av.AudioFrame.from_ndarray(block[None], format="s16", layout="mono")
        result.sample_rate = rate
        return result

    brand = {"brand": "M4B "} if kind == "m4b" else {}
    with av.open(file, "w", format=_CONTAINERS[kind], container_options=brand) as container:
        stream = container.add_stream("aac", rate=rate, layout="mono")
        if bitrate or kind == "m4b":
            stream.bit_rate = 1000 * (bitrate or _DEFAULT_BITRATE)
        if kind == "m4b":
            _describe(av, container, tags)
        for each in itertools.chain(map(frame, blocks), [None]):  # None flushes the encoder.
            container.mux(stream.encode(each))


def _describe(av: Any, container: Any, tags: AudioTags) -> None:
    container.metadata.update(tags.text, media_type="2")  # Apple's number for an audiobook.
    container.set_chapters(
        [
            {
                "id": number,
                "start": round(1000 * chapter.start),
                "end": round(1000 * chapter.end),
                "time_base": Fraction(1, 1000),
                "metadata": {"title": chapter.title},
            }
            for number, chapter in enumerate(tags.chapters)
        ]
    )
    if not tags.cover_type:
        return
    reader = f"{tags.cover_type}_pipe"
    # A damaged picture is no reason to lose the book.
    with (
        contextlib.suppress(av.InvalidDataError),
        av.open(io.BytesIO(tags.cover), format=reader) as picture,
    ):
        if picture.streams[0].width:
            packet = next(picture.demux())
            packet.stream = container.add_stream_from_template(picture.streams[0])
            packet.stream.disposition = av.stream.Disposition.attached_pic
            container.mux(packet)
