"""Generated programs compile every intrinsic, and both pass and fail each of its guards."""

import linecache
import re
import sys
from functools import cache
from pathlib import Path

import pytest
from attrs import evolve

from refjit.compiler import intrinsics
from refjit.compiler.builder import Builder
from refjit.compiler.calls.sends import INTRINSICS
from refjit.compiler.settings import Settings
from refjit.differential.campaign.trials import Configuration, run_trial
from refjit.differential.checker.resume import Resuming
from refjit.differential.generator import Choices, Feature, Options, generate_batch
from refjit.differential.generator.sites.tables import by_intrinsic

SWEEP = Options(without=frozenset(Feature) - {Feature.INTRINSICS, Feature.FREEZING, Feature.SINGLETONS}, silent=True)
WARM = Configuration(Settings(call_threshold=5, miss_threshold=100), resume_every=None, visits=1)
UNSWEPT = {"__original?", "__to_proc"}  # only other core methods and shapes of call reach these
# This guard's exit leads to a refusal, and the generator leaves out what is refused.
MAX_OF_NAN = "def larger(a, b) = [a * 2.0, b * 2.0].max\n7.times { larger(1.5, 2.5) }\nlarger(1.5, Float::NAN)\n"


class Watch:
    """A guard is known by its intrinsic and by the line that asks for its exit."""

    def __init__(self, monkeypatch):
        by_intrinsic()  # which groups the intrinsics by their real functions
        self.compiled, self.guards, self.passed, self.failed = set(), set(), set(), set()
        self._compiling, self._points = [], {}
        for key, function in INTRINSICS.items():
            monkeypatch.setitem(INTRINSICS, key, self._recording(key, function))
        miss = Builder.miss

        def recording_miss(builder, reason):
            before, label, caller = len(builder.output.points), miss(builder, reason), sys._getframe(1)
            is_jump = "Jump(" in linecache.getline(caller.f_code.co_filename, caller.f_lineno)  # not a guard
            if self._compiling and len(builder.output.points) > before and not is_jump:
                guard = self._compiling[-1], f"{Path(caller.f_code.co_filename).name}:{caller.f_lineno}", reason.value
                self._points[builder.output.points[-1]] = guard
            return label

        monkeypatch.setattr(Builder, "miss", recording_miss)

    def _recording(self, key, function):
        def intrinsic(builder, site):
            self._compiling.append(key)
            try:
                if done := function(builder, site):
                    self.compiled.add(key)
                return done
            finally:
                self._compiling.pop()

        return intrinsic

    def run(self, source):
        watch = self

        class Watching(Resuming):
            def close(self):
                for installed, facts in self.points.items():
                    if guard := watch._points.get(installed.point):
                        watch.guards.add(guard)
                        watch.failed.update([guard] * bool(self.real_exits[installed]))
                        watch.passed.update([guard] * (facts.visits > self.real_exits[installed]))
                super().close()

        assert run_trial(source, "program.rb", WARM, ["x86_64"], checker=Watching).failure is None
        self._points.clear()

    def missing(self):
        return [*(INTRINSICS.keys() - self.compiled), *(self.guards - (self.passed & self.failed))]

    def wanted(self):
        """The names of the methods whose intrinsics still miss something."""
        keys = [each if each in INTRINSICS else each[0] for each in self.missing()]
        return {re.split("[#.]", label)[1] for label, _ in keys}


@cache
def written_guards():
    paths = Path(intrinsics.__file__).parent.glob("*.py")
    lines = ((path.name, *line) for path in paths for line in enumerate(path.read_text().splitlines(), 1))
    return {f"{name}:{number}" for name, number, text in lines if ".miss(" in text}


def case(index, **options):
    return generate_batch(Choices.seeded(0, index), 7, evolve(SWEEP, **options), cases=1, surprises=40)


@pytest.mark.thorough
def test_every_intrinsic_is_compiled_and_each_guard_passes_and_fails(monkeypatch):
    """Writing a case is cheap and running it is not, so only one that may reach something new is run."""
    watch = Watch(monkeypatch)
    watch.run(MAX_OF_NAN)
    for index in range(3_000):
        draft, wanted = case(index, rehearsed=False), watch.wanted()
        words = set(re.findall(r"\w+\??|[-+*/%&|^~!<=>]+|\[", re.search(r" r1 = (.*)", draft.source)[1]))
        if "idiom" in draft.rules:
            is_wanted = "**" in wanted & words or any(name.startswith("__") for name in wanted - UNSWEPT)
        else:
            is_wanted = any(name.rstrip("@") in words or name[0] in words & {"["} for name in wanted)
        if is_wanted or not wanted or index < 50:
            watch.run(case(index).source)
        if index % 10 == 0 and wanted & UNSWEPT:
            watch.run(generate_batch(Choices.seeded(0, index), 7, Options(silent=True), cases=1, surprises=0).source)
        if not wanted and written_guards() <= {line for _, line, _ in watch.guards}:
            break
    assert not watch.missing()
    assert {reason for _, _, reason in watch.guards} == {"type", "guess", "overflow", "bounds", "frozen"}
    assert {line for _, line, _ in watch.guards} >= written_guards() != set()
