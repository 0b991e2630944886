"""The facts about the world that a proof takes for granted. No guard or invalidation covers them.

The model and the runtime make them true, and `refjit check` asserts them on the live heap. A fact about what never
changes compares the world with how it was when last seen. This module needs no solver.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple, TypeVar, cast

from refjit.abi import words
from refjit.abi.layout import CACHE_ROW, CACHE_ROWS, CELL, WORD, CacheField, CellField, ClassId, FrameField, StateField
from refjit.codegen.lir import Mem
from refjit.model import bytecode as op
from refjit.model.interpreter.calls import method_context
from refjit.model.objects.bodies import Bytecode, Reader, Writer
from refjit.model.objects.frames import Context, RProc
from refjit.model.objects.lookup import find_callee
from refjit.model.objects.values import ABSENT, RModule, RObject, RRange, RVector, Visibility
from refjit.model.objects.world import World
from refjit.runtime.machine import Machine
from refjit.runtime.memory.names import address_of

# Instances of these have no singleton class, so a claim about their class survives any call.
FIXED_CLASSES = (ClassId.NIL, ClassId.TRUE, ClassId.FALSE, ClassId.SYMBOL, ClassId.FLOAT, ClassId.BIGNUM)

T = TypeVar("T")


def has_items(cls: RModule) -> bool:
    """Whether the vector of an instance holds its items, and not its ivars."""
    return issubclass(cls.instance_type or RObject, RVector)


class LiveWorld:
    """A machine, and what its facts were when they were last asserted."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.space, self.heap, self.names = machine.space, machine.heap, machine.heap.names
        self._seen: dict[Hashable, object] = {}
        self._now: dict[Hashable, object] = {}

    def objects(self) -> Iterator[tuple[int, RObject]]:
        return ((cell, held) for cell, held in self.heap.held.items() if isinstance(held, RObject))

    def was(self, key: Hashable, now: T) -> T:
        self._now[key] = now
        return cast(T, self._seen.get(key, now))

    def broken_fact(self) -> tuple["Fact", object] | None:
        """The first that is false, and what it is false of."""
        found = next(((fact, culprit) for fact in FACTS for culprit in fact.exceptions(self)), None)
        self._seen, self._now = self._now, {}
        return found


class Fact(NamedTuple):
    statement: str
    exceptions: Callable[[LiveWorld], Iterator[object]]


FACTS: list[Fact] = []


def fact(exceptions: Callable[[LiveWorld], Iterator[object]]) -> Fact:
    """The function yields each thing of which its docstring is false."""
    FACTS.append(Fact(" ".join((exceptions.__doc__ or "").split()), exceptions))
    return FACTS[-1]


@fact
def _headers(live: LiveWorld) -> Iterator[object]:
    """A cell is aligned. It has the class where lookup starts, and says whether its object is frozen."""
    for cell, held in live.objects():
        class_id, is_frozen = live.space.read(cell, 2)
        if (
            cell % CELL
            or class_id in FIXED_CLASSES
            or (live.names.classes.things[class_id], is_frozen) != (held.cls, held.frozen)
        ):
            yield held


@fact
def _vectors(live: LiveWorld) -> Iterator[object]:
    """A vector is within its capacity, and all ABSENT past its length. No item of an Array or a Range is ABSENT."""
    for cell, held in live.objects():
        length, capacity, data = live.space.read(cell + CellField.LENGTH, 3)
        items = live.space.read(data, capacity)
        if length > capacity or any(items[length:]) or (isinstance(held, RVector) and words.ABSENT in items[:length]):
            yield held


@fact
def _kinds(live: LiveWorld) -> Iterator[object]:
    """An object's class says whether its vector holds items or ivars. A Range's are its ends and a boolean."""
    for _, held in live.objects():
        if isinstance(held, RVector) != has_items(held.cls) or (
            isinstance(held, RRange) and [type(each) for each in held.items[2:]] != [bool]
        ):
            yield held


@fact
def _ivar_tables(live: LiveWorld) -> Iterator[object]:
    """The capacity of a vector of ivars never shrinks."""
    for cell, held in live.objects():
        capacity = live.space[cell + CellField.CAPACITY]
        if not isinstance(held, RVector) and capacity < live.was(held, capacity):
            yield held


@fact
def _ivar_indices(live: LiveWorld) -> Iterator[object]:
    """A class's ivar indices only grow, and a singleton class shares those of its object's class."""
    for cls in live.names.classes.things:
        indices = list(cls.ivar_indices.items())
        before = live.was(("indices", cls), indices)
        is_of_object = cls.attached is not None and not isinstance(cls.attached, RModule)
        if indices[: len(before)] != before or (is_of_object and cls.ivar_indices is not cls.real.ivar_indices):
            yield cls


