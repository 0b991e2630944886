"""Generated programs compile every intrinsic, and both pass and fail each of its guards."""

import sys
from pathlib import Path

import pytest
from attrs import evolve

from refjit.compiler.builder import Builder
from refjit.compiler.calls.sends import INTRINSICS
from refjit.differential.campaign.trials import draw_trial, run_trial
from refjit.differential.checker.resume import Resuming
from refjit.differential.generator import Choices
from refjit.differential.generator.sites.tables import by_intrinsic

MOST_PROGRAMS = 2_000


class Watch:
    """A guard is known by its intrinsic's function and by the line that asks for its exit."""

    def __init__(self, monkeypatch):
        by_intrinsic()  # which groups the intrinsics by their real functions
        self.compiled, self.guards, self.passed, self.failed = set(), set(), set(), set()
        self._compiling, self._points = [], {}
        for key, function in INTRINSICS.items():
            monkeypatch.setitem(INTRINSICS, key, self._recording(key, function))
        miss = Builder.miss

        def recording_miss(builder, reason):
            before, label, caller = len(builder.output.points), miss(builder, reason), sys._getframe(1)
            if self._compiling and len(builder.output.points) > before:
                guard = self._compiling[-1], f"{Path(caller.f_code.co_filename).name}:{caller.f_lineno}", reason.value
                self._points[builder.output.points[-1]] = guard
            return label

        monkeypatch.setattr(Builder, "miss", recording_miss)

    def _recording(self, key, function):
        def intrinsic(builder, site):
            self._compiling.append(function.__name__)
            try:
                if done := function(builder, site):
                    self.compiled.add(key)
                return done
            finally:
                self._compiling.pop()

        return intrinsic

    def run(self, trial):
        watch = self

        class Watching(Resuming):
            def close(self):
                for installed, facts in self.points.items():
                    if guard := watch._points.get(installed.point):
                        watch.guards.add(guard)
                        watch.failed.update([guard] * bool(self.real_exits[installed]))
                        watch.passed.update([guard] * (facts.visits > self.real_exits[installed]))
                super().close()

        settings = evolve(trial.configuration.settings, gc_stress=False)
        unforced = evolve(trial.configuration, settings=settings, resume_every=None, resume_runs=0, visits=1)
        assert run_trial(trial.program.source, "program.rb", unforced, ["x86_64"], checker=Watching).failure is None
        self._points.clear()

    def missing(self):
        return [*(INTRINSICS.keys() - self.compiled), *(self.guards - (self.passed & self.failed))]


@pytest.mark.thorough
def test_every_intrinsic_is_compiled_and_each_guard_passes_and_fails(monkeypatch):
    watch = Watch(monkeypatch)
    for index in range(MOST_PROGRAMS):
        trial = draw_trial(Choices.seeded(0, index))
        if len(trial.program.cases) > 2 or index % 10 == 0:  # the sweeps reach most, and cost least
            watch.run(trial)
        if not watch.missing():
            break
    assert not watch.missing()
    assert {reason for _, _, reason in watch.guards} == {"type", "guess", "overflow", "bounds", "frozen"}
