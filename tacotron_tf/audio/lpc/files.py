"""`.f32` files: rows of little-endian floats with no header, as LPCNet reads and writes them."""

from pathlib import Path

import numpy as np

from tacotron_tf.audio.lpc.envelope import (
    BANDS,
    CORRELATION,
    LONGEST_PERIOD,
    ORDER,
    PERIOD,
    SHORTEST_PERIOD,
    predictor,
)
from tacotron_tf.errors import AudioError

# The width of a row, and where its period lies: today's, that until 2021, and the bare features.
_LAYOUTS = {36: PERIOD, 55: 36, 20: PERIOD}
_PERIOD_RANGE = (SHORTEST_PERIOD - 100) / 50, (LONGEST_PERIOD - 100) / 50
_LARGEST_CEPSTRUM = 100


def f32_bytes(features: np.ndarray) -> bytes:
    """[frames, 20] -> rows of 36: the features, then the predictor that they imply."""
    rows = np.column_stack([features, predictor(features[:, :BANDS])[:, 1:]])
    # A model may predict values that no extractor gives, and LPCNet indexes a table by the period.
    rows[:, PERIOD] = np.clip(rows[:, PERIOD], *_PERIOD_RANGE)
    rows[:, CORRELATION] = np.clip(rows[:, CORRELATION], -1, 1)
    return rows.astype("<f4").tobytes()


def read_f32(path: Path) -> np.ndarray:
    """[frames, 20]. The rows' width is told by which reading makes sense of them."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise AudioError(f"Cannot read {path}: {error.strerror}.") from error
    for width, period in _LAYOUTS.items():
        if content and len(content) % (4 * width) == 0:
            rows = np.frombuffer(content, "<f4").reshape(-1, width)
            features = np.hstack([rows[:, :BANDS], rows[:, period : period + 2]])
            if _is_plausible(features) and _is_implied(rows[:, period + 2 :], features):
                return features
    raise AudioError(
        f"{path} holds no LPCNet features, or is cut short. "
        "Expected float32 rows of 36, 55 or 20 values."
    )


def _is_implied(rest: np.ndarray, features: np.ndarray) -> bool:
    """Whether each row ends in its own predictor, or in the zeros that some programs leave."""
    taps = rest[:, -ORDER:]
    if not taps.any():
        return True
    return bool(np.median(np.abs(taps - predictor(features[:, :BANDS])[:, 1:])) < 0.05)


def _is_plausible(features: np.ndarray) -> bool:
    low, high = _PERIOD_RANGE
    return bool(
        (np.abs(features) < _LARGEST_CEPSTRUM).all()
        and (np.abs(features[:, PERIOD] - (low + high) / 2) < 0.55 * (high - low)).all()
        and (np.abs(features[:, CORRELATION]) <= 1.5).all()
    )
