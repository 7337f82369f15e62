"""Writes docs/reference.md from the code's docstrings and the comments on its settings.

    python scripts/write_reference.py

The API is read from the source without running it, so TensorFlow is not loaded.
"""

import ast
import dataclasses
import functools
import importlib
import inspect
import json
import re
import textwrap
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from tacotron_tf.config import ChosenBy, to_dict

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "reference.md"
HEAD = """# Reference

The [Python API](#python-api) and [every setting](#settings). `python scripts/write_reference.py`
writes this page from the code. For a command's flags, run `tacotron-tf COMMAND --help`.
"""
SETTINGS_HEAD = """## Settings

A key is set in a YAML file, or as in `--hparams data.batch_size=8`. These are the defaults where a
preset says nothing. A group whose default is `null` is off until one of its keys is set.
"""
COLUMNS = "| Key | Default | Meaning |\n|---|---|---|\n"
# Besides the names in `__all__` of `tacotron_tf` and `tacotron_tf.models`.
MORE_NAMES = {
    "tacotron_tf.feeders.features": ["Features"],
    "tacotron_tf.workflows.api": ["TrainedRun"],
    "tacotron_tf.models.acoustic": ["Objective"],
    "tacotron_tf.layers.basic": ["Block", "Dropout", "sequence_mask"],
    "tacotron_tf.layers.random": ["random_scope", "next_seed"],
    "tacotron_tf.layers.length_regulator": ["HardAlignment"],
    "tacotron_tf.layers.losses": ["Loss", "masked_mean"],
    "tacotron_tf.training.task": ["Task", "Update", "Step", "Outcome"],
}
ROLES = dict.fromkeys(("fastpitch", "tacotron", "tacotron2"), "acoustic")
ROLES["speaker_encoder"] = "encoder"
Definition = ast.ClassDef | ast.FunctionDef


def page() -> str:
    from tacotron_tf.workflows.hparams import Hparams

    parts = [HEAD, "## Python API\n", *api(), SETTINGS_HEAD, *settings_tables(Hparams)]
    return "\n".join(parts)


def api() -> Iterator[str]:
    packages = {
        m: importlib.import_module(m).__all__ for m in ("tacotron_tf", "tacotron_tf.models")
    }
    seen = set()
    for module, names in (packages | MORE_NAMES).items():
        for name in (name for name in names if name not in seen):
            seen.add(name)
            definition = find(module, name)
            yield f"### `{module}.{name}`\n"
            yield described(definition)
            for member in definition.body if isinstance(definition, ast.ClassDef) else ():
                is_public = isinstance(member, ast.FunctionDef) and member.name[0] != "_"
                if is_public and (ast.get_docstring(member) or module == "tacotron_tf"):
                    yield described(member, f"{name}.")


def find(module: str, name: str) -> Definition:
    """A class or function, wherever the module has it from."""
    path = ROOT.joinpath(*module.split("."))
    file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, Definition) and node.name == name:
            return node
        if isinstance(node, ast.ImportFrom) and name in (each.name for each in node.names):
            return find(str(node.module), name)
    raise LookupError(f"{module} has no {name}.")


def described(node: Definition, owner: str = "") -> str:
    """The signature and the docstring, as a block of Python."""
    if isinstance(node, ast.ClassDef):
        head = f"class {node.name}({', '.join(map(ast.unparse, node.bases))})".removesuffix("()")
        fields = [ast.unparse(each) for each in node.body if isinstance(each, ast.AnnAssign)]
    else:
        is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
        arguments = re.sub(r"^(self|cls)(, |$)", "", ast.unparse(node.args))
        result = ast.unparse(node.returns) if node.returns else "None"
        head = owner + node.name + (f": {result}" if is_property else f"({arguments}) -> {result}")
        fields = []
    head = textwrap.fill(head, 100, subsequent_indent=" " * 8, break_long_words=False)
    body = "\n\n".join(filter(None, (ast.get_docstring(node), "\n".join(fields))))
    return f"```text\n{head}\n{textwrap.indent(body, '    ')}".rstrip() + "\n```\n"


