"""Unpickling that imports nothing and calls nothing: it only notes what the file asks for."""

import pickle
from typing import IO, Any, NamedTuple


class StandIn:
    """Takes the place of each class and function that a pickle names, and of what they make."""

    name: str  # Such as "collections.OrderedDict".
    arguments: tuple[Any, ...]
    called: bool  # A pickle makes ordinary objects without calling their class.
    state: Any
    entries: dict[Any, Any]
    members: list[Any]

    def __new__(cls, *arguments: Any, **_: Any) -> "StandIn":
        self = super().__new__(cls)
        self.arguments, self.called = arguments, False
        self.state, self.entries, self.members = None, {}, []
        return self

    def __init__(self, *_: Any) -> None:
        self.called = True

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.entries[key] = value

    def append(self, member: Any) -> None:
        self.members.append(member)


class Storage(NamedTuple):
    """Points to a block of numbers that lies outside the pickle."""

    key: str
    kind: str  # Such as "FloatStorage".
    offset: int  # In numbers.


class Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.storages: dict[str, Storage] = {}

    def find_class(self, module: str, name: str) -> type[StandIn]:
        return type("StandIn", (StandIn,), {"name": f"{module}.{name}"})

    def persistent_load(self, reference: Any) -> Any:
        match reference:
            case ("module", kind, *_):  # The class's source code follows.
                return kind
            case ("storage", kind, key, _, _, *view):
                offset = view[0][1] if view and view[0] else 0
                self.storages[key] = Storage(key, kind.name.rpartition(".")[2], offset)
                return self.storages[key]
        raise pickle.UnpicklingError("it points to something that is no tensor")
