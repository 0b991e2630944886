"""`--reference`: another Ruby as the judge, for programs outside refjit's subset.

It cannot say what a run used. So a result that Ruby leaves open is known by the program's text, or by varying between
runs of the reference.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from refjit.differential.reducer.tree import field, of_type, parse, text, walk
from refjit.executors.worker import describe_exit
from refjit.model.errors import BadInput, LimitReached, RefjitError
from refjit.model.objects import unspecified
from refjit.model.objects.encodings import to_bytes
from refjit.oracle.diff.output import is_signal
from refjit.oracle.engines.compile_counter import with_ending
from refjit.oracle.engines.engine import Engine, excerpt
from refjit.oracle.engines.standard_error import from_first_report, reports, without_warnings
from refjit.oracle.expectation import Answer, Expectation
from refjit.oracle.scratch import Case, require_disk_space

# What these give can repeat in every run of one engine, and still differ in another.
_LEFT_OPEN = {
    "an object's id": "object_id|__id__",
    unspecified.CLOCK: r"Time\W+(?:now|new)|clock_gettime|Process\W+times|Benchmark",
    unspecified.JIT: r"RubyVM|[YZ]JIT|JRuby|Truffle|\$LOADED_FEATURES",
    unspecified.COLLECTION: r"ObjectSpace|WeakRef|subclasses|GC\W+(?:stat\w*|count|latest\w+|total_time)",
    "which core methods have frames": "TracePoint|set_trace_func|caller|caller_locations|backtrace|backtrace_locations",
    unspecified.STACK_OVERFLOW: "SystemStackError",
    "the scheduling of threads": "Thread|Ractor|Timeout",
}
_UNSEEDED = r"rand|shuffle|sample|Random\W+new(?!\W*\d)"
_ADDRESS = re.compile(r"(?<=:)0x[0-9a-f]{16}")
_SLOWDOWN = 20  # of a correct engine, against the reference


class OtherReference(Expectation):
    def __init__(self, case: Case, path: Path, engine: Engine) -> None:
        super().__init__(case, path)
        self._engine, self.constants = engine, engine.constants
        self._seconds = 0.0
        self._named = {what for what, pattern in _LEFT_OPEN.items() if self.names(pattern)}
        if self.names(_UNSEEDED) and not self.names(r"srand\W*\d+|Random\W+new\W*\d+"):
            self._named.add(unspecified.RANDOM)
        self._recurses = any(map(_recurses, self.texts))
        self.answer = self._run(case.source)
        self._variations: list[Answer | None] = []

    @property
    def may_vary(self) -> bool:
        return True

    @property
    def may_go_deep(self) -> bool:
        return True

    def variations(self) -> Iterator[Answer | None]:
        for number in unspecified.VARIATIONS:
            if number == len(self._variations):
                self._variations.append(self._attempt(self._case.source))
            yield self._variations[number]

    def answer_with(self, constants: Mapping[str, str]) -> Answer | None:
        settings = "; ".join(_setting(name, value) for name, value in constants.items())
        return self._attempt(with_ending(self._case.source, f"\nBEGIN {{ {settings} }}\n"))

    def may_need_more_than(self, seconds: float) -> bool:
        return self._seconds * _SLOWDOWN > seconds

    def _attempt(self, source: str) -> Answer | None:
        try:
            return self._run(source)
        except RefjitError:
            return None

    def _run(self, source: str) -> Answer:
        run = self._engine.run(source, self.path, self._case.argv)
        self._seconds = max(self._seconds, run.seconds)
        require_disk_space(run.errors)
        if run.status is None:
            raise LimitReached(
                "the reference printed too much" if run.too_long else "the reference did not end in time"
            )
        if is_signal(run.status):
            raise LimitReached(f"the reference {describe_exit(run.status)}")
        errors = without_warnings(run.errors)
        uncaught = from_first_report(errors) if run.status else ""
        if run.status and re.search(r"\((?:Syntax|Load)Error\)", errors):  # two engines would agree, and show nothing
            shown = excerpt(errors).replace(f"{self.folder}/", "")
            raise BadInput(f"the reference cannot load the program\n{shown}")
        used = set(self._named)
        if any(report.cls == "SystemStackError" for report in reports(uncaught)):
            used.add(unspecified.STACK_OVERFLOW)
        addresses = set(_ADDRESS.findall(run.output + errors))
        left_open = unspecified.Unspecified(used=used, addresses=addresses, deep_stack=self._recurses)
        return Answer(run.output, errors, uncaught, run.status, 0, left_open, 0, 0.0, self.compacts)


def _recurses(source: str) -> bool:
    methods = of_type(parse(to_bytes(source)), ("method", "singleton_method"))
    return any(
        text(node) == text(name)
        for method in methods
        if (name := field(method, "name")) and (body := field(method, "body"))
        for node in walk(body)
    )


def _setting(name: str, value: str) -> str:
    quoted = "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"
    if name == "$VERBOSE":
        return f"$VERBOSE = {value if value in ('true', 'false') else 'nil'}"
    convert = "to_i" if name == "RUBY_PATCHLEVEL" else "freeze"
    return f"Object.send(:remove_const, :{name}); Object.const_set(:{name}, {quoted}.{convert})"
