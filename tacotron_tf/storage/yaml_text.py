"""Parses YAML, and says in plain words where a mistake is."""

import re
from typing import Any

import yaml

from tacotron_tf.errors import SettingsError

# By a phrase in the parser's report.
_YAML_MISTAKES = {
    r"'\t'": "it has a tab, where YAML takes only spaces",
    "mapping values": "the indentation is uneven, a colon is missing above, or quotes are needed",
    "simple key": "a colon and a space must follow the name",
    "flow": "a bracket is not closed, or a comma is missing",
    "double-quoted": "a backslash needs single quotes round the value",
    "quoted scalar": "a quotation mark is not closed",
    "block": "the indentation does not match the lines above",
    "cannot start any token": "a value that starts with this sign needs quotes",
}


def parse_yaml(source: str, what: str) -> Any:
    try:
        return yaml.safe_load(source)
    except yaml.MarkedYAMLError as error:
        raise SettingsError(f"Cannot read {what}{_yaml_mistake(error, source)}") from None
    except yaml.reader.ReaderError as error:
        line = source.count("\n", 0, error.position) + 1
        raise SettingsError(
            f"Cannot read {what}, line {line}: it has a control character."
        ) from None
    except ValueError as error:  # A date that does not exist.
        raise SettingsError(f"Cannot read {what}: {error}.") from None
    except RecursionError:
        raise SettingsError(f"Cannot read {what}: it is nested too deeply.") from None


def _yaml_mistake(error: yaml.MarkedYAMLError, source: str) -> str:
    """Where the mistake is, and its likely cause in place of the parser's own terms."""
    report = f"{error.context}: {error.problem}"
    cause = next((cause for sign, cause in _YAML_MISTAKES.items() if sign in report), error.problem)
    if "\xa0" in source:
        cause = f"{cause}; note that the file has a no-break space, which YAML takes for a letter"
    # What was left open is noticed only later.
    is_open = re.search("flow|quoted|simple key", error.context or "")
    mark = error.context_mark if is_open else error.problem_mark
    if mark is None or "\n" not in source:
        return f": {cause}."
    line = source.split("\n")[min(mark.line, source.count("\n"))]
    return f", line {mark.line + 1} ({line.strip()[:60]!r}): {cause}."
