"""The whole of `refjit verify`, but for the two ISAs and the compiler, which have tests of their own."""

import pytest

from refjit.verify.obligation import Status
from refjit.verify.runner import families, obligations

THEOREMS = obligations(family for family in families() if family not in ("x86_64", "aarch64", "compiler"))


@pytest.mark.thorough(one_in=4)
@pytest.mark.parametrize("theorem", THEOREMS, ids=lambda theorem: f"{theorem.family}.{theorem.name}")
def test_it_is_proved(theorem):
    result = theorem.discharge()
    assert result.status is Status.PROVED, result.detail
