"""One command's absl flags: how they are defined, shown and parsed."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from absl import flags

from tacotron_tf.errors import SettingsError

Values = SimpleNamespace  # Each flag's value, under its name.
STANDARD_STREAM = Path("-")

VOICE_HELP = "A run, an exported voice, or the name of a ready voice; bundled if absent."
_MAY_BE_EMPTY = {"text", "title", "author", "credit", "api_key", "slack_url"}


class Flags:
    """A flag with no default is None if absent, and one that may repeat is a list."""

    def __init__(self) -> None:
        self._values, self._paths = flags.FlagValues(), set[str]()

    def text(self, name: str, help: str, default: str | None = None) -> None:
        flags.DEFINE_string(name, default, help, self._values)

    def texts(self, name: str, help: str) -> None:
        flags.DEFINE_multi_string(name, [], help, self._values)

    def comma_list(self, name: str, help: str) -> None:
        flags.DEFINE_list(name, None, help, self._values)

    def choice(self, name: str, help: str, of: Iterable[str], default: str | None = None) -> None:
        flags.DEFINE_enum(name, default, list(of), help, self._values)

    def path(self, name: str, help: str, default: str | None = None) -> None:
        self._paths.add(name)
        self.text(name, help, default)

    def paths(self, name: str, help: str) -> None:
        self._paths.add(name)
        self.texts(name, help)

    def integer(self, name: str, help: str, default: int | None = None) -> None:
        flags.DEFINE_integer(name, default, help, flag_values=self._values)

    def number(self, name: str, help: str, default: float | None = None) -> None:
        flags.DEFINE_float(name, default, help, flag_values=self._values)

    def switch(self, name: str, help: str, default: bool | None = False) -> None:
        flags.DEFINE_bool(name, default, help, self._values)

    def add(self, table: Mapping[str, tuple[str, str]]) -> None:
        """Defines flags from their names, and their kinds and help."""
        for name, (kind, help) in table.items():
            getattr(self, kind)(name, help)

    def describe(self) -> str:
        lines = []
        for flag in (self._values[name] for name in self._values):
            default = "" if flag.default in (None, "", []) else f" (default: {flag.default})"
            lines += [f"  --{flag.name}", flags.text_wrap(flag.help + default, 100, " " * 6)]
        return "\n".join(lines)

    def parse(self, command: str, arguments: Sequence[str]) -> Values:
        hint = f"See `tacotron-tf {command} --help`."
        try:
            _, *stray = self._values([command, *arguments])
        except flags.Error as error:
            raise SettingsError(f"{str(error).splitlines()[0].rstrip('.')}. {hint}") from None
        if stray:
            raise SettingsError(f"'{stray[0]}' belongs to no flag; quote any spaces. {hint}")
        given = self._values.flag_values_dict()
        return Values(**{name: self._converted(name, value) for name, value in given.items()})

    def _converted(self, name: str, value: Any) -> Any:
        is_path = name in self._paths
        if is_path and isinstance(value, list):
            return [self._converted(name, each) for each in value]
        if value == "" and name not in _MAY_BE_EMPTY:  # Most likely a variable that is not set.
            raise SettingsError(f"--{name} is empty. Give it a value, or leave it out.")
        # A shell leaves the `~` of `--flag=~/x` alone.
        return Path(value).expanduser() if is_path and value else value


def define_voice_changes(flags: Flags) -> None:
    """Those that `synthesize`, `export` and `serve` share."""
    flags.text(
        "vocoder",
        "Replaces the voice's own: a run or voice folder's, 'bundled', griffin_lim or lpc.",
    )
    flags.path("lexicon", "A file of pronunciations that win over the voice's.")
