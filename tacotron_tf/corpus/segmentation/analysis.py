"""One pass over a long recording, a minute at a time, keeping only what alignment needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from tacotron_tf.audio.conditioning import remove_rumble, runs
from tacotron_tf.audio.io.encoding import resample
from tacotron_tf.audio.io.reading import Channels, choose_channels, open_audio
from tacotron_tf.audio.mel import log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.alignment import aligner

MEL = MelSettings()  # Cuts need not depend on a model's own recipe.

_BLOCK_FRAMES = 5000
_CONTEXT = MEL.fft_size // MEL.hop_size // 2  # Frames on each side that a window reaches into.
_SECONDS_FOR_CHANNELS = 120
_SHORTEST_SOUND = 6  # Frames. Anything shorter, between two pauses, is a click.


@dataclass(frozen=True)
class Analysis:
    path: Path
    rate: int
    channels: Channels
    cepstra: np.ndarray  # [T, cepstra]
    is_speech: np.ndarray  # [T]

    def frames(self, start: int, stop: int) -> np.ndarray:
        """[stop - start, dimensions], as the aligner takes them."""
        before = min(start, 2)
        values = aligner.with_slopes(self.cepstra[start - before : stop + 2])
        return values[before : before + stop - start]

    def pauses(self, shortest: int) -> np.ndarray:
        """[pauses, 2] frames, the first at the very start and the last at the very end."""
        sounds = runs(self.is_speech)
        sounds = sounds[sounds[:, 1] - sounds[:, 0] >= _SHORTEST_SOUND]
        gaps = np.r_[0, sounds.ravel(), len(self.is_speech)].reshape(-1, 2)
        keep = gaps[:, 1] - gaps[:, 0] >= shortest
        keep[[0, -1]] = True
        return gaps[keep]

    def excerpts(self, spans: Iterable[tuple[int, int]], rate: int) -> Iterator[np.ndarray]:
        """The audio of each span of frames. They are in order, so one pass serves."""
        blocks = _mono_blocks(self.path, rate, self.channels)
        held, offset = np.zeros(0, np.float32), 0
        for span in spans:
            start, stop = (round(frame / MEL.frame_rate * rate) for frame in span)
            while offset + len(held) < stop and (block := next(blocks, None)) is not None:
                passed = min(start - offset, len(held))
                held, offset = np.concatenate([held[passed:], block]), offset + passed
            yield held[start - offset : stop - offset]


def to_frames(seconds: float) -> int:
    return round(seconds * MEL.frame_rate)


def analyse_recording(path: Path) -> Analysis:
    with open_audio(path) as source:
        # From all through it, as a channel may belong to someone who speaks only later.
        every = 1 + int(source.seconds // _SECONDS_FOR_CHANNELS)
        some = list(islice(source.blocks, 0, None if source.channels > 1 else 1, every))
    channels = choose_channels(np.concatenate(some)) if some else Channels([0])
    blocks = [(aligner.cepstra(mel), aligner.is_speech(mel)) for mel in _mels(path, channels)]
    cepstra, is_speech = map(np.concatenate, zip(*blocks, strict=True))
    return Analysis(path, source.rate, channels, cepstra, is_speech)


def _mono_blocks(path: Path, rate: int, channels: Channels) -> Iterator[np.ndarray]:
    with open_audio(path) as source:
        mono = (block[:, channels.used].mean(axis=1) for block in source.blocks)
        yield from resample(mono, source.rate, rate)


def _mels(path: Path, channels: Channels) -> Iterator[np.ndarray]:
    """Consecutive blocks of frames. The last is never a scrap, since each sets its own level."""

    def mel(audio: np.ndarray) -> np.ndarray:
        return log_mel(remove_rumble(audio, MEL.sample_rate), MEL)[_CONTEXT:]

    step, edge = _BLOCK_FRAMES * MEL.hop_size, _CONTEXT * MEL.hop_size
    held = np.zeros(edge, np.float32)
    for block in _mono_blocks(path, MEL.sample_rate, channels):
        held = np.concatenate([held, block])
        while len(held) > 1.5 * step:
            yield mel(held[: step + 2 * edge])[:_BLOCK_FRAMES]
            held = held[step:]
    yield mel(held)
