"""Finds models and tasks that are defined outside this package."""

import importlib
import sys
from pathlib import Path
from typing import TypeVar

from tacotron_tf.errors import SettingsError
from tacotron_tf.tensorflow_setup import load_tensorflow

T = TypeVar("T")
ENTRY_POINT_GROUP = "tacotron_tf.plugins"
REMEDY = "If a module of your own registers it, name that with --plugin."
loaded: list[str] = []  # What `--plugin` has named, for the commands that this process starts.


def load_plugin(name: str) -> None:
    """`name` is a module, which may lie in the working directory, or the path of a .py file."""
    path = Path(name).expanduser()
    folder, module = (path.parent, path.stem) if path.suffix == ".py" else (Path(), name)
    load_tensorflow()  # Before the plugin imports it with all its chatter.
    sys.path.append(str(folder.resolve()))
    try:
        importlib.import_module(module)
    except (ImportError, SyntaxError, TypeError, ValueError) as error:
        raise SettingsError(f"Cannot import the plugin '{name}': {error}.") from error
    loaded.append(name)


class Registry(dict[str, type[T]]):
    """Classes by name. Installed plugins load TensorFlow, so wait for an unknown name."""

    def __missing__(self, name: str) -> type[T]:
        from importlib.metadata import entry_points

        for entry_point in entry_points(group=ENTRY_POINT_GROUP):
            entry_point.load()
        if name not in self:
            raise KeyError(name)
        return self[name]

    def add(self, name: str, kind: type[T]) -> None:
        """A class may replace itself, as when a notebook's cell is run again."""
        old = self.get(name, kind)
        if (old.__module__, old.__qualname__) != (kind.__module__, kind.__qualname__):
            raise SettingsError(
                f"'{name}' is already the name of {old.__qualname__}. "
                f"Give {kind.__qualname__} a name of its own."
            )
        self[name] = kind
