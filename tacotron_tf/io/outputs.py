"""What every command checks before it writes: that its outputs would destroy nothing."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tacotron_tf.errors import SettingsError
from tacotron_tf.io.folders import KINDS, FolderKind

PathLike = str | os.PathLike[str]


def check_outputs(
    outputs: Mapping[str, Path | Sequence[Path] | None], inputs: Iterable[PathLike | None] = ()
) -> None:
    """Refuses an output that is an input, another output, or part of a voice, run or store.

    Links and other spellings of a path are seen through. Devices and pipes pass.

    Args:
        outputs: The file, folder or files to be written, by the flag that names them.
        inputs: Whatever the command reads. None and names such as "bundled" are passed over.
    """
    sources = (Path(each).expanduser() for each in inputs if each)
    read = {_file_id(source) for source in sources if source.exists()}
    written: dict[object, str] = {}
    for flag, named in outputs.items():
        paths = [named] if isinstance(named, Path) else named or []
        for path in paths:
            if path.exists() and not (path.is_file() or path.is_dir()):
                continue
            file_id = _file_id(path)
            if file_id in read:
                raise SettingsError(f"{path} is the input itself. Choose another {flag}.")
            if file_id in written:
                raise SettingsError(
                    f"{written[file_id]} and {flag} would both write {path}. Give each its own."
                )
            written[file_id] = flag
            _check_parents(path, flag)


def check_folder(path: Path, flag: str, kind: FolderKind | None = None) -> None:
    """Refuses a folder that holds other things, unless it is one of our own of this `kind`.

    Hidden files do not count: file managers, locks and killed commands leave them.
    """
    remedy = f"Give {flag} a new or empty folder."
    if not path.exists():
        _check_parents(path, flag)
    elif not path.is_dir():
        raise SettingsError(f"{path} is a file. {remedy}")
    elif not (kind and kind.is_at(path)) and any(path.glob("[!.]*")):
        raise SettingsError(f"{path} holds other files. {remedy}")


def is_same(first: Path, second: Path) -> bool:
    """Whether two paths name one file, which need not exist yet."""
    return _file_id(first) == _file_id(second)


def holds_text(path: Path) -> bool:
    """Whether `path` is a file that starts as UTF-8 text does, which sound never would."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        start = file.read(1000)
    return bool(start) and "\0" not in start and "\ufffd" not in start


def _file_id(path: Path) -> object:
    target = Path(os.path.realpath(path))
    if not target.exists():
        return os.path.normcase(target)
    status = target.stat()
    return status.st_dev, status.st_ino


def _check_parents(path: Path, flag: str) -> None:
    target = Path(os.path.realpath(path))
    for folder in target.parents:
        if folder.is_file():
            raise SettingsError(f"{folder} is a file, so it cannot hold {flag}. Choose another.")
        relative = target.relative_to(folder).as_posix()
        for kind in KINDS:
            if kind.owns(relative) and kind.is_at(folder):
                raise SettingsError(
                    f"{path} is part of the {kind.name} in {folder}. Choose another {flag}."
                )
