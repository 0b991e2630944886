"""Generated programs, checked at every deopt point on both ISAs, and run on this processor.

`--hypothesis-profile=deep` runs thousands, and must reach each join, bridge step, LIR operation, exit and write-back.
"""

from collections import Counter

import pytest
from attrs import evolve
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from refjit.codegen.backends import ISAS
from refjit.differential.campaign.trials import draw_trial, run_trial
from refjit.differential.checker.resume import Resuming
from refjit.differential.coverage import possible_cases
from refjit.differential.generator import Choices
from refjit.differential.reducer import reduce
from refjit.model.run import interpret
from refjit.runtime.cpu.native import host_isa
from refjit.runtime.python_gc import rare_python_collections
from refjit.runtime.run import run

DEEP = not settings().derandomize
# Each shard is a test of its own, so that xdist can spread them. Derandomized shards would all be the same.
SHARDS = 2 if DEEP else 1
RUNS = 3 if DEEP else 1  # of Hypothesis in a shard: one run remembers every choice that it has made
NATIVE = 1000 if DEEP else 10  # of a shard's programs


def explain(trial, failure):
    def fails_the_same_way(source):
        again = run_trial(source, "program.rb", trial.configuration, ISAS).failure
        return again is not None and again.kind == failure.kind

    reduced = reduce(trial.program.source, fails_the_same_way, seconds=60)
    report = run_trial(reduced, "program.rb", trial.configuration, ISAS).failure or failure
    return f"{report.report}\n\n# refjit check {' '.join(trial.configuration.options())} program.rb\n{reduced}"


def check_and_run_natively(trial):
    """Probes leave no trace, so the check on this processor's ISA nearly always says what a plain run counts."""
    source, configuration, counted = trial.program.source, trial.configuration, []

    class Counting(Resuming):
        def __init__(self, isa, options):
            super().__init__(isa, evolve(options, resume_every=None) if isa == host_isa() else options)

        def close(self):
            counted.extend([self.machine.statistics()] * (self.isa == host_isa()))
            super().close()

    result = run_trial(source, "program.rb", configuration, ISAS, checker=Counting)
    if not (result.failure or result.refusal):
        native = run(source, "program.rb", cpu="native", settings=configuration.settings)
        assert (native.output, native.status, native.error) == interpret(source, "program.rb"), source
        if [native.statistics] != counted:  # checked code has more exits, whose constants are allocated sooner
            assert native.statistics == run(source, "program.rb", settings=configuration.settings).statistics, source
    return result


@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_deopt_of_a_generated_program_agrees_with_the_interpreter(shard):
    counts, exercised = Counter(), Counter()
    passed, failed = set(), []

    @settings(phases=[Phase.reuse, Phase.generate], report_multiple_bugs=False)  # the reducer shrinks far faster
    @given(st.data())
    def agrees(data):
        trial = draw_trial(Choices(lambda count: data.draw(st.integers(0, count - 1))))
        if (key := hash((trial.program.source, trial.configuration))) in passed:  # half of what Hypothesis draws
            return
        if host_isa() and len(passed) < NATIVE:
            result = check_and_run_natively(trial)
        else:
            result = run_trial(trial.program.source, "program.rb", trial.configuration, ISAS)
        counts.update(result.counts, programs=1, refused=bool(result.refusal))
        exercised.update(result.exercised)
        if result.failure:
            failed.append((trial, result.failure))
        assert result.failure is None
        passed.add(key)

    try:
        with rare_python_collections():
            for _ in range(RUNS):
                agrees()
    except AssertionError:
        if not failed:  # it is the native run that differs
            raise
        pytest.fail(explain(*failed[-1]), pytrace=False)
    assert counts["refused"] <= counts["programs"] // 20
    assert counts["checked"] > 50 * counts["programs"]
    missed = {case for case in possible_cases() if not exercised[case]}
    assert len(missed) <= (0 if DEEP else len(possible_cases()) // 3), f"never reached: {sorted(missed)}"
