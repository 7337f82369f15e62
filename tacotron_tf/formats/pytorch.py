"""Reads what `torch.save` writes, with NumPy alone: a zip since PyTorch 1.6, and the form before.

Nothing that a file names is imported or called. The unpickler only notes what it asks for, in
stand-ins. The resolver then turns those into data, by a list of the calls whose meaning we know.
"""

import os
import pickle
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from tacotron_tf.errors import TacotronError

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C.to_bytes(10, "little")
# A damaged pickle can fail in nearly any way.
_DAMAGE = (
    *(pickle.UnpicklingError, zipfile.BadZipFile, zlib.error, EOFError, ValueError, TypeError),
    *(LookupError, AttributeError, OverflowError, MemoryError, RuntimeError),
)

Blocks = dict[str, np.ndarray]

CLASS = "__class__"  # An object becomes a dict of its attributes, with its class's name here.

_STORAGE_TYPES = {
    **{"Double": "f8", "Float": "f4", "Half": "f2", "BFloat16": "u2", "Bool": "?"},
    **{"Long": "i8", "Int": "i4", "Short": "i2", "Char": "i1", "Byte": "u1", "Untyped": "u1"},
}


class CheckpointError(TacotronError):
    """A PyTorch file cannot be read, or is not what it is needed to be."""


def load(path: str | os.PathLike[str]) -> Any:
    """What `torch.load` would give, with arrays for tensors and dicts for objects."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(64)
            file.seek(0)
            if start.startswith(b"PK"):
                root, blocks = _read_zip(file, path)
            elif start.startswith(b"\x80") and _LEGACY_MAGIC in start:
                root, blocks = _read_legacy(file)
            else:
                raise CheckpointError(f"{path} {_what_it_is(start)}")
        return Resolver(blocks).plain(root)
    except OSError as error:
        raise CheckpointError(f"Cannot read {path}: {error.strerror}.") from error
    except CallRefused as call:
        raise CheckpointError(
            f"{path} asks to run {call}, and nothing in a file is ever run. "
            "If you trust it, load it in PyTorch and save its state_dict alone."
        ) from None
    except _DAMAGE as error:
        cause = str(error) or type(error).__name__
        raise CheckpointError(
            f"{path} is damaged or cut short ({cause}). Copy or download it again."
        ) from error


def load_array(path: str | os.PathLike[str]) -> np.ndarray:
    """A file of one tensor, such as a clip's mel spectrogram."""
    if not isinstance(content := load(path), np.ndarray):
        raise CheckpointError(f"{path} should hold one tensor, not a {type(content).__name__}.")
    return content


def _read_zip(file: IO[bytes], path: object) -> tuple[Any, Blocks]:
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        main = next((name for name in names if name.split("/")[1:] == ["data.pkl"]), None)
        if main is None:
            raise CheckpointError(
                f"{path} is a zip archive, but no PyTorch file. If it holds one, unpack it first."
            )
        folder = main.removesuffix("data.pkl")
        if f"{folder}constants.pkl" in names:
            raise CheckpointError(f"{path} is TorchScript. Give the checkpoint that it came from.")
        big = f"{folder}byteorder" in names and archive.read(f"{folder}byteorder") == b"big"
        with archive.open(main) as content:
            unpickler = Unpickler(content)
            root = unpickler.load()
        return root, {
            key: np.frombuffer(
                bytearray(archive.read(f"{folder}data/{key}")),
                storage_type(storage, ">" if big else "<"),
            )
            for key, storage in unpickler.storages.items()
        }


def _read_legacy(file: IO[bytes]) -> tuple[Any, Blocks]:
    """Five pickles, and then each block of numbers after its length."""
    for _ in ("magic number", "version", "system"):
        Unpickler(file).load()
    unpickler = Unpickler(file)
    root, blocks = unpickler.load(), {}
    size = os.fstat(file.fileno()).st_size
    for key in Unpickler(file).load():
        kind = storage_type(unpickler.storages[key])
        start = file.tell() + 8
        length = int.from_bytes(file.read(8), "little") * kind.itemsize
        if start + length > size:
            raise EOFError("it ends within a tensor")
        blocks[key] = np.frombuffer(bytearray(file.read(length)), kind)
    return root, blocks


def _what_it_is(start: bytes) -> str:
    if not start:
        return "is empty. Copy or download it again."
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the file itself. Run `git lfs pull`."
    if start.lstrip().lower().startswith((b"<!doctype", b"<html")):
        return "is a web page, as a failed download leaves. Download the file again."
    return "is no PyTorch file. Give one that torch.save wrote."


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


def _first(value: Any = None, *_: Any) -> Any:
    return value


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
    **_under(["torch.nn.backends.thnn"], _get_thnn_function_backend=lambda: None),
    **_under(["builtins", "__builtin__"], set=_first, frozenset=_first, bytes=lambda: b""),
    **_under(["_codecs"], encode=lambda text, _: text.encode("latin1")),
    **_under(["numpy"], dtype=_first),
    **_under(_NUMPY, scalar=lambda code, content: np.frombuffer(content, code)[0].item()),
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
