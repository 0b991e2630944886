"""Runs a compiled unit's LIR symbolically. Calls of the boxing and allocation stubs are replaced by their summaries,
which the `words` family proves.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import z3
from attrs import evolve, frozen

from refjit.abi.layout import StateField, Trap
from refjit.codegen.code import shared
from refjit.codegen.lir import Jump, Label, LoadAddress, Op, Reg
from refjit.codegen.stubs import KEPT_BY_EVERY_TRAP, Stubs
from refjit.verify.lir.paths import Program
from refjit.verify.lir.semantics import REGISTERS, TRUE, WORD, Outcome, State, Word
from refjit.verify.lir.sequences import Regions
from refjit.verify.terms import by_identity

BOXED = by_identity(z3.Function("boxed", WORD, WORD))  # a word for the Float with these bits
CLOBBERED = State.arbitrary("clobbered_")  # what a call leaves in the registers that it does not keep


@frozen(eq=False)
class AllocatingState(Regions):
    cells: tuple[tuple[Word, Word], ...] = ()  # each new cell, and its size
    hashes: tuple[tuple[Word, int], ...] = ()  # each cell turned into a Hash, and the length of `history` then

    @staticmethod
    def arbitrary(prefix: str = "") -> "AllocatingState":
        state = State.arbitrary(prefix)
        return AllocatingState(state.registers, state.memory)


ANY_STATE = AllocatingState.arbitrary()


class UnitCode:
    def __init__(self, ops: Sequence[Op], stubs: Stubs) -> None:
        self.program = Program(ops)
        self.stubs = stubs
        self._returns = {self.program.address_of(op.label).get_id(): op.label for op in ops if type(op) is LoadAddress}
        self._before = {label: op for op, label in pairwise(ops) if isinstance(label, Label)}
        self._after = {label: op for label, op in pairwise(ops) if isinstance(label, Label)}

    def replay_stub(self, return_address: Label) -> Label | None:
        """The target of the jump just before a return address, which is where the walk goes."""
        op = self._before.get(return_address)
        return op.target if isinstance(op, Jump) and isinstance(op.target, Label) else None

    def jump_chain(self, label: Label) -> list[Label]:
        """`label`, and those that it reaches by jumps alone. Jump threading may redirect a branch to any of them."""
        labels = [label]
        while True:
            op = self._after.get(labels[-1])
            following = op.target if isinstance(op, Jump) else op
            if not isinstance(following, Label) or following in labels:
                return labels
            labels.append(following)

    def paths(self, state: State, start: Label | None, stop_at: Collection[Label] = ()) -> Iterator[Outcome]:
        pending = [(TRUE, state, start)]
        while pending:
            condition, state, start = pending.pop()
            for outcome in self.program.paths(state, start=start, stop_at=stop_at):
                both = outcome.condition if condition is TRUE else z3.And(condition, outcome.condition)
                returned = self._after_stub(outcome)
                if returned is None:
                    yield Outcome(both, outcome.state, outcome.destination)
                else:
                    pending.append((both, returned, self._returns[outcome.state[Reg.LINK].get_id()]))

    def _after_stub(self, outcome: Outcome) -> State | None:
        state, stub = outcome.state, outcome.destination
        if not isinstance(stub, int) or state[Reg.LINK].get_id() not in self._returns:
            return None
        assert isinstance(state, AllocatingState)
        if stub == self.stubs.box:
            return _clobbered(state, Reg.B, Reg.C).set(Reg.A, BOXED(state[Reg.A]))
        if stub == self.stubs.allocate:
            cell = z3.BitVec(f"cell{len(state.cells)}", WORD)
            return _clobbered(evolve(state, cells=(*state.cells, (cell, state[Reg.B]))), Reg.B).set(Reg.A, cell)
        if stub == self.stubs.service and z3.is_true(
            z3.simplify(state[shared(StateField.TRAP)] == Trap.MAKE_HASH.value)
        ):
            return _clobbered(evolve(state, hashes=(*state.hashes, (state[Reg.A], len(state.history)))), Reg.A)
        return None


@by_identity
def after_callee(state: Regions) -> Regions:
    """A callee may leave anything in the registers that a trap does not keep."""
    kept = (*KEPT_BY_EVERY_TRAP, Reg.STATE)
    return state.given({register: CLOBBERED[register] for register in REGISTERS if register not in kept})


def _clobbered(state: Regions, *registers: Reg) -> Regions:
    return evolve(state, registers={**state.registers, **{each: CLOBBERED[each] for each in (*registers, Reg.LINK)}})
