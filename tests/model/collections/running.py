"""Running cases after support.rb: all in one CRuby process, but each in a new world, as any may be refused."""

import re
from pathlib import Path

from refjit.model.errors import LimitReached, Unsupported
from tests.model.batches import Interpreter

SUPPORT = Path(__file__).with_name("support.rb").read_text()
MARK = "\n=====\n"
STEP_BUDGET = 200_000  # a case that enumerates for ever would hang CRuby too


def without_addresses(output):
    return re.sub(r"0x\w{16}", "", output)


def answers(cruby, cases):
    """Each case that refjit answers, with CRuby's answer and ours."""
    ours = {}
    for case in cases:
        try:
            ours[case] = without_addresses(Interpreter(SUPPORT, STEP_BUDGET).run(case))
        except (Unsupported, LimitReached):
            continue
    result = cruby(SUPPORT + "".join(f'{case}\nprint "{MARK}"\n' for case in ours))
    assert result.returncode == 0, result.stderr
    return list(zip(ours, map(without_addresses, result.stdout.split(MARK)[:-1]), ours.values(), strict=True))
