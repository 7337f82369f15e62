"""Settings are frozen dataclasses. This module moves them to and from plain data."""

import contextlib
import copy
import dataclasses
import functools
import math
import re
import types
import typing
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from tacotron_tf.errors import SettingsError, TextError, one_line, suggest
from tacotron_tf.io.text import read_text

T = TypeVar("T")

_type_hints = functools.cache(typing.get_type_hints)  # Slow, and a voice may list many speakers.


@dataclasses.dataclass(frozen=True)
class ChosenBy:
    """Annotates a field whose class is picked by one of its own keys, such as `family`."""

    key: str
    classes: Mapping[str, type] = dataclasses.field(hash=False)
    remedy: str = ""  # For an unknown name.


def require(condition: object, message: str) -> None:
    """For `__post_init__`. Begin the message with the field's name: its path is added."""
    if not condition:
        raise SettingsError(message)


@dataclasses.dataclass(frozen=True)
class Bound:
    """Annotates a field of `Bounded` settings with what its value must do, unless it is None."""

    demand: str  # Such as "be odd".
    holds: Callable[[Any], bool]


def at_least(low: float) -> Bound:
    return Bound(f"be at least {low}", lambda value: low <= value < math.inf)


def at_most(high: float) -> Bound:
    """For what costs time or memory, and has no weights that would bound it in a voice."""
    return Bound(f"be at most {high:,}", lambda value: value <= high)


def between(low: float, high: float) -> Bound:
    return Bound(f"lie in [{low}, {high}]", lambda value: low <= value <= high)


def each_at_least(low: int) -> Bound:
    return Bound(f"list numbers of at least {low}", lambda sizes: min(sizes, default=0) >= low)


POSITIVE = Bound("be above 0", lambda value: 0 < value < math.inf)
EVEN = Bound("be even", lambda value: value % 2 == 0)
Size = Annotated[int, POSITIVE]
OddSize = Annotated[Size, Bound("be odd", lambda value: value % 2 == 1)]
Sizes = Annotated[tuple[int, ...], each_at_least(1)]  # One for each layer or stage.
Count = Annotated[int, at_least(0)]
Positive = Annotated[float, POSITIVE]
NonNegative = Annotated[float, at_least(0)]
Rate = Annotated[float, Bound("lie in [0, 1)", lambda value: 0 <= value < 1)]
Share = Annotated[float, between(0, 1)]


class Bounded:
    """Settings that check each field's `Bound`s, also where a subclass gives it a new default."""

    def __post_init__(self) -> None:
        for name, bound in self._bounds():
            if (value := getattr(self, name)) is not None and not bound.holds(value):
                raise SettingsError(f"{name} must {bound.demand}, not {to_dict(value)}.")

    @classmethod
    @functools.cache
    def _bounds(cls) -> list[tuple[str, Bound]]:
        hints = [_type_hints(base, include_extras=True) for base in cls.__mro__]
        return [(name, x) for each in hints for name in each for x in _bounds_in(each[name])]


def _bounds_in(hint: Any) -> list[Bound]:
    if typing.get_origin(hint) in (Annotated, typing.Union):  # As in `Size | None`.
        return [bound for part in typing.get_args(hint) for bound in _bounds_in(part)]
    return [hint] if isinstance(hint, Bound) else []


def from_dict(kind: type[T], data: Any, path: str = "") -> T:
    """Builds settings from plain data, refusing unknown keys and values of the wrong type."""
    return typing.cast(T, _decode(kind, data, path))


def to_dict(settings: Any) -> Any:
    """Plain data that JSON and YAML can hold, and that `from_dict` reads back."""
    if dataclasses.is_dataclass(settings):
        return {f.name: to_dict(getattr(settings, f.name)) for f in dataclasses.fields(settings)}
    if isinstance(settings, Mapping):
        return {key: to_dict(value) for key, value in settings.items()}
    if isinstance(settings, tuple | list):
        return [to_dict(value) for value in settings]
    return settings


