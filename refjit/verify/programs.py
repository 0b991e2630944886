"""Validates what the compiler really made of a program. The theorems have bounds; this has none."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import z3

from refjit.compiler.deopt.metadata import MetadataRejected
from refjit.compiler.host import Names
from refjit.compiler.profile import Reason
from refjit.compiler.settings import EAGER, Settings
from refjit.compiler.storage import Place, field_address
from refjit.compiler.unit import BridgeKind, BridgeRecord, DeoptPoint, Unit
from refjit.lattice.bridge import Guard
from refjit.lattice.claims import Cached, Home, Register, Virtual, location_of
from refjit.lattice.notation import show
from refjit.model.syntax import compile_program
from refjit.runtime.machine import Machine as Runtime
from refjit.runtime.partial import PartialRun, run_for_code
from refjit.verify.instructions.proof import InstructionProof
from refjit.verify.judgement import Judgement, Simulation
from refjit.verify.lir.conversion import Conversion, slot_of
from refjit.verify.lir.steps import EmittedStep
from refjit.verify.lir.units import UnitCode
from refjit.verify.lowering.validator import Validator
from refjit.verify.obligation import Goals, Obligation, Result, Status
from refjit.verify.runner import discharge
from refjit.verify.tables import TableCheck
from refjit.verify.theorem import for_all

FAMILY = "program"
MAX_STEPS = 2_000_000_000

_validator = cache(Validator)  # what is proved of a shape holds in every program


def validate(
    source: str,
    file: str = "-",
    *,
    argv: Sequence[str] = (),
    isas: Sequence[str] = ("x86_64", "aarch64"),
    settings: Settings = EAGER,
    max_steps: int | None = MAX_STEPS,
    seconds: float | None = None,
    smt2: Path | None = None,
) -> Iterator[Result]:
    """Runs the program on each ISA, and judges every unit that was compiled. If none was, the result is vacuous.

    The runs take about `seconds` in all. A refusal or a limit raises its `RefjitError` after the results so far.
    The LIR differs between ISAs only in addresses, so it is judged on the first, as are the runtime's tables. A
    unit whose instructions are not proved ends the run, and so does a wrong table.
    """
    if smt2:
        _validator.cache_clear()  # so that each file has all the queries that it rests on
    program, proof, tables = compile_program(source, file, argv), InstructionProof(), TableCheck()
    try:
        with run_for_code(
            program, isas[0], settings, max_steps, seconds and seconds / len(isas), proof.admits, tables.admits
        ) as first:
            yield from _judge(first, file, isas[0], smt2, proof, tables)
    except MetadataRejected as rejected:
        statement = "The metadata verifier accepts every unit."
        yield Result(f"{file}:metadata", FAMILY, statement, "one unit", Status.REFUTED, 0, 1, 0, str(rejected))
        return
    for isa in () if proof.counterexample or tables.wrong else isas[1:]:
        as_far = max_steps if first.complete else first.machine.world.clock
        with run_for_code(program, isa, settings, as_far, None) as run:
            yield from _judge(run, file, isa, smt2)
        if first.complete and run.stopped_by:
            raise run.stopped_by
    if first.stopped_by:
        raise first.stopped_by


def _judge(
    run: PartialRun,
    file: str,
    isa: str,
    smt2: Path | None,
    proof: InstructionProof | None = None,
    tables: TableCheck | None = None,
) -> Iterator[Result]:
    runtime = run.machine
    units = [code.unit for code in runtime.code.units]
    if run.stopped_by and not units:
        return
    theorems: dict[str, Callable[[Runtime], Goals]] = {}
    if proof and any(unit.bridges for unit in units):
        theorems["bridges"] = bridges_are_right
    if proof and any(_emitted_points(unit) for unit in units):
        theorems["write_backs"] = write_backs_are_right
    bounds = f"the {len(units)} units that this run compiled for {isa}"
    if not run.complete:
        bounds += f" in its first {runtime.world.clock:,} steps"
    if not units:
        bounds += f": {runtime.statistics().why_nothing_was_compiled(run.complete)}"
    if proof and units:
        yield proof.result(f"{file}:instructions", FAMILY, bounds, smt2)
    if tables and tables.cases:
        yield tables.result(f"{file}:tables", FAMILY, f"as they were filled for {bounds}", smt2)
    for name, goals in (theorems | {isa: bytes_are_right}).items():
        theorem = Obligation(
            f"{file}:{name}", FAMILY, goals.__doc__ or "", bounds, partial(goals, runtime), z3.SimpleSolver
        )
        yield discharge(theorem, smt2)


def bridges_are_right(runtime: Runtime) -> Goals:
    """Every merge, loop entry, back edge, parking and return segment keeps every slot's value, as steps and as LIR."""
    units = [code.unit for code in runtime.code.units]
    yield from for_all(((partial(_judge_bridge, unit, record),) for unit in units for record in unit.bridges), _call)
    for unit in units:
        code = UnitCode(unit.ops, runtime.stubs)
        for record in unit.bridges:
            yield from _steps_are_emitted(unit, record, code, runtime.heap.names)


