"""Reads a pickle as plain data, with no import and no call of anything that it names.

The unpickler only notes what the file asks for, in stand-ins. The resolver then turns those into
data, by a list of the calls whose meaning we know.
"""

import pickle
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, NamedTuple

import numpy as np

CLASS = "__class__"  # An object becomes a dict of its attributes, with its class's name here.

_STORAGE_TYPES = {
    **{"Double": "f8", "Float": "f4", "Half": "f2", "BFloat16": "u2", "Bool": "?"},
    **{"Long": "i8", "Int": "i4", "Short": "i2", "Char": "i1", "Byte": "u1", "Untyped": "u1"},
}


class StandIn:
    """Takes the place of each class and function that a pickle names, and of what they make."""

    name: str  # Such as "collections.OrderedDict".
    arguments: tuple[Any, ...]
    called: bool  # A pickle makes ordinary objects without calling their class.
    state: Any
    entries: dict[Any, Any]

    def __new__(cls, *arguments: Any, **_: Any) -> "StandIn":
        self = super().__new__(cls)
        self.arguments, self.called, self.state, self.entries = arguments, False, None, {}
        return self

    def __init__(self, *_: Any) -> None:
        self.called = True

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.entries[key] = value

    def append(self, member: Any) -> None:
        """A pickle may add to a list of its own class. Nothing here needs those members."""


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


class CallRefused(Exception):
    """The file asks for a call that is not on the list."""


def storage_type(storage: Storage, byte_order: str = "<") -> np.dtype:
    if (code := _STORAGE_TYPES.get(storage.kind.removesuffix("Storage"))) is None:
        raise ValueError(f"it holds numbers of the unknown kind {storage.kind}")
    return np.dtype(byte_order + code)


def _tensor(numbers: np.ndarray, offset: int, shape: Any, strides: Any, *_: Any) -> np.ndarray:
    # NumPy's own check lets any view of an empty buffer pass.
    last = offset + sum((count - 1) * step for count, step in zip(shape, strides, strict=True))
    if min(offset, 0, *shape, *strides) < 0 or (all(shape) and last >= len(numbers)):
        raise ValueError("a tensor reaches outside its numbers")
    size = numbers.itemsize
    return np.ndarray(shape, numbers.dtype, numbers, offset * size, [s * size for s in strides])


def _numpy_scalar(code: str, content: bytes) -> Any:
    return np.frombuffer(content, code)[0].item()


def _first(value: Any = None, *_: Any) -> Any:
    return value


def _nothing(*_: Any) -> None:
    return None


def _under(modules: Sequence[str], **calls: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {f"{module}.{name}": call for module in modules for name, call in calls.items()}


_NUMPY = ("numpy.core.multiarray", "numpy._core.multiarray")
_MAPPINGS = ("collections.OrderedDict", "collections.defaultdict", "collections.Counter")
_CALLS: dict[str, Callable[..., Any]] = {
    **_under(["torch._utils"], _rebuild_tensor=_tensor, _rebuild_tensor_v2=_tensor),
    **_under(["torch._utils"], _rebuild_parameter=_first, _rebuild_parameter_with_state=_first),
    **_under(["torch"], Size=_first, device=_first),
    **_under(["torch.nn.parameter"], Parameter=_first),
    **_under(["torch.torch_version"], TorchVersion=_first),
    **_under(["torch.nn.backends.thnn"], _get_thnn_function_backend=_nothing),
    **_under(["builtins", "__builtin__"], set=_first, frozenset=_first, bytes=lambda: b""),
    **_under(["_codecs"], encode=lambda text, _: text.encode("latin1")),
    **_under(["numpy"], dtype=_first),
    **_under(_NUMPY, scalar=_numpy_scalar),
    **{
        f"{module}.{system}Path": lambda *parts: "/".join(parts).replace("//", "/")
        for module in ("pathlib", "pathlib._local")
        for system in ("Posix", "Windows")
    },
}


class Resolver:
    """Keeps shared parts shared, so that a file's cycles and repeats cost nothing."""

    def __init__(self, blocks: Mapping[str, np.ndarray]) -> None:
        self._blocks = blocks
        self._done: dict[int, tuple[Any, Any]] = {}  # Holds each node, so its id is not reused.

    def plain(self, node: Any) -> Any:
        if id(node) in self._done:
            return self._done[id(node)][1]
        if isinstance(node, Storage):
            return self._note(node, self._numbers(node))
        if isinstance(node, StandIn):
            return self._made(node)
        if isinstance(node, type) and issubclass(node, StandIn):
            return node.name
        if isinstance(node, dict):
            return self._mapping(node, node)
        if isinstance(node, list):
            members = self._note(node, [])
            members.extend(map(self.plain, node))
            return members
        if isinstance(node, tuple | set | frozenset):
            return self._note(node, tuple(map(self.plain, node)))
        return node

    def _made(self, node: StandIn) -> Any:
        if node.name in _MAPPINGS:
            listed = _first(*node.arguments)  # Python 2 gave the entries as an argument.
            entries = dict(listed if isinstance(listed, list) else ())
            return self._mapping(node, entries | node.entries)
        if node.name in (f"{module}._reconstruct" for module in _NUMPY):
            _, shape, code, fortran, content = self.plain(node.state)
            array = np.frombuffer(content, code).reshape(shape, order="F" if fortran else "C")
            return self._note(node, array)
        if node.name in _CALLS:
            return self._note(node, _CALLS[node.name](*self.plain(node.arguments)))
        if node.called:
            raise CallRefused(node.name)
        attributes = node.state if isinstance(node.state, dict) else {}
        return self._mapping(node, {**attributes, **node.entries, CLASS: node.name})

    def _mapping(self, node: Any, entries: Mapping[Any, Any]) -> dict[Any, Any]:
        mapping = self._note(node, {})
        for key, value in entries.items():
            mapping[self.plain(key) if isinstance(key, type) else key] = self.plain(value)
        return mapping

    def _numbers(self, storage: Storage) -> np.ndarray:
        block = self._blocks[storage.key][storage.offset :]
        if storage.kind == "BFloat16Storage":  # The upper half of a float32.
            return (block.astype(np.uint32) << 16).view(np.float32)
        return block.astype(block.dtype.newbyteorder("="), copy=False)

    def _note(self, node: Any, value: Any) -> Any:
        self._done[id(node)] = node, value
        return value
