"""The `tacotron-tf` command: picks a subcommand, parses its flags, and reports users' mistakes."""

import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from absl import flags

from tacotron_tf.errors import SettingsError, TacotronError, suggest

# Each is a module in this folder with `define(flags)`, `run(flags)` and a docstring for its help.
COMMANDS = (
    *("prepare", "train", "synthesize", "text", "export", "serve", "evaluate", "demo"),
    *("vocode", "extract", "embed", "import"),
)

_HELP_FLAGS = {"-h", "--help", "-help"}


def main(arguments: Sequence[str] | None = None) -> None:
    _set_up_output()
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except TacotronError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}")
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(arguments: list[str]) -> None:
    if not arguments or arguments[0] in _HELP_FLAGS:
        print("Usage: tacotron-tf COMMAND [--help] [flags]\n")
        for name in COMMANDS:
            print(f"  {name:<12}{str(_command(name).__doc__).splitlines()[0]}")
        return
    name, *rest = arguments
    command = _command(name)
    values = flags.FlagValues()
    command.define(values)
    if _HELP_FLAGS.intersection(rest):
        print(f"Usage: tacotron-tf {name} [flags]\n\n{str(command.__doc__).strip()}\n")
        for flag in (values[key] for key in values if values[key].name == key):
            default = "" if flag.default in (None, "", []) else f" (default: {flag.default})"
            print(f"  --{flag.name}\n{flags.text_wrap(flag.help + default, 100, ' ' * 6)}")
        return
    if hasattr(command, "rewrite"):  # From the flags of other toolkits.
        rest = command.rewrite(rest)
    _parse(values, name, rest)
    command.run(values)


def _command(name: str) -> ModuleType:
    if name not in COMMANDS:
        raise SettingsError(f"Unknown command '{name}'. {suggest(name, COMMANDS)}")
    return importlib.import_module(f"tacotron_tf.cli.{name}")


def _parse(values: flags.FlagValues, name: str, arguments: list[str]) -> None:
    hint = f"See `tacotron-tf {name} --help`."
    try:
        _, *stray = values([name, *arguments])
    except flags.Error as error:
        raise SettingsError(f"{str(error).splitlines()[0].rstrip('.')}. {hint}") from None
    if stray:
        raise SettingsError(f"'{stray[0]}' belongs to no flag; quote values with spaces. {hint}")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        label = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        return label + super().format(record)


def _set_up_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("tacotron_tf")
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)
    logger.propagate = False  # absl puts a handler of its own on the root.
