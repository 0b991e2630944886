"""`refjit verify FILE --html`: a program's units, as far as the first instruction whose proof fails."""

from collections.abc import Sequence

from refjit.codegen.backends import ISAS
from refjit.compiler.settings import EAGER, Settings
from refjit.differential.check import require_isas
from refjit.explain.explanation import Explanation, Refutation, loaded_texts
from refjit.explain.units import unit_view
from refjit.model.syntax import compile_program
from refjit.runtime.partial import run_for_code
from refjit.verify.instructions.proof import InstructionProof
from refjit.verify.programs import MAX_STEPS


def explain_refutation(
    source: str,
    file: str = "-",
    *,
    argv: Sequence[str] = (),
    isas: Sequence[str] = ISAS,
    settings: Settings = EAGER,
    max_steps: int | None = MAX_STEPS,
) -> Explanation | None:
    """Proves the instructions as `validate` does. Returns None unless one is refuted. It has no deopts."""
    require_isas(isas)
    program, proof = compile_program(source, file, argv), InstructionProof()
    with run_for_code(program, isas[0], settings, max_steps, None, proof.admits) as run:
        machines, statistics = {isas[0]: run.machine}, run.machine.statistics()
    found = proof.counterexample
    if not (found and found.is_confirmed):
        return None
    last = len(run.machine.code.units)  # the run ends as soon as the wrong unit is compiled
    for isa in isas[1:]:
        with run_for_code(program, isa, settings, max_steps, None, lambda on, _: len(on.code.units) < last) as other:
            machines[isa] = other.machine
    return Explanation(
        program.file,
        source,
        loaded_texts(program),
        settings,
        isas[0],
        statistics,
        [unit_view(run.machine, number, heat=0, deopts=0) for number in range(1, last + 1)],
        deopts=[],
        finding=None,
        focus=None,
        complete=False,
        stopped_by=None,
        uncaught=None,
        machines=machines,
        refutation=Refutation(last, found.point.scope.id, found.point.pc, [*found.rows]),
    )