def flatten(data: Mapping[str, Any], path: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in data.items():
        name = _join(path, key)
        flat |= flatten(value, name) if isinstance(value, Mapping) and value else {name: value}
    return flat


def changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """The old and the new value of each key that both have, where they differ."""
    return {key: (old[key], value) for key, value in new.items() if old.get(key, value) != value}


def parse_overrides(text: str) -> dict[str, Any]:
    """Reads `a.b=1,c=[2,3]` into dotted keys and their values."""
    overrides: dict[str, Any] = {}
    # A comma parts two settings only when a name and '=' follow it.
    for item in filter(str.strip, re.split(r",(?=\s*[\w.-]+\s*=|\s*$)", text)):
        name, equals, value = item.partition("=")
        if not equals:
            raise SettingsError(f"Cannot read '{item}' in --hparams. Write name=value,name=value.")
        overrides[name.strip()] = _parse_yaml(value, f"the value of {name.strip()}")
    return overrides


def apply_overrides(data: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `data` with each dotted key set. `from_dict` then judges the keys."""
    result = copy.deepcopy(dict(data))
    for name, value in overrides.items():
        *parents, leaf = name.split(".")
        section = result
        for parent in parents:
            if section.get(parent) is None:
                section[parent] = {}
            section = section[parent]
            if not isinstance(section, dict):
                raise SettingsError(f"Unknown setting '{name}': '{parent}' is a single value.")
        section[leaf] = value
    return result


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        data = _parse_yaml(read_text(path), str(path))
    except TextError as error:
        raise SettingsError(str(error)) from None
    if not isinstance(data, dict):
        raise SettingsError(f"{path} holds no settings. It should be YAML with `name: value` rows.")
    return data


def _parse_yaml(source: str, what: str) -> Any:
    import yaml  # Speaking needs no YAML.

    try:
        return yaml.safe_load(source)
    except (yaml.YAMLError, ValueError, RecursionError) as error:  # ValueError: a false date.
        report = one_line(str(error).replace('in "<unicode string>",', "at"))
        raise SettingsError(f"Cannot read {what} as YAML: {report}.") from None


def _join(path: str, key: object) -> str:
    return f"{path}.{key}" if path else str(key)


def _decode(kind: Any, value: Any, path: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return value
    if origin is Annotated:
        base, note = arguments[:2]
        chosen = _chosen_class(note, value, path) if isinstance(note, ChosenBy) else base
        return _decode(chosen, value, path)
    if origin in (typing.Union, types.UnionType):
        return _decode_union(arguments, value, path)
    if origin is Literal:
        if value not in arguments:
            choices = map(str, arguments)
            raise SettingsError(f"{path} cannot be '{value}'. {suggest(str(value), choices)}")
        return value
    if origin is tuple:
        return _decode_tuple(arguments, value, path)
    if origin in (dict, Mapping):
        items = _section(value, path).items()
        return {str(key): _decode(arguments[1], item, _join(path, key)) for key, item in items}
    if dataclasses.is_dataclass(kind):
        return _decode_dataclass(kind, _section(value, path), path)
    return _decode_scalar(kind, value, path)


def _section(value: Any, path: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise SettingsError(f"{path or 'This'} is a group of settings, and cannot be {value!r}.")
    return value


def _chosen_class(choice: ChosenBy, value: Any, path: str) -> type:
    name = str(_section(value, path).get(choice.key))
    try:
        return choice.classes[name]
    except KeyError:
        remedy = f"{suggest(name, choice.classes)} {choice.remedy}".strip()
        raise SettingsError(f"{_join(path, choice.key)} cannot be '{name}'. {remedy}") from None


def _decode_union(kinds: tuple[Any, ...], value: Any, path: str) -> Any:
    if value is None and type(None) in kinds:
        return None
    *others, last = (kind for kind in kinds if kind is not type(None))
    for kind in others:
        with contextlib.suppress(SettingsError):
            return _decode(kind, value, path)
    return _decode(last, value, path)


def _decode_tuple(kinds: tuple[Any, ...], value: Any, path: str) -> tuple[Any, ...]:
    if not isinstance(value, list | tuple):
        raise SettingsError(f"{path} must be a list in square brackets, not {value!r}.")
    if kinds[-1] is Ellipsis:
        kinds = kinds[:1] * len(value)
    if len(kinds) != len(value):
        raise SettingsError(f"{path} must have {len(kinds)} values, not {len(value)}.")
    return tuple(_decode(kind, item, path) for kind, item in zip(kinds, value, strict=True))


def _decode_dataclass(kind: Any, data: Mapping[str, Any], path: str) -> Any:
    fields = {field.name: field for field in dataclasses.fields(kind)}
    for key in data.keys() - fields.keys():
        raise SettingsError(f"Unknown setting '{_join(path, key)}'. {suggest(str(key), fields)}")
    for name, field in fields.items():
        if name not in data and field.default is field.default_factory is dataclasses.MISSING:
            raise SettingsError(f"The setting '{_join(path, name)}' is missing.")
    hints = _type_hints(kind, include_extras=True)
    values = {key: _decode(hints[key], value, _join(path, key)) for key, value in data.items()}
    try:
        return kind(**values)
    except SettingsError as error:
        names_a_field = re.split(r"\W", str(error))[0] in fields
        raise SettingsError(_join(path, error) if names_a_field else str(error)) from None


def _decode_scalar(kind: type, value: Any, path: str) -> Any:
    # YAML 1.1 takes 1e-3, which has no dot, for a string.
    if kind is float and isinstance(value, str) and re.fullmatch(r"-?\d+\.?\d*[eE][-+]?\d+", value):
        value = float(value)
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind or (isinstance(value, float) and math.isnan(value)):
        wanted = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
        raise SettingsError(f"{path} must be {wanted[kind]}, not {value!r}.")
    return value
