"""Symbolic execution of LIR sequences: every path through one, with its condition and its final state."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import z3

from refjit.codegen.lir import Label, Op
from refjit.verify.lir.semantics import TRUE, WORD, Destination, Exit, Formula, Outcome, State, Word, step, word


class Program:
    """`entries` names the labels that stand for installed code, so that a jump to such an address is followed."""

    def __init__(self, ops: Iterable[Op], entries: Mapping[int, Label] | None = None) -> None:
        self.ops = list(ops)
        self._positions = {op: index for index, op in enumerate(self.ops) if isinstance(op, Label)}
        if len(self._positions) != sum(isinstance(op, Label) for op in self.ops):
            raise ValueError("a label is bound twice")
        self._addresses = {label: word(address) for address, label in (entries or {}).items()}
        # By the id of an address. Of two labels at one address, the first.
        self._labels = {address.get_id(): label for label, address in reversed(self._addresses.items())}

    def address_of(self, label: Label) -> Word:
        """What `LoadAddress` yields: a constant about which nothing is known, unless the label is an entry."""
        if label not in self._addresses:
            self._addresses[label] = z3.FreshConst(WORD, f"&{label.name}")
            self._labels[self._addresses[label].get_id()] = label
        return self._addresses[label]

    def paths(
        self,
        state: State,
        *,
        start: Label | None = None,
        stop_at: Collection[Label] = (),
        max_visits: int = 1,
    ) -> list[Outcome]:
        """Follows each path until it leaves the sequence or comes to a label of `stop_at`.

        A path about to pass a label more than `max_visits` times ends in `Exit.CUT_OFF`.
        """
        finished = []
        first = 0 if start is None else self._positions[start] + 1
        pending = [(first, Outcome(TRUE, state), Counter([start] if start else []))]
        while pending:
            index, path, visits = pending.pop()
            if index == len(self.ops):
                finished.append(path)
                continue
            op = self.ops[index]
            if isinstance(op, Label):
                if op in stop_at or visits[op] >= max_visits:
                    finished.append(Outcome(path.condition, path.state, op if op in stop_at else Exit.CUT_OFF))
                    continue
                visits = visits + Counter([op])
            for outcome in step(op, path.state, self.address_of):
                condition = _extend(path.condition, outcome.condition)
                if condition is None:
                    continue
                destination = self._recognize(outcome.destination)
                if destination is Exit.NEXT:
                    pending.append((index + 1, Outcome(condition, outcome.state), visits))
                elif isinstance(destination, Label) and destination in self._positions:
                    pending.append((self._positions[destination], Outcome(condition, outcome.state), visits))
                else:
                    finished.append(Outcome(condition, outcome.state, destination))
        return finished

    def _recognize(self, destination: Destination) -> Destination:
        """The label whose address this simplifies to, or else the address."""
        if isinstance(destination, Exit | Label):
            return destination
        address = word(destination) if isinstance(destination, int) else z3.simplify(destination)
        return self._labels.get(address.get_id(), destination)


def _extend(condition: Formula, further: Formula) -> Formula | None:
    """Both conditions, or None if the new one simplifies to false."""
    if further is TRUE:
        return condition
    plain = z3.simplify(further)
    if z3.is_true(plain):
        return condition
    if z3.is_false(plain):
        return None
    return further if condition is TRUE else z3.And(condition, further)
