"""White noise as a pure function of seed and frame. LiteRT has no seeded random operation."""

import numpy as np
import tensorflow as tf

# The sum of two loops with coprime lengths repeats only after their product.
_LOOP_FRAMES = (127, 131)


def white_noise(seed: tf.Tensor, frame: tf.Tensor, hop: int) -> tf.Tensor:
    """Int32 `seed` [B] and `frame` [B, T] -> [B, T, hop], of unit variance."""
    random = np.random.RandomState(0)  # NumPy keeps this generator's stream the same for ever.
    first, second = (
        tf.gather(
            (random.standard_normal((length, hop)) / np.sqrt(2)).astype(np.float32),
            (frame + seed[:, None] % length * 47) % length,
        )
        for length in _LOOP_FRAMES
    )
    return first + second
