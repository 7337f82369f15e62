"""One Gaussian for each class of frame, all with the same covariance.

Given its own, a class can grow broad and swallow the silence and sounds beside it. Sharing one
keeps boundaries in place, and needs few clips.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse

_PRIOR_FRAMES = 30  # What a prior mean counts for. From 10 to 100 do nearly as well.


@dataclass(frozen=True)
class Gaussians:
    weights: np.ndarray  # [dimensions, classes]
    bias: np.ndarray  # [classes]

    @classmethod
    def fit(
        cls,
        frames: np.ndarray,
        labels: np.ndarray,
        classes: int,
        full: bool,
        prior: np.ndarray | None = None,
    ) -> "Gaussians":
        """`frames` is [N, dimensions] and `labels` [N]. The covariance is `full` or diagonal.

        The means lean towards those of the `prior`, [classes, dimensions], as far as a class has
        few frames.
        """
        members = scipy.sparse.csc_array(
            (np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1)),
            shape=(classes, len(labels)),
        )
        counts = np.bincount(labels, minlength=classes)[:, None]
        # One made-up frame at the centre gives a mean even to a class that was never heard.
        centres, weight = (frames.mean(axis=0), 1) if prior is None else (prior, _PRIOR_FRAMES)
        means = ((members @ frames + weight * centres) / (counts + weight)).astype(np.float32)
        residuals = frames - means[labels]
        covariance = (residuals.T @ residuals).astype(np.float64) / len(frames)
        # Slopes are sums of their neighbours' values, so some directions barely vary.
        covariance += np.diag(0.05 * np.diag(covariance) + 1e-3)
        return cls.of(means, covariance if full else np.diag(np.diag(covariance)))

    @classmethod
    def of(cls, means: np.ndarray, covariance: np.ndarray) -> "Gaussians":
        """`means` is [classes, dimensions]."""
        weights = np.linalg.solve(covariance, means.T)
        bias = -0.5 * np.sum(weights * means.T, axis=0)
        return cls(weights.astype(np.float32), bias.astype(np.float32))

    def score(self, frames: np.ndarray) -> np.ndarray:
        """[T, dimensions] -> [T, classes]: log densities, less a term that all classes share."""
        return frames @ self.weights + self.bias