def _steps_are_emitted(unit: Unit, record: BridgeRecord, code: UnitCode, names: Names) -> Goals:
    if isinstance(record.owner, Virtual):
        slot = partial(field_address, unit.ledger, record.owner)
    else:
        slot = partial(slot_of, record.scope.chain()[record.owner])
    entry = Reason.LOOP_ENTRY, record.scope, record.pc
    points = unit.points if record.kind is BridgeKind.ADOPTION else []
    misses = [point.exit for point in points if (point.reason, point.scope, point.pc) == entry]
    for step, (start, end) in zip(record.steps, pairwise(record.marks), strict=True):
        emitted = EmittedStep(step, code, start, end, misses, slot, names.word)
        yield from emitted.goals(f"{_where(record)}: {show(step)}")


def _where(record: BridgeRecord) -> str:
    return f"{record.scope.function.code[record.pc].position}: {record.kind.value}"


def _call(judge: Callable[[], Iterable[Judgement]]) -> Iterable[Judgement]:
    return judge()


def _judge_bridge(unit: Unit, record: BridgeRecord) -> Iterator[Judgement]:
    judgement = Simulation(record.source, at=_where(record), source=record.source, target=record.target)
    judgement.after(record.steps).described_by(record.target)
    if record.kind is not BridgeKind.ADOPTION:
        judgement.require(not any(isinstance(step, Guard) for step in record.steps), "a merge has a guard")
    # What makes each owner's bridge independent of the others'.
    for claims in (record.source, record.target):
        for slot, claim in enumerate(claims):
            location = location_of(claim)
            if isinstance(location, Home):
                is_own = unit.ledger.issued.get(Place(record.owner, slot)) == location
                judgement.require(is_own, "{} is not the home of s{}", location, slot)
            elif isinstance(location, Register) or isinstance(claim, Cached):
                judgement.require(record.owner == record.scope.depth, "s{} of an outer frame is in a register", slot)
    yield judgement


def _emitted_points(unit: Unit) -> list[DeoptPoint]:
    """Polls and returns have exits only in checked code."""
    return [point for point in unit.points if point.forced or point.reason not in (Reason.POLL, Reason.RETURN)]


def write_backs_are_right(runtime: Runtime) -> Goals:
    """The LIR of every exit and replay stub yields the interpreter's frames, and touches no other unit."""
    for code in runtime.code.units:
        unit = code.unit
        conversion = Conversion(UnitCode(unit.ops, runtime.stubs), runtime.heap.names, unit.ledger, unit.spill_size)
        yield from map(conversion.goal, _emitted_points(unit))


def bytes_are_right(runtime: Runtime) -> Goals:
    """The bytes of every unit do what its LIR says."""
    validator = _validator(runtime.code.backend)
    for code in runtime.code.units:
        yield from validator.assembly(code.unit.ops, code.assembly)
