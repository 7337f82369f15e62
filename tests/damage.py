"""Seeded ways to damage a file, byte by byte or field by field, and to judge the outcome."""

import copy
import random

from tacotron_tf.errors import TacotronError

ODD_VALUES = (None, True, -1, 0, 1.5, 10**30, float("nan"), float("inf"), "", "a\nb", [], [[]], {})


def damaged_bytes(content, count, seed=0):
    """Copies with one byte changed, or cut short. Headers and indices are at the ends, so most
    changes fall there."""
    rng = random.Random(seed)
    for _ in range(count):
        near = rng.randrange(min(len(content), 300))
        place = rng.choice([near, len(content) - 1 - near, rng.randrange(len(content))])
        if rng.random() < 0.1:
            yield content[:place]
        else:
            changed = content[place] ^ rng.choice([1 << rng.randrange(8), rng.randrange(1, 256)])
            yield content[:place] + bytes([changed]) + content[place + 1 :]


def damaged_fields(document, per_field, seed=0):
    """Copies of JSON data, in which each field in turn is missing or holds odd values."""
    rng = random.Random(seed)
    for *parents, key in _fields(document):
        for value in (KeyError, *rng.sample(ODD_VALUES, per_field)):
            section = changed = copy.deepcopy(document)
            for parent in parents:
                section = section[parent]
            if value is KeyError:
                del section[key]
            else:
                section[key] = value
            yield changed


def _fields(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value))[:2]:
            yield (key,)
            yield from ((key, *rest) for rest in _fields(value[key]))


def result_or_none(read, *arguments):
    """None stands for an error of one line. Any other exception fails the test."""
    try:
        return read(*arguments)
    except TacotronError as error:
        assert "\n" not in str(error) and len(str(error)) < 800
        return None


def contents(folder):
    """Every file below a folder, to compare before and after."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
