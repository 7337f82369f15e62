"""Randomness in training, such as dropout's, with no state to save.

Inside a `random_scope`, every draw follows from the scope's seed and from how many draws came
before it, so a step that is run again gives the same result. Outside one, every draw is fresh.
"""

import contextlib
import contextvars
import itertools
import zlib
from collections.abc import Iterator, Sequence

import tensorflow as tf

_Scope = tuple[tf.Tensor, Iterator[int], bool]  # Its seed, its draws, and whether it is traced.
_scope: contextvars.ContextVar[_Scope | None] = contextvars.ContextVar("scope", default=None)


@contextlib.contextmanager
def random_scope(seed: tf.Tensor | Sequence[int | tf.Tensor] | int) -> Iterator[None]:
    """Makes the dropout of every layer that is called within it follow from a seed.

    Open it inside the `tf.function` that runs the step, with a new seed for each step and replica.

    Args:
        seed: One whole number, or a pair such as the run's seed and the step.
    """
    pair = tf.broadcast_to(tf.cast(seed, tf.int32), [2])
    token = _scope.set((pair, itertools.count(), tf.inside_function()))
    try:
        yield
    finally:
        _scope.reset(token)


def next_seed() -> tf.Tensor:
    """The seed, int32 [2], for one call of a `tf.random.stateless_*` function."""
    if (scope := _scope.get()) is None:
        seed = tf.random.uniform([2], maxval=2**31 - 1, dtype=tf.int32)
        replica = tf.distribute.get_replica_context()  # Seeded alike, replicas would draw alike.
        return seed + tf.cast(replica.replica_id_in_sync_group, tf.int32) if replica else seed
    seed, draws, is_traced = scope
    if tf.inside_function() and not is_traced:
        raise RuntimeError(
            "Open random_scope inside the tf.function. From outside, its first seed would be "
            "traced as a constant, and every step would drop the same units."
        )
    return fold_in(seed, next(draws))


def fold_in(seed: tf.Tensor, key: str | int) -> tf.Tensor:
    """Derives a seed of its own for each key, in two operations."""
    return seed * 1_000_003 + (zlib.crc32(str(key).encode()) >> 1)


def dropout(x: tf.Tensor, rate: float) -> tf.Tensor:
    """Zeroes that share of `x`, and scales the rest up to keep the mean."""
    return tf.nn.experimental.stateless_dropout(x, rate, next_seed()) if rate else x
