"""Plants each fault that the fuzzer must find, and prints how long finding it takes.

    python -m benchmarks.faults [--jobs N] [--seconds N] [--seed S] [--no-reduce] [FAULT ...]

Each search starts from generated programs alone. A finding counts only if it is a kind of mismatch that the fault
should cause, and its program passes without the fault. Any other error, or a time-out, never counts.
"""

import argparse
import math
import os
import statistics
import sys
import tempfile
from contextlib import closing

from refjit.codegen.backends import ISAS
from refjit.differential.campaign.fuzz import fuzz
from refjit.differential.campaign.limits import fresh_seed
from refjit.differential.campaign.trials import draw_trial, run_trial
from refjit.differential.findings import REDUCTION_SECONDS, Finding
from refjit.differential.generator import Choices
from tests.faults.registry import Fault, faults
from tests.faults.witnesses import WITNESSES, Witness


def search(witness: Witness, options: argparse.Namespace) -> Finding | None:
    with tempfile.TemporaryDirectory() as out, witness.planted():
        campaign = fuzz(
            seconds=options.seconds,
            seed=options.seed,
            jobs=options.jobs,
            out=options.out or out,
            timeout=30,
            reduction_seconds=0 if options.no_reduce else REDUCTION_SECONDS,
        )
        with closing(campaign):
            for found in campaign:
                if isinstance(found, Finding):
                    if found.failure.kind in witness.kinds:
                        return found
                    print(
                        f"{witness.fault.name:<30} not counted: {found.failure.kind}, from {found.origin}", flush=True
                    )
    return None


def index_of(finding: Finding) -> int:
    return int(finding.origin.rpartition(" ")[2])


def passes_unplanted(finding: Finding, seed: int) -> bool:
    configuration = draw_trial(Choices.seeded(seed, index_of(finding))).configuration
    return run_trial(finding.program, "program.rb", configuration, ISAS).failure is None


def measure(fault: Fault, options: argparse.Namespace) -> tuple[float, int]:
    """Prints the fault's row. Gives the seconds, which are infinite if it was missed, and the finding's lines."""
    finding = search(WITNESSES[fault.name], options)
    if finding is None or finding.found_after is None:
        print(f"{fault.name:<30} MISSED in {options.seconds:g} s", flush=True)
        return math.inf, 0
    if not passes_unplanted(finding, options.seed):
        print(f"{fault.name:<30} MASKED: {finding.origin} fails without it too", flush=True)
        return math.inf, 0
    lines = len(finding.program.splitlines())
    numbers = f"{finding.found_after:7.1f} {index_of(finding) + 1:8} {lines:5}"
    print(f"{fault.name:<30} {numbers}  {finding.failure.kind}", flush=True)
    return finding.found_after, lines


def main() -> int:
    known = faults("D")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="FAULT")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--seconds", type=float, default=120, help="when to give a fault up")
    parser.add_argument("--seed", type=int, default=fresh_seed())
    parser.add_argument("--no-reduce", action="store_true")
    parser.add_argument("--out", help="a folder in which to keep the findings")
    options = parser.parse_args()
    if unknown := sorted(set(options.names) - known.keys()):
        parser.error(f"no such fault: {', '.join(unknown)}; choose among {', '.join(known)}")
    print(f"seed {options.seed}, {options.jobs} jobs\n{'fault':<30} seconds programs lines  kind")
    rows = []
    for fault in (known[name] for name in options.names or known):
        if fault.why_inexpressible:
            print(f"{fault.name:<30} cannot be expressed: {fault.why_inexpressible}")
        elif "seen in the counters" in fault.summary:
            print(f"{fault.name:<30} changes no result; a test of the counters holds it")
        elif fault.name not in WITNESSES:
            print(f"{fault.name:<30} NOT PLANTED: it has no witness")
            rows.append((math.inf, 0))
        else:
            rows.append(measure(fault, options))
    times = [seconds for seconds, _ in rows]
    if times:
        print(
            f"{sum(map(math.isfinite, times))} of {len(times)} found; median {statistics.median(times):.1f} s, "
            f"worst {max(times):.1f} s; the longest program has {max(lines for _, lines in rows)} lines"
        )
    return int(math.inf in times)


if __name__ == "__main__":
    sys.exit(main())
