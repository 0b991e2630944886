"""Which temporaries may still be read. Locals are always live, since `binding` can see any of them."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from refjit.model.bytecode import Branch, Break, Function, Jump, Padding, Rethrow, Return, ReturnFromMethod

_JUMPS = Jump, Branch
_NEVER_FALL_THROUGH = Jump, Return, Break, ReturnFromMethod, Rethrow, Padding


class Liveness:
    """Sets of live slots, as bit masks."""

    def __init__(self, function: Function) -> None:
        size = len(function.code)
        locals_mask = (1 << function.local_count) - 1
        self.before = [locals_mask] * size
        self.during = [locals_mask] * size  # while the instruction's call is in progress, or its error unwinds
        targets = [(pc, each.target) for pc, each in enumerate(function.code) if isinstance(each, _JUMPS)]
        targets += [(handler.end - 1, handler.target) for handler in function.handlers]
        heads = [target for pc, target in targets if target <= pc]
        at_heads = None
        # One backward pass is exact, unless it changes what a back edge has read.
        while at_heads != (at_heads := [self.before[head] for head in heads]):
            for pc in reversed(range(size)):
                self._update(function, pc, locals_mask)

    def _update(self, function: Function, pc: int, locals_mask: int) -> None:
        instruction = function.code[pc]
        live = 0
        for successor in successors(function, pc):
            live |= self.before[successor]
        if instruction.dst is not None:
            live &= ~(1 << instruction.dst)
        for handler in function.handlers:
            if handler.start <= pc < handler.end:
                live |= self.before[handler.target] & ~(1 << handler.slot)
        self.during[pc] = live = live | locals_mask
        for slot in instruction.reads():
            live |= 1 << slot
        self.before[pc] = live


def successors(function: Function, pc: int) -> Iterator[int]:
    instruction = function.code[pc]
    if isinstance(instruction, _JUMPS):
        yield instruction.target
    if not isinstance(instruction, _NEVER_FALL_THROUGH):
        yield pc + instruction.size


_computed: WeakKeyDictionary[Function, Liveness] = WeakKeyDictionary()


def liveness(function: Function) -> Liveness:
    if function not in _computed:
        _computed[function] = Liveness(function)
    return _computed[function]
