"""One Gaussian for each class of frame."""

from dataclasses import dataclass

import numpy as np

# A class's covariance starts as the one that all share, and counts as this many frames. So a rare
# sound, or a corpus of five clips, still gets a sound estimate.
_SHARED_WEIGHT = 100
_MEAN_WEIGHT = 1


@dataclass(frozen=True)
class Gaussians:
    """A log density is linear in a frame's values and their products: one matrix scores all."""

    pairs: tuple[np.ndarray, np.ndarray]  # The dimensions that are multiplied together.
    quadratic: np.ndarray  # [pairs, classes]
    linear: np.ndarray  # [dimensions, classes]
    constant: np.ndarray  # [classes]

    @classmethod
    def fit(cls, frames: np.ndarray, labels: np.ndarray, classes: int, full: bool) -> "Gaussians":
        """`frames` is [N, dimensions] and `labels` [N]. Unless `full`, covariances are diagonal."""
        size = frames.shape[1]
        centre = frames.mean(axis=0, dtype=np.float64)
        counts = np.bincount(labels, minlength=classes)
        means, scatter = np.zeros((classes, size)), np.zeros((classes, size, size))
        for label, rows in enumerate(np.split(np.argsort(labels), np.cumsum(counts)[:-1])):
            own = frames[rows].astype(np.float64)
            means[label] = (own.sum(axis=0) + _MEAN_WEIGHT * centre) / (len(own) + _MEAN_WEIGHT)
            own -= means[label]
            scatter[label] = own.T @ own
        shared = scatter.sum(axis=0) / len(frames)
        # Slopes are sums of their neighbours' values, so some directions barely vary.
        shared += np.diag(0.05 * np.diag(shared) + 1e-3)
        covariance = (scatter + _SHARED_WEIGHT * shared) / (counts + _SHARED_WEIGHT)[:, None, None]
        if not full:
            covariance *= np.eye(size)

        precision = np.linalg.inv(covariance)
        linear = np.einsum("cij,cj->ci", precision, means)
        constant = -0.5 * (np.sum(linear * means, axis=1) + np.linalg.slogdet(covariance)[1])
        left, right = np.triu_indices(size) if full else np.diag_indices(size)
        quadratic = precision[:, left, right] * np.where(left == right, -0.5, -1.0)
        weights = (part.T.astype(np.float32) for part in (quadratic, linear, constant))
        return cls((left, right), *weights)

    def score(self, frames: np.ndarray) -> np.ndarray:
        """[T, dimensions] -> [T, classes]: log densities, up to a constant."""
        columns = np.ascontiguousarray(frames.T)
        products = columns[self.pairs[0]] * columns[self.pairs[1]]
        return products.T @ self.quadratic + frames @ self.linear + self.constant
