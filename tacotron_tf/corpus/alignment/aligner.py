"""Viterbi training from a flat start, and forced alignment with the result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.fft

from tacotron_tf.corpus.alignment.hmm import SILENCE, Chain, Gaussians, Inventory, best_path

# Whether each round's covariance is full. A diagonal one is slower to learn the flat start's
# mistakes by heart.
_ROUNDS = (False,) * 9 + (True,) * 3
_ROUNDS_WITH_EVERY_CLIP = 4
_OUTLIER_DEVIATIONS = 3
_CLIPS_FOR_CONTRAST = 100
# Right transcripts fit 4 to 6 times better than wrong ones, and over twice even in noise.
LEAST_CONTRAST = 2.0
_LEAST_PRIOR_CONTRAST = 1.5

_CEPSTRA = 13
_DEPTH = 9.0  # Nats below a clip's loudest bands; deeper detail tells only of the room or codec.
_SPEECH_DEPTH = 3.5  # Nats, or 30 dB.


@dataclass(frozen=True)
class Utterance:
    """The aligner's input: cepstra with their slopes and curvatures, and a transcript."""

    frames: np.ndarray  # [T, dimensions]
    is_speech: np.ndarray  # [T]
    chain: Chain

    @classmethod
    def of(cls, mel: np.ndarray, timbre: np.ndarray, chain: Chain) -> Self:
        return cls(with_slopes(cepstra(mel) - timbre), is_speech(mel), chain)


@dataclass(frozen=True)
class Alignment:
    states: np.ndarray  # [T] positions in the chain.
    shortfall: np.ndarray  # [T] nats by which that state's class trails the likeliest one.


def align(model: Gaussians, utterance: Utterance) -> Alignment:
    chain, scores = utterance.chain, model.score(utterance.frames)
    states = best_path(scores, chain.classes, chain.skip_from, chain.entry_cost)
    chosen = scores[np.arange(len(states)), chain.classes[states]]
    return Alignment(states, scores.max(axis=1) - chosen)


def train(
    utterances: Sequence[Utterance],
    inventory: Inventory,
    each: Callable[..., Iterable[Alignment]] = map,
    prior: np.ndarray | None = None,
) -> Gaussians:
    """`each` is a `map` that may use many cores. `prior` is as for `Gaussians.fit`.

    A prior that cannot tell these transcripts from wrong ones would only mislead, and is not used.
    """
    frames = np.concatenate([utterance.frames for utterance in utterances])
    if prior is not None:
        own, wrong = contrast(Gaussians.of(prior, np.diag(frames.var(axis=0) + 1e-3)), utterances)
        prior = prior if wrong / own >= _LEAST_PRIOR_CONTRAST else None
    lengths = [len(utterance.frames) for utterance in utterances]
    labels = np.concatenate([_flat_start(utterance) for utterance in utterances])
    model = Gaussians.fit(frames, labels, inventory.size, full=False, prior=prior)
    for done, full in enumerate(_ROUNDS):
        found = list(each(lambda utterance, model=model: align(model, utterance), utterances))
        labels = np.concatenate(
            [u.chain.classes[a.states] for u, a in zip(utterances, found, strict=True)]
        )
        trusted = np.ones(len(utterances), bool)
        if done >= _ROUNDS_WITH_EVERY_CLIP:
            shortfalls = np.array([alignment.shortfall.mean() for alignment in found])
            trusted = deviations(shortfalls) < _OUTLIER_DEVIATIONS
        rows = np.repeat(trusted, lengths)
        model = Gaussians.fit(frames[rows], labels[rows], inventory.size, full, prior)
    return model


def contrast(model: Gaussians, utterances: Sequence[Utterance]) -> tuple[float, float]:
    """The usual shortfall of speech with its own transcript, and with that one said backwards."""
    own, wrong = [], []
    for utterance in utterances[:: 1 + len(utterances) // _CLIPS_FOR_CONTRAST]:
        classes = utterance.chain.classes.copy()
        classes[classes != SILENCE] = classes[classes != SILENCE][::-1]
        backwards = replace(utterance, chain=replace(utterance.chain, classes=classes))
        own.append(align(model, utterance).shortfall[utterance.is_speech].mean())
        wrong.append(align(model, backwards).shortfall[utterance.is_speech].mean())
    return max(float(np.median(own)), 1e-3), max(float(np.median(wrong)), 1e-3)


def deviations(values: np.ndarray) -> np.ndarray:
    """Standard scores by median and lower half, which a minority of high outliers cannot sway."""
    low, median = np.percentile(values, [16, 50])
    return (values - median) / max(median - low, 0.1 * median, 1e-3)


def _flat_start(utterance: Utterance) -> np.ndarray:
    """[T] classes: the sounds share the loud frames equally, and the rest is silence."""
    sounds = utterance.chain.classes[utterance.chain.classes != SILENCE]
    loud = np.flatnonzero(utterance.is_speech)
    labels = np.full(len(utterance.frames), SILENCE)
    labels[loud] = sounds[np.arange(len(loud)) * len(sounds) // len(loud)]
    return labels


def cepstra(mel: np.ndarray) -> np.ndarray:
    """[frames, bands] -> [frames, _CEPSTRA], whatever the recording's gain."""
    relative = np.logaddexp(mel - np.percentile(mel.max(axis=1), 95), -_DEPTH)
    return scipy.fft.dct(relative, norm="ortho")[:, :_CEPSTRA].astype(np.float32)


def is_speech(mel: np.ndarray) -> np.ndarray:
    """[frames, bands] -> [frames]: a first guess, from loudness alone."""
    level = np.log(np.exp(mel).sum(axis=1))
    quiet, loud = np.percentile(level, [2, 95])
    return level >= min(max(loud - _SPEECH_DEPTH, quiet + 0.5), loud - 1)


def timbre(mels: Iterable[np.ndarray]) -> np.ndarray:
    """A speaker's mean cepstrum: taking it away lets voices and rooms share one model."""
    return np.concatenate([cepstra(mel)[is_speech(mel)] for mel in mels]).mean(axis=0)


def with_slopes(values: np.ndarray) -> np.ndarray:
    """[frames, n] -> [frames, 3 n]. The differences are short, which keeps boundaries sharp."""
    padded = np.pad(values, ((2, 2), (0, 0)), mode="edge")
    slope = padded[3:-1] - padded[1:-3]
    return np.hstack([values, slope, padded[4:] - 2 * values + padded[:-4]])
