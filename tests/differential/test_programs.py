"""Generated programs, checked at every deopt point on both ISAs.

`--hypothesis-profile=deep` runs thousands, and must reach each join, bridge step, LIR operation, exit and write-back.
"""

from collections import Counter

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from refjit.codegen.backends import ISAS
from refjit.differential.campaign.trials import draw_trial, run_trial
from refjit.differential.coverage import possible_cases
from refjit.differential.generator import Choices
from refjit.differential.reducer import reduce

DEEP = not settings().derandomize
# Each shard is a test of its own, so that xdist can spread them. Derandomized shards would all be the same.
SHARDS = 2 if DEEP else 1
RUNS = 3 if DEEP else 1  # of Hypothesis in a shard: one run remembers every choice that it has made


def explain(trial, failure):
    def fails_the_same_way(source):
        again = run_trial(source, "program.rb", trial.configuration, ISAS).failure
        return again is not None and again.kind == failure.kind

    reduced = reduce(trial.program.source, fails_the_same_way, seconds=60)
    report = run_trial(reduced, "program.rb", trial.configuration, ISAS).failure or failure
    return f"{report.report}\n\n# refjit check {' '.join(trial.configuration.options())} program.rb\n{reduced}"


@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_deopt_of_a_generated_program_agrees_with_the_interpreter(shard):
    counts, exercised = Counter(), Counter()
    failed = []

    @settings(phases=[Phase.reuse, Phase.generate], report_multiple_bugs=False)  # the reducer shrinks far faster
    @given(st.data())
    def agrees(data):
        trial = draw_trial(Choices(lambda count: data.draw(st.integers(0, count - 1))))
        result = run_trial(trial.program.source, "program.rb", trial.configuration, ISAS)
        counts.update(result.counts, programs=1, refused=bool(result.refusal))
        exercised.update(result.exercised)
        if result.failure:
            failed.append((trial, result.failure))
        assert result.failure is None

    try:
        for _ in range(RUNS):
            agrees()
    except AssertionError:
        pytest.fail(explain(*failed[-1]), pytrace=False)
    assert counts["refused"] <= counts["programs"] // 20
    assert counts["checked"] > 50 * counts["programs"]
    missed = {case for case in possible_cases() if not exercised[case]}
    assert len(missed) <= (0 if DEEP else len(possible_cases()) // 3), f"never reached: {sorted(missed)}"
