"""Writes what `torch.save` would, without PyTorch."""

import io
import pickle
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

STORAGES = {"f2": "Half", "f4": "Float", "f8": "Double", "i4": "Int", "i8": "Long", "b1": "Bool"}


@dataclass
class Global:
    """A class or function, by its dotted name."""

    name: str


@dataclass
class Call:
    name: str
    arguments: tuple = ()


@dataclass
class Instance:
    name: str
    attributes: dict = field(default_factory=dict)


@dataclass
class Storage:
    numbers: np.ndarray
    kind: str = ""


def tensor(storage, offset, shape, strides):
    hooks = Call("collections.OrderedDict")
    return Call("torch._utils._rebuild_tensor_v2", (storage, offset, shape, strides, False, hooks))


def module(state):
    """A state dict as the tree of objects that saving a whole module gives."""
    own = {key: value for key, value in state.items() if "." not in key}
    children = {}
    for key in state.keys() - own.keys():
        child, _, rest = key.partition(".")
        children.setdefault(child, {})[rest] = state[key]
    parameters = {
        key: Call("torch._utils._rebuild_parameter", (value, True, {}))
        for key, value in own.items()
    }
    modules = {name: module(part) for name, part in children.items()}
    return Instance("glow.Module", {"_parameters": parameters, "_buffers": {}, "_modules": modules})


def save(path, content, legacy=False):
    """`content` is nested dicts, lists, plain values, arrays and the classes above."""
    blocks = []
    pickled = pickle.PROTO + b"\x02" + _opcodes(content, blocks, legacy) + pickle.STOP
    file = io.BytesIO()
    if legacy:
        for header in (0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}):
            pickle.dump(header, file, 2)
        file.write(pickled + pickle.dumps([str(key) for key in range(len(blocks))], 2))
        for block in blocks:
            file.write(block.size.to_bytes(8, "little") + block.tobytes())
    else:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("archive/data.pkl", pickled)
            for key, block in enumerate(blocks):
                archive.writestr(f"archive/data/{key}", block.tobytes())
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(file.getvalue())
    return path


def _opcodes(value, blocks, legacy):
    def each(*values):
        return b"".join(_opcodes(part, blocks, legacy) for part in values)

    match value:
        case np.ndarray():
            array = value.copy(order="C")
            strides = tuple(stride // array.itemsize for stride in array.strides)
            return each(tensor(Storage(array), 0, array.shape, strides))
        case Storage(numbers, kind):
            blocks.append(numbers)
            kind = Global(f"torch.{kind or STORAGES[numbers.dtype.str[1:]]}Storage")
            reference = ("storage", kind, str(len(blocks) - 1), "cuda:0", numbers.size)
            return each(reference + (None,) * legacy) + pickle.BINPERSID
        case Global(name):
            return pickle.GLOBAL + "\n".join([*name.rsplit(".", 1), ""]).encode()
        case Call(name, arguments):
            return each(Global(name), arguments) + pickle.REDUCE
        case Instance(name, attributes):
            return each(Global(name), ()) + pickle.NEWOBJ + each(attributes) + pickle.BUILD
        case dict():
            return pickle.MARK + each(*(x for item in value.items() for x in item)) + pickle.DICT
        case list():
            return pickle.MARK + each(*value) + pickle.LIST
        case tuple():
            return pickle.MARK + each(*value) + pickle.TUPLE
    return pickle.dumps(value, 2)[2:-1]
