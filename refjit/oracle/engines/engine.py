"""Another Ruby engine, run as `COMMAND program.rb`, and what can be seen of its runs."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import Factory, evolve, frozen

from refjit.executors.watchdog import split_command
from refjit.executors.worker import describe_exit
from refjit.model.core.engine import RUBY_CONSTANTS
from refjit.model.errors import BadInput
from refjit.oracle.engines.compile_counter import read_count, with_counter, without_count
from refjit.oracle.engines.dialect import lacking, probe
from refjit.oracle.engines.process import Run, run_command
from refjit.oracle.engines.profile import Options, Profile, profile_for
from refjit.oracle.scratch import Case, require_disk_space, scratch_copy, write_source
from refjit.wording import printable

REFJIT_CONSTANTS = {name: str(value) for name, value in RUBY_CONSTANTS.items()} | {"$VERBOSE": "false"}

_SELF_TEST = "def twice\n  yield + yield\nend\nputs twice { 20.5 } + 1\n"
# Nothing here gets hot, so that it ends even if the JIT would not.
_PROBE = """puts RUBY_DESCRIPTION, "\\u00e9".inspect, __FILE__
Object.constants.grep(/^RUBY_/).each { |name| puts "#{name} #{Object.const_get(name)}" }
puts "$VERBOSE #{$VERBOSE.inspect}"
warn "a line"
raise IndexError, "probe"
"""
_EXCERPT_WIDTH = 200


@frozen
class Engine:
    words: tuple[str, ...]
    timeout: float
    description: str = "unknown version"
    profile: Profile = Factory(Profile)
    options: Options = ()  # the last of the words, if they come from the profile and not from the user
    ruby_options: Options = ()  # for RUBYOPT, which reaches it through a wrapper
    compiled_at_startup: int = 0  # with the counter's own code
    constants: Mapping[str, str] = Factory(dict)  # RUBY_DESCRIPTION and the like, and $VERBOSE, as text
    lacks: frozenset[str] = frozenset()  # syntax, classes and methods of CRuby 4.0
    # The command may be a wrapper that changes these, which is no fault of the engine.
    prints_utf8: bool = True
    keeps_path: bool = True  # `__FILE__` is the path that it was given
    reports_exceptions: bool = True  # on standard error, with their class
    shows_warnings: bool = True  # that the program gives to `warn`
    is_quiet: bool = True  # it writes nothing of its own to standard error as a matter of course

    @classmethod
    def tested(cls, command: str, timeout: float, profile: Profile | None = None) -> "Engine":
        """The engine, once it has been seen to run Ruby. With no profile, its description selects one."""
        engine = cls(tuple(split_command(command, "the engine command")), timeout)
        run = engine.run_source(_SELF_TEST)
        if (run.output, run.status) != ("42.0\n", 0):
            require_disk_space(run.errors)
            ending = f"did not end within {timeout:g} s" if run.status is None else describe_exit(run.status)
            raise BadInput(
                f"`{engine} program.rb` does not run Ruby: given a program that prints 42.0, "
                f"it printed {run.output[:80]!r} and {ending}\n{excerpt(run.errors)}".rstrip()
            )
        return evolve(engine._probed(profile), is_quiet=not run.errors)

    def _probed(self, profile: Profile | None) -> "Engine":
        with scratch_copy(Case("probe", _PROBE)) as path:
            run = self.run(_PROBE, path)
        lines = run.output.splitlines()
        description = printable(lines[0]) if lines else self.description
        engine = evolve(
            self,
            description=description,
            profile=profile or profile_for(description),
            constants=dict(line.partition(" ")[::2] for line in lines if line.startswith(("RUBY_", "$VERBOSE"))),
            prints_utf8='"\u00e9"' in lines,
            keeps_path=str(path) in lines,
            reports_exceptions="IndexError" in run.errors,
            shows_warnings="a line\n" in run.errors,
        )
        if not is_same_release(engine.constants, REFJIT_CONSTANTS):
            engine = evolve(engine, lacks=lacking(self.run_source(probe())))
        return engine._calibrated(profile is not None) if engine.counts else engine

    def _calibrated(self, must_count: bool) -> "Engine":
        run = self.run_source(with_counter("", self.profile))
        count = read_count(run.errors)
        if count is None and must_count:
            raise BadInput(f"the profile's statistics give no count on `{self}`\n{excerpt(run.errors)}".rstrip())
        return evolve(self, compiled_at_startup=count or 0)

    def __str__(self) -> str:
        return shlex.join(self.words)

    @property
    def counts(self) -> bool:
        return self.profile.statistics is not None

    @property
    def should_compile(self) -> bool:
        """Also true of a CRuby that was asked for a JIT that it lacks, since it only warns."""
        return self.counts or any(map(self.profile.is_jit_option, self.words))

    @property
    def has_server(self) -> bool:
        return bool(self.profile.server and re.fullmatch(self.profile.command, Path(self.words[0]).name))

    def with_options(self, options: Options) -> "Engine":
        return evolve(self, words=self.words + options, options=self.options + options)

    def as_given(self) -> "Engine":
        return evolve(self, words=self.words[: len(self.words) - len(self.options)], options=())

    def without_jit(self) -> "Engine | None":
        """The same command with its JIT off, if the profile says how."""
        given = self.as_given()
        words = (*(word for word in given.words if not self.profile.is_jit_option(word)), *self.profile.without_jit)
        profile = evolve(self.profile, statistics=None, without_jit=())
        return evolve(given, words=words, profile=profile) if words != given.words else None

    def without_report_gems(self) -> "Engine | None":
        """CRuby without the gems that add to the report of an uncaught exception."""
        options = ("--disable=did_you_mean,error_highlight,syntax_suggest",)
        return evolve(self, ruby_options=options) if self.constants.get("RUBY_ENGINE") == "ruby" else None

    def compiled(self, run: Run) -> int | None:
        """Methods and blocks of a program that had the counter."""
        count = read_count(run.errors)
        return None if count is None else max(0, count - self.compiled_at_startup)

    def run_source(self, source: str) -> Run:
        with scratch_copy(Case("probe", source)) as path:
            return self.run(source, path)

    def run(self, source: str, path: Path, argv: Sequence[str] = ()) -> Run:
        """Writes the source to `path` and runs it."""
        write_source(path, source)
        try:
            return run_command([*self.words, path, *argv], environment(self.ruby_options), self.timeout)
        except OSError as error:
            raise BadInput(f"cannot run the engine {self.words[0]}: {error.strerror}") from None


def environment(ruby_options: Options = ()) -> dict[str, str]:
    """`inspect` depends on the default encoding. Some hosts have no C.UTF-8, and some engines read no RUBYOPT."""
    options = " ".join([os.environ.get("RUBYOPT", ""), "-EUTF-8", *ruby_options])
    return os.environ | {"LC_ALL": "C.UTF-8", "RUBYOPT": options.lstrip()}


def is_same_release(ours: Mapping[str, str], theirs: Mapping[str, str]) -> bool:
    return all(ours.get(name) == theirs.get(name) for name in ("RUBY_ENGINE", "RUBY_VERSION"))


def excerpt(errors: str) -> str:
    """The start of an engine's standard error, safe to print."""
    lines = [line for line in without_count(errors).split("\n") if line]
    return "\n".join(printable(line[:_EXCERPT_WIDTH].expandtabs(2)) for line in lines[:4])
