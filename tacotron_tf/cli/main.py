"""The `tacotron-tf` command: picks a subcommand, parses its flags, and reports users' mistakes."""

import atexit
import gc
import importlib
import importlib.util
import io
import logging
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from tacotron_tf import __version__
from tacotron_tf.cli.flags import Flags
from tacotron_tf.errors import SettingsError, TacotronError, needs_full_install, suggest
from tacotron_tf.io.atomic import unwinding_on_termination
from tacotron_tf.plugins import load_plugin
from tacotron_tf.tensorflow_setup import load_tensorflow

# Each is a module in this folder with `define(flags)`, `run(values)` and a docstring for its help.
COMMANDS = (
    *("prepare", "train", "synthesize", "text", "export", "serve", "evaluate", "demo"),
    *("record", "vocode", "extract", "embed", "import", "voices"),
)

# The commands of the small install.
_SPEAKING = {"synthesize", "text", "serve", "voices"}
_HELP_FLAGS = {"-h", "--help", "-help"}


def main(arguments: Sequence[str] | None = None) -> None:
    _set_up_output()
    try:
        with unwinding_on_termination():
            _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except TacotronError as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError:
        if importlib.util.find_spec("tensorflow"):
            raise
        sys.exit(f"Error: {needs_full_install('That')}")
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
        print("Usage: tacotron-tf COMMAND [--help] [flags], or tacotron-tf --version\n")
        for name in COMMANDS:
            print(f"  {name:<12}{str(_command(name).__doc__).splitlines()[0]}")
        return
    if arguments[0] == "--version":
        print(f"tacotron-tf {__version__}")
        return
    name, *rest = arguments
    if name in _SPEAKING and "numpy" not in sys.modules:
        _start_quickly()
    command = _command(name)
    flags = Flags()
    command.define(flags)
    flags.texts("plugin", "A module or .py file that registers your own model or task.")
    if _HELP_FLAGS.intersection(rest):
        print(f"Usage: tacotron-tf {name} [flags]\n\n{str(command.__doc__).strip()}\n")
        print(flags.describe())
        return
    if name not in _SPEAKING and not importlib.util.find_spec("tensorflow"):
        raise SettingsError(needs_full_install(f"`{name}`"))
    if hasattr(command, "rewrite"):  # From the flags of other toolkits.
        rest = command.rewrite(rest)
    values = flags.parse(name, rest)
    if plugins := vars(values).pop("plugin"):
        load_tensorflow(for_synthesis=name in _SPEAKING)
    for plugin in plugins:
        load_plugin(plugin)
    command.run(values)


def _start_quickly() -> None:
    """For a process that only speaks, where starting and ending are most of the work."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin meanwhile.
    gc.set_threshold(100_000)  # Imports make many objects, and next to no garbage.
    atexit.register(gc.freeze)  # Nothing needs collecting on the way out.


def _command(name: str) -> ModuleType:
    if name not in COMMANDS:
        raise SettingsError(f"Unknown command '{name}'. {suggest(name, COMMANDS)}")
    return importlib.import_module(f"tacotron_tf.cli.{name}")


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
