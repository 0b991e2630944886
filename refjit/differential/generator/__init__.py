"""A random generator of Ruby programs that get hot and then break the JIT's speculations.

A program is some definitions and a loop that calls them. The first rounds are alike, so the code is compiled. Later
rounds bring a *surprise* (a value of a new type or size) or an *event* (such as a redefinition). Each grammar rule is a
function from an `Environment` to Ruby text. A lighter form, the *batch*, is a row of independent cases, each one call
site that `sites` derives from tables.

Invariants: every program is valid, deterministic and terminating, and is a function of its `Choices` and `Options`.
Rules are drawn by position, so adding one, or a core method, changes what a seed gives.

Limit: it writes only Ruby that refjit runs. docs/fuzzing.md lists what it covers.
"""

from refjit.differential.generator.choices import Choices
from refjit.differential.generator.features import Feature
from refjit.differential.generator.options import Options
from refjit.differential.generator.program import (
    BATCH_EXTRA,
    CHECK_REPETITIONS,
    STOCK_REPETITIONS,
    Program,
    generate,
    generate_batch,
    generate_rounds,
    generate_sweep,
    rule_names,
)

__all__ = [
    "BATCH_EXTRA",
    "CHECK_REPETITIONS",
    "STOCK_REPETITIONS",
    "Choices",
    "Feature",
    "Options",
    "Program",
    "generate",
    "generate_batch",
    "generate_rounds",
    "generate_sweep",
    "rule_names",
]
