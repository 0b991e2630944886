"""Counting what an engine compiles, since a JIT that stayed idle would agree with anything."""

import re

from refjit.oracle.engines.profile import Profile
from refjit.oracle.frames.points import ParsedProgram

# It follows the program, whose lines keep their numbers, yet BEGIN runs it first, and so its at_exit handler last.
# The handler calls only methods that were bound before the program could redefine them.
_COUNTER = """
BEGIN {{
  ->(core) {{
    core.define_singleton_method(:statistic, &{statistics})
    core.define_singleton_method(:text, &Integer.instance_method(:to_s).method(:bind_call))
    core.define_singleton_method(:write, &STDERR.dup.method(:write))
    at_exit {{ core.write("\\nrefjit-compiled ", core.text(core.statistic(:{compiled})), "\\n") }}
  }}.call(Object.new)
}}
"""
_COUNT = re.compile(r"\nrefjit-compiled (\d+)\n")


def with_counter(source: str, profile: Profile) -> str:
    return with_ending(source, _COUNTER.format(statistics=profile.statistics, compiled=profile.compiled))


def with_ending(source: str, code: str) -> str:
    if "__END__" in source:  # only the parser knows whether the code ends there
        return ParsedProgram(source, "-").with_code({}, code)
    return source + code


def read_count(errors: str) -> int | None:
    """Methods and blocks, from the standard error of a program that had the counter."""
    counts = _COUNT.findall(errors)
    return int(counts[-1]) if counts else None


def without_count(errors: str) -> str:
    return _COUNT.sub("", errors)
