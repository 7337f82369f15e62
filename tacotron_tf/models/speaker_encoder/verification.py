"""How well embeddings tell speakers apart."""

from collections.abc import Sequence

import numpy as np


def equal_error_rate(embeddings: np.ndarray, speakers: Sequence[object]) -> float:
    """Over all pairs of [clips, E] unit vectors: where as many are wrongly joined as parted."""
    labels = np.asarray(speakers)
    first, second = np.triu_indices(len(labels), k=1)
    scores, same = (embeddings @ embeddings.T)[first, second], labels[first] == labels[second]
    genuine, impostor = np.sort(scores[same]), np.sort(scores[~same])
    thresholds = np.append(np.unique(scores), np.inf)  # A pair is joined from the threshold up.
    parted = np.searchsorted(genuine, thresholds) / len(genuine)
    joined = 1 - np.searchsorted(impostor, thresholds) / len(impostor)
    return float(np.interp(0, parted - joined, parted))
