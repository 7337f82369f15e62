"""A speaker encoder's examples: crops of one length, each changed in its own way."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tacotron_tf.audio.mel import band_edges, log_mel
from tacotron_tf.audio.settings import MelSettings
from tacotron_tf.corpus.store import Clip, FeatureStore
from tacotron_tf.feeders.examples import Examples
from tacotron_tf.tasks.speakers.augmentation import Augmentation, stretch
from tacotron_tf.tasks.speakers.settings import SpeakerEncoderTaskSettings

_TILT_TERMS = 6


class SpeakerCrops(Examples):
    """Each has `mel`, `frames`, `speaker` and `place`. A clip shorter than the crop repeats."""

    def __init__(
        self,
        store: FeatureStore,
        speakers: Sequence[Sequence[Clip]],
        settings: SpeakerEncoderTaskSettings,
        augmentation: Augmentation,
    ) -> None:
        self._store, self._augmentation = store, augmentation
        self._frames, self._settings = settings.crop_frames, settings.augmentation
        warps = [_warp(store.mel, factor) for factor in (1.0, *self._settings.warps)]
        people = [(own, warp) for warp in warps for own in speakers]
        self._clips = [(clip, warp) for own, warp in people for clip in own]
        self._ripples = np.cos(  # [terms, M]
            np.outer(range(_TILT_TERMS), np.linspace(0, np.pi, store.mel.bands)), dtype=np.float32
        )
        self.ids = [clip.id for clip, _ in self._clips]
        self.lengths = [self._frames] * len(self._clips)
        self.speakers = [person for person, (own, _) in enumerate(people) for _ in own]
        self.spec = {name: tf.TensorSpec([], tf.int32) for name in ("frames", "speaker", "place")}
        self.spec["mel"] = tf.TensorSpec([self._frames, store.mel.bands])

    def load(self, index: int, random: np.random.Generator) -> dict[str, np.ndarray]:
        (clip, warp), settings = self._clips[index], self._settings
        mel = self._crop(clip, random) @ warp
        mel += random.normal(0, settings.tilt, _TILT_TERMS).astype(np.float32) @ self._ripples
        if width := random.integers(min(settings.masked_bands, mel.shape[1]) + 1):
            low = random.integers(mel.shape[1] - width + 1)
            mel[:, low : low + width] = mel.mean(axis=1, keepdims=True)
        speaker = self.speakers[index]
        return {"mel": mel, "frames": np.array(self._frames), "speaker": np.array(speaker)}

    def _crop(self, clip: Clip, random: np.random.Generator) -> np.ndarray:
        store = self._store
        if not (self._augmentation and random.random() < self._settings.share):
            return stretch(store.read(clip, "mel"), self._frames, random)
        samples = max((self._frames + 1) * store.mel.hop_size, store.mel.fft_size)
        audio = stretch(store.read(clip, "waveform"), samples, random)
        return log_mel(self._augmentation.add_to(audio, random), store.mel)[: self._frames]


def _warp(mel: MelSettings, factor: float) -> np.ndarray:
    """[M, M]: moves what lay at each frequency to that frequency times `factor`."""
    centres = band_edges(mel.bands, mel.low_hz, mel.high_hz)[1:-1]
    rows = [np.interp(centres / factor, centres, band) for band in np.eye(mel.bands)]
    return np.array(rows, np.float32)