@fact
def _classes(live: LiveWorld) -> Iterator[object]:
    """A module never changes class. An initialized class keeps its superclasses and its kind of instance."""
    root = live.machine.world.classes["BasicObject"]
    for module in (*live.names.classes.things, *live.names.objects.things):
        if isinstance(module, RModule):
            family = [each for each in (module.real, module.attached) if isinstance(each, RModule) and each.is_class]
            is_settled = all(root in each.ancestors for each in family)
            fixed = module.instance_type, [each for each in module.ancestors if each.is_class]
            if live.was(("class", module), module.cls) is not module.cls or (
                is_settled and live.was(("line", module), fixed) != fixed
            ):
                yield module


@fact
def _procs(live: LiveWorld) -> Iterator[object]:
    """A Proc's cell has its block's context, and its outer frame, which is on the heap and holds its own locals."""
    for cell, held in live.objects():
        if isinstance(held, RProc):
            context, outer = live.space.read(cell + CellField.PROC_CONTEXT, 2)
            is_captured = outer >= live.space.heap and live.space[outer + FrameField.LOCALS] == outer
            if not is_captured or (live.names.context(context), outer) != (
                held.block.context,
                address_of(held.block.outer),
            ):
                yield held


@fact
def _globals(live: LiveWorld) -> Iterator[object]:
    """A global that has been assigned stays so, and their table is never frozen."""
    world = live.machine.world
    for name, index in world.globals.cls.ivar_indices.items():
        is_assigned = index < len(world.globals.ivars) and world.globals.ivars[index] is not ABSENT
        if name.startswith("$") and (world.globals.frozen or live.was(name, is_assigned) > is_assigned):
            yield name


@fact
def _site_caches(live: LiveWorld) -> Iterator[object]:
    """A current row of a site cache has the method or the ivar that the interpreter would find for its class."""
    machine = live.machine
    for (instruction, context), cache in machine.tiering.site_caches.caches.items():
        for row in current_rows(machine, cache):
            if not is_interpreters_row(machine, instruction, context, row):
                yield live.names.classes.things[row.class_id]


class FilledRow(NamedTuple):
    """The words of a row, in the order of `CacheField`."""

    class_id: int
    version: int
    context: int
    target: int


def current_rows(machine: Machine, cache: Mem) -> list[FilledRow]:
    """Those that a lookup can hit."""
    space = machine.space
    version = space[space.base + StateField.CLASS_VERSION]
    fields = iter(space.read(space.base + cache.offset, CACHE_ROWS * CACHE_ROW // WORD))
    return [FilledRow(*row) for row in zip(*[fields] * len(CacheField), strict=True) if row[0] and row[1] == version]


def held_in(machine: Machine, row: FilledRow) -> Context | int | None:
    """An ivar's index, or a method. None unless the context and the entry word are of one method."""
    if not row.context:
        return row.target
    for method, word in machine.tiering.entries.entry_words.items():
        if machine.space.base + word.offset == row.target:
            return method if machine.heap.names.context_word(method) == row.context else None
    return None


def is_interpreters_row(machine: Machine, instruction: op.Instruction, context: Context, row: FilledRow) -> bool:
    held, cls = held_in(machine, row), machine.heap.names.classes.things[row.class_id]
    if held is None or (isinstance(held, int) and row.class_id in FIXED_CLASSES):  # these have no vector
        return False
    return held == interpreters_target(machine.world, cls, instruction, context)


def interpreters_target(
    world: World, cls: RModule, instruction: op.Instruction, context: Context
) -> Context | int | None:
    """The method that the interpreter calls with the operands as they are, or the ivar in the cell that it accesses."""
    name = instruction.name if isinstance(instruction, op.GetIvar | op.SetIvar) else None
    if isinstance(instruction, op.Send) and not (instruction.splats or instruction.keywords):
        method, count = find_callee(cls, instruction, context), len(instruction.arguments)
        if method is None or (instruction.lookup is op.Lookup.PUBLIC and method.visibility is not Visibility.PUBLIC):
            return None
        if isinstance(method.body, Bytecode) and method.body.function.parameters.plain_count == count:
            return method_context(world, method, method.body)
        name = (
            method.body.ivar
            if isinstance(method.body, Reader | Writer) and count == isinstance(method.body, Writer)
            else None
        )
    return None if name is None or has_items(cls) else cls.ivar_indices.get(name)
