"""Shows how far a long job has come."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

log = logging.getLogger(__name__)
Result = TypeVar("Result")

_SECONDS_BETWEEN_LINES = 15


def progress(
    results: Iterable[Result], total: int, label: str, unit: str = "clip"
) -> Iterator[Result]:
    """A bar on a terminal, and a plain line now and then elsewhere."""
    if not (label and total):
        yield from results
    elif sys.stderr.isatty():
        yield from tqdm(results, label, total, leave=False, unit=unit)
    else:
        shown = time.monotonic()
        for done, result in enumerate(results, 1):
            if done == total or time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
                log.info("%s: %d of %d", label, done, total)
                shown = time.monotonic()
            yield result
