"""Profiles: what is particular to an engine, as a TOML file. docs/nightly.md describes the keys."""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from attrs import frozen

from refjit.differential.generator import STOCK_REPETITIONS
from refjit.files import open_input
from refjit.model.errors import BadInput

FORMAT_VERSION = 1

Options = tuple[str, ...]

_HERE = Path(__file__).parent


@frozen
class Profile:
    name: str = "unknown"
    description: str = ""  # a pattern for RUBY_DESCRIPTION
    command: str = ".*"  # a pattern for the executable's name. Any other may be a wrapper that a server would bypass.
    server: str | None = None  # its source
    forks: bool = False  # the server is the built-in one that does
    server_options: Options = ()
    jit_options: str | None = None  # a pattern for the options that are dropped to turn the JIT off
    without_jit: Options = ()  # and the options that are added
    statistics: str | None = None  # Ruby for a callable: one counter by its Symbol, or a Hash of all with no argument
    compiled: str = "compiled"  # the counter of compiled methods and blocks
    feedback: Options | None = None  # make the engine keep all of its counters
    sweep: tuple[Options, ...] = ()
    cures: tuple[Options, ...] = ()
    repetitions: int = STOCK_REPETITIONS

    def describes(self, description: str) -> bool:
        return re.search(self.description, description) is not None

    def is_jit_option(self, word: str) -> bool:
        return self.jit_options is not None and re.match(self.jit_options, word) is not None


def option_name(word: str) -> str:
    return word.partition("=")[0]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _is_pattern(value: Any) -> bool:
    try:
        return _is_text(value) and bool(re.compile(value))
    except re.error:
        return False


def _list_of(is_item: Callable[[object], bool]) -> Callable[[object], bool]:
    return lambda value: isinstance(value, list) and all(map(is_item, value))


_KEYS: dict[str, tuple[str, Callable[[Any], object]]] = {
    **dict.fromkeys(("name", "server", "statistics"), ("a string", _is_text)),
    **dict.fromkeys(("description", "command", "jit_options"), ("a regular expression", _is_pattern)),
    **dict.fromkeys(("server_options", "without_jit", "feedback"), ("a list of strings", _list_of(_is_text))),
    **dict.fromkeys(("sweep", "cures"), ("a list of lists of strings", _list_of(_list_of(_is_text)))),
    "compiled": ("a counter's name", lambda value: _is_text(value) and value.isidentifier()),
    "repetitions": ("a positive whole number", lambda value: type(value) is int and value > 0),
}


def read_profile(path: str | Path) -> Profile:
    with open_input(path) as stream:
        try:
            values = tomllib.load(stream)
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise BadInput(f"{path} is not TOML: {error}") from None
    if values.pop("version", None) != FORMAT_VERSION:
        raise BadInput(f"{path}: a profile needs `version = {FORMAT_VERSION}`")
    for key, value in values.items():
        if key not in _KEYS:
            raise BadInput(f"{path}: unknown key {key!r}; the keys are {', '.join(sorted(_KEYS))}")
        wanted, is_valid = _KEYS[key]
        if not is_valid(value):
            raise BadInput(f"{path}: {key} must be {wanted}")
    if "server" in values:
        values["forks"] = values["server"] == "fork"
        built_in = _HERE / f"{values['server']}_server.rb"
        with open_input(built_in if built_in.is_file() else Path(path).parent / values["server"]) as stream:
            values["server"] = stream.read().decode(errors="surrogateescape")
    values.setdefault("name", Path(path).stem)
    return Profile(**{key: _frozen(value) for key, value in values.items()})


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


@cache
def profile_for(description: str) -> Profile:
    """The built-in profile of the engine with this RUBY_DESCRIPTION, or else an empty one."""
    profiles = map(read_profile, sorted(_HERE.glob("profiles/*.toml")))
    return next((profile for profile in profiles if profile.describes(description)), Profile())
