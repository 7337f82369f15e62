"""The durations stream: learns an aligner from a sample of the corpus, then runs it on all."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from functools import cached_property, partial

import numpy as np

from tacotron_tf.corpus.alignment.aligner import Utterance, align, contrast, timbre, train
from tacotron_tf.corpus.alignment.hmm import Gaussians, Inventory, prior_means
from tacotron_tf.corpus.entries import Clips, Fit, PendingClip, by_speaker, shuffled
from tacotron_tf.corpus.store import array_key, content_key
from tacotron_tf.corpus.workspace import Preparation

log = logging.getLogger(__name__)

VERSION = 2  # Raise it when a result changes, so that stored durations are computed again.

_TRAINING_FRAMES = 150_000  # About half an hour. It bounds the time and memory of training.
_CLIPS_FOR_TIMBRE = 20
_STRETCH_SECONDS = 0.5
_FRAMES_FOR_TWO_STATES = 4


def states_per_sound(clips: Clips) -> int:
    """Two, unless frames are so long or symbols so many that quick sounds would not fit."""
    typical = np.median([clip.frames / clip.sounds for clip in clips])
    return 2 if typical >= _FRAMES_FOR_TWO_STATES else 1


def align_corpus(clips: Clips, states: int, prep: Preparation) -> float:
    """Stores each clip's "durations" and sets its `fit`. Each needs `states` frames a sound.

    Returns how many times better the transcripts fit than wrong ones would.
    """
    aligner = CorpusAligner(clips, states, prep)
    todo = {}
    for clip in clips:
        key = content_key(aligner.key, _inputs(clip))
        record = prep.journal.get(key)
        if record and prep.streams.holds("durations", record[0]):
            clip.keys["durations"], clip.fit = record[0], Fit(*record[1])
        else:
            todo[clip] = key
    if (known := prep.journal.get(aligner.key)) and not todo:
        return known
    log.info("Learning to align from %d clips", len(aligner.sample))
    model, ratio = aligner.train(aligner.sample)
    prep.journal.put(aligner.key, ratio)
    results = prep.space.in_threads(partial(aligner.store, model), list(todo), "Aligning")
    for (clip, key), (durations, fit) in zip(todo.items(), results, strict=True):
        clip.keys["durations"], clip.fit = durations, fit
        prep.journal.put(key, [durations, astuple(fit)])
    return ratio


def _inputs(clip: PendingClip) -> tuple[str, ...]:
    return clip.keys["mel"], clip.entry.speaker, "|".join(clip.symbols)


class CorpusAligner:
    """Learns from a sample of `clips`, and can align their transcripts and those of `others`."""

    def __init__(
        self, clips: Clips, states: int, prep: Preparation, others: Iterable[PendingClip] = ()
    ) -> None:
        self._prep, self._mel = prep, prep.mel
        symbols = sorted({symbol for clip in (*clips, *others) for symbol in clip.symbols})
        self._inventory = Inventory(symbols, states)
        order = shuffled(clips)
        frames = np.cumsum([clip.frames for clip in order])
        self.sample = order[: 1 + np.searchsorted(frames, _TRAINING_FRAMES)]
        self._timbre_clips = {
            speaker: [clip.keys["mel"] for clip in own[:_CLIPS_FOR_TIMBRE]]
            for speaker, own in by_speaker(order).items()
        }
        inputs = [_inputs(clip) for clip in self.sample]
        self.key = content_key(VERSION, symbols, states, inputs, self._timbre_clips)

    def train(self, sample: Clips) -> tuple[Gaussians, float]:
        utterances = [self._utterance(clip) for clip in sample]
        prior = prior_means(self._inventory, self._mel, sum(len(u.frames) for u in utterances))
        model = train(utterances, self._inventory, self._prep.space.in_threads, prior)
        own, wrong = contrast(model, utterances)
        return model, round(wrong / own, 2)

    def store(self, model: Gaussians, clip: PendingClip) -> tuple[str, Fit]:
        """Durations are named by their values, so those that a new model leaves alone stay put."""
        utterance = self._utterance(clip)
        alignment = align(model, utterance)
        positions = utterance.chain.symbol[alignment.states]
        durations = np.bincount(positions, minlength=len(clip.symbols)).astype(np.int32)
        key = array_key(durations)
        if not self._prep.streams.holds("durations", key):
            self._prep.streams.write("durations", key, durations)

        width = max(1, round(_STRETCH_SECONDS * self._mel.frame_rate))
        stretches = np.convolve(alignment.shortfall, np.full(width, 1 / width))
        centre = max(stretches.argmax() - width / 2, 0) / self._mel.frame_rate
        figures = alignment.shortfall.mean(), stretches.max(), centre
        return key, Fit(*(round(float(figure), 3) for figure in figures))

    def shortfalls(
        self, model: Gaussians, clip: PendingClip, transcripts: Sequence[Sequence[str]]
    ) -> np.ndarray:
        """The clip's mean shortfall with each transcript; infinite for one that it cannot hold."""
        utterance, values = self._utterance(clip), np.full(len(transcripts), np.inf)
        for index, chain in enumerate(map(self._inventory.chain, transcripts)):
            if np.count_nonzero(chain.classes) <= len(utterance.frames):
                values[index] = align(model, replace(utterance, chain=chain)).shortfall.mean()
        return values

    def _utterance(self, clip: PendingClip) -> Utterance:
        mel = self._prep.streams.read("mel", clip.keys["mel"])
        chain = self._inventory.chain(clip.symbols)
        return Utterance.of(mel, self._timbres[clip.entry.speaker], chain)

    @cached_property
    def _timbres(self) -> dict[str, np.ndarray]:
        return {
            speaker: timbre(self._prep.streams.read("mel", key) for key in keys)
            for speaker, keys in self._timbre_clips.items()
        }
