"""The items and ivars of an object on the heap, as the interpreter reads and writes them."""

from refjit.abi import words as abi
from refjit.abi.layout import WORD
from refjit.codegen.lir import IntOp
from refjit.model.errors import GuestError
from refjit.model.objects.values import RVector
from refjit.verify.instructions import memory
from refjit.verify.instructions.memory import Write, has_vector
from refjit.verify.instructions.paths import Violation
from refjit.verify.instructions.store import Symbolic, SymbolicWorld
from refjit.verify.instructions.terms import (
    Term,
    add,
    apply,
    both,
    choice,
    either,
    equal,
    literal,
    negation,
    plus,
)
from refjit.verify.instructions.words import below, is_cell, is_value, less
from refjit.verify.lir.semantics import INTEGER


def length(cell: Term) -> Term:
    return apply(memory.LENGTH, cell)


def _offset(index: Term) -> Term:
    return apply(INTEGER[IntOp.SHIFT_LEFT], index, literal(WORD.bit_length() - 1))


def _modify(world: SymbolicWorld, cell: Term) -> None:
    if not world.path.decide(equal(apply(memory.FROZEN, cell), 0)):
        raise GuestError("FrozenError", "")


def _store(world: SymbolicWorld, cell: Term, index: Term, value: Symbolic, lengthens: bool) -> None:
    world.writes.append(Write(memory.ITEM, cell, _offset(index), value))
    if lengthens:
        world.writes.append(Write(memory.LENGTH, cell, literal(0), plus(index, 1)))


def _position(world: SymbolicWorld, array: Term, index: Term) -> Term:
    return add(index, length(array)) if world.path.decide(less(index, literal(0))) else index


def item(world: SymbolicWorld, array: Symbolic, index: Term | int) -> Symbolic:
    """Nil outside the Array. Only an index that is a term may count from the end."""
    if isinstance(array, RVector):
        assert isinstance(index, int)
        return array.items[index] if index < len(array.items) else None
    position = literal(index) if isinstance(index, int) else _position(world, array, index)
    found, inside = apply(memory.ITEM, array, _offset(position)), below(position, length(array))
    world.path.assume(either(negation(inside), is_value(found)))
    return choice(inside, found, literal(abi.NIL))


def set_item(world: SymbolicWorld, array: Term, index: Term, value: Symbolic) -> None:
    _modify(world, array)
    position = _position(world, array, index)
    if world.path.decide(less(position, literal(0))):
        raise GuestError("IndexError", "")
    if world.path.decide(less(length(array), position)):
        raise Violation("it goes on, where the interpreter fills a gap in {} with nil", array)
    _store(world, array, position, value, world.path.decide(equal(position, length(array))))


def append(world: SymbolicWorld, array: Term, value: Symbolic) -> None:
    _modify(world, array)
    _store(world, array, length(array), value, True)


def access_ivar(world: SymbolicWorld, holder: Term, index: Term, *assigned: Symbolic) -> Symbolic:
    """Reads it, or given a value writes it."""
    world.path.demand(both(is_cell(holder), has_vector(holder)), "it touches an ivar of {}, which has none", holder)
    found = apply(memory.ITEM, holder, _offset(index))
    if not assigned:
        return choice(equal(found, abi.ABSENT), literal(abi.NIL), found)
    _modify(world, holder)
    lengthens = not world.path.decide(below(index, length(holder)))
    if not lengthens and world.path.decide(equal(found, abi.ABSENT)):
        raise Violation("it adds an ivar to {} below its last, an order that only the interpreter records", holder)
    _store(world, holder, index, assigned[0], lengthens)
    return assigned[0]