def settings_tables(root: type) -> Iterator[str]:
    """A table for each section of a preset, and for each family and task that it can choose."""
    waiting: list[tuple[str, str, type]] = []
    for name, hint in typing.get_type_hints(root, include_extras=True).items():
        prefix = f"{name}.NAME." if name == "stages" else f"{name}."
        waiting += [(title, prefix, kind) for title, kind in choices(prefix, hint)]
    sections: set[type] = {kind for _, _, kind in waiting}
    done = set()
    own = [field for field in dataclasses.fields(root) if not choices("", field.type)]
    table = "".join(row(f.name, shown(default_of(f)), comments(root).get(f.name, "")) for f in own)
    yield COLUMNS + table
    while waiting:
        title, prefix, kind = waiting.pop(0)
        if kind in done:
            continue
        done.add(kind)
        if family := getattr(kind, "family", None):
            role = ROLES.get(family, "vocoder")
            title, prefix = f"`{role}.family: {family}`", f"{role}."
        chosen: list[tuple[str, str, type]] = []
        table = "".join(rows(kind, None, prefix, sections, chosen))
        yield f"### {title}\n\n{summary(kind)}\n\n{COLUMNS}{table}"
        waiting[:0] = chosen


def choices(prefix: str, hint: Any) -> list[tuple[str, type]]:
    """The settings classes that a field may hold, each with a title."""
    arguments = typing.get_args(hint)
    if arguments and isinstance(choice := arguments[-1], ChosenBy):
        ours = {n: k for n, k in choice.classes.items() if k.__module__.startswith("tacotron_tf.")}
        return [(f"`{prefix}{choice.key}: {name}`", kind) for name, kind in ours.items()]
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return [(f"`{prefix[:-1]}`", hint)]
    return [each for argument in arguments for each in choices(prefix, argument)]


def rows(
    kind: type, instance: Any, prefix: str, sections: set[type], chosen: list
) -> Iterator[str]:
    """`instance` has the defaults that a parent gives. Tables to come are added to `chosen`."""
    hints = typing.get_type_hints(kind, include_extras=True)
    for field in dataclasses.fields(kind):
        key, hint = prefix + field.name, hints[field.name]
        default = getattr(instance, field.name) if instance else default_of(field)
        meaning, groups = comments(kind).get(field.name, ""), choices(f"{key}.", hint)
        if field.name in ("family", "name", "kind") and hint is str:  # The title has it.
            continue
        if len(groups) > 1:
            chosen += [(title, f"{key}.", group) for title, group in groups]
            yield row(key, "", f"{meaning} Its kinds follow.")
        elif groups:
            group = groups[0][1]
            yield row(key, "`null`" if default is None else "", meaning or summary(group))
            if group not in sections:
                yield from rows(group, default, f"{key}.", sections, chosen)
        else:
            if typing.get_origin(hint) is Literal:
                meaning += f" One of {', '.join(f'`{x}`' for x in typing.get_args(hint))}."
            yield row(key, shown(default), meaning)


def shown(default: Any) -> str:
    if default is dataclasses.MISSING:
        return "required"
    return f"`{json.dumps(to_dict(default), ensure_ascii=False, default=str)}`"


def row(key: str, default: str, meaning: str) -> str:
    cells = (cell.strip().replace("|", r"\|") for cell in (f"`{key}`", default, meaning))
    return f"| {' | '.join(cells)} |\n"


def default_of(field: dataclasses.Field) -> Any:
    factory = field.default_factory
    return field.default if factory is dataclasses.MISSING else factory()


def summary(kind: type) -> str:
    """The class's docstring, or else its module's."""
    text = str(kind.__doc__)
    if text.startswith(f"{kind.__name__}("):  # What a dataclass gives itself.
        text = str(inspect.getmodule(kind).__doc__)
    return " ".join(text.split())


@functools.cache
def comments(kind: type) -> dict[str, str]:
    """For each field, the comments above it and at the end of its line."""
    found: dict[str, str] = {}
    for base in filter(dataclasses.is_dataclass, reversed(kind.__mro__)):
        pattern = r"((?:^    # .*\n)*)^    (\w+): .*?(?:  # (.*))?$"
        for above, name, beside in re.findall(pattern, inspect.getsource(base), re.M):
            if text := " ".join(f"{above.replace('    # ', '')} {beside}".split()):
                found[name] = text[0].upper() + text[1:] + ("" if text[-1] in ".?" else ".")
    return found


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
