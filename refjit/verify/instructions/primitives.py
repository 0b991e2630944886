"""The primitives that compiled code may perform, on symbolic values. Those of numbers are in `numbers.py`.

The real primitive runs wherever it can: on known numbers, on an object that is virtual, and when it asks only for a
class. Otherwise its meaning is stated here, and `tests/verify/test_primitives.py` compares that with the real one.
"""

from collections.abc import Callable
from functools import partial

from refjit.codegen.bits import signed
from refjit.model.objects.bodies import Primitive
from refjit.model.objects.frames import RProc
from refjit.model.objects.lookup import is_original
from refjit.model.objects.values import RArray, RModule, RObject, RRange, Symbol, truthy
from refjit.verify.instructions import numbers, vectors, words
from refjit.verify.instructions.lookups import Lookups
from refjit.verify.instructions.paths import Unstated, Violation
from refjit.verify.instructions.store import HeaderBlock, Symbolic, SymbolicWorld
from refjit.verify.instructions.terms import Term, equal, literal


class Call:
    """Of a primitive. A meaning is a function of this, the receiver and the arguments."""

    def __init__(self, world: SymbolicWorld, lookups: Lookups, primitive: Primitive) -> None:
        self.world = world
        self.path = world.path
        self.lookups = lookups
        self.primitive = primitive

    def really(self, *operands: Symbolic) -> Symbolic:
        return self.primitive.function(self.world, *operands)

    def finds_original(self, receiver: Symbolic, name: str) -> bool:
        """A lookup that the primitive makes, which the unit must have among its assumptions."""
        self.lookups.named(cls := self.world.class_of(receiver), name)
        return is_original(cls, name)


Meaning = Callable[..., Symbolic]

MEANINGS: dict[tuple[str, int], Meaning] = {}  # by a primitive's label and its number of arguments


def means(*labels: str, arguments: int = 0) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        MEANINGS.update({(label, arguments): meaning for label in labels})
        return meaning

    return register


def perform(
    world: SymbolicWorld, lookups: Lookups, primitive: Primitive, receiver: Symbolic, arguments: list[Symbolic]
) -> Symbolic:
    if (meaning := MEANINGS.get((primitive.label, len(arguments)))) is None:
        raise Unstated(f"it performs {primitive.label} with {len(arguments)} arguments, whose meaning is not stated")
    return meaning(Call(world, lookups, primitive), receiver, *arguments)


def _on_numbers(meaning: numbers.Meaning, call: Call, *operands: Symbolic) -> Symbolic:
    if all(type(each) in (int, float) for each in operands):
        return call.really(*operands)
    return meaning(call.world, *operands)


MEANINGS |= {key: partial(_on_numbers, meaning) for key, meaning in numbers.MEANINGS.items()}
means("Kernel#nil?", "NilClass#nil?", "Kernel#itself", "Integer#to_i")(Call.really)


@means("Math.sqrt", arguments=1)
def _square_root(call: Call, self: Symbolic, number: Symbolic) -> Symbolic:
    if numbers.is_integer(call.world, number) and not call.finds_original(number, "to_f"):
        raise Violation("it goes on, where the interpreter refuses a redefined to_f")
    return _on_numbers(numbers.MEANINGS["Math.sqrt", 1], call, self, number)


# Objects and classes


@means("BasicObject#!")
def _not(call: Call, self: Symbolic) -> Symbolic:
    return call.really(call.world.among(self, (None, False)))


@means("Kernel#class")
def _class(call: Call, self: Symbolic) -> Symbolic:
    return call.world.existing(call.really(self))


def _settled(call: Call, *classes: RObject | None) -> None:
    """`Class#initialize` gives a class its superclass, and no guard notices."""
    root = call.world.classes["BasicObject"]
    if any(isinstance(cls, RModule) and cls.is_class and root not in cls.ancestors for cls in classes):
        raise Violation("it relies on the ancestors of a class that is not yet initialized")


def _ancestor(call: Call, value: Symbolic, module: Symbolic) -> RModule:
    known, cls = call.world.module(module), call.world.class_of(value)
    if not known.is_class:
        raise Violation(f"it relies on what includes {known}, which may change")
    _settled(call, cls.real, cls.attached)
    return known


@means("Kernel#is_a?", arguments=1)
def _is_a(call: Call, self: Symbolic, module: Symbolic) -> Symbolic:
    return call.really(self, _ancestor(call, self, module))


@means("Module#===", arguments=1)
def _has_instance(call: Call, self: Symbolic, value: Symbolic) -> Symbolic:
    return call.really(_ancestor(call, value, self), value)


@means("Class#allocate", "Class#__allocate")
def _allocate(call: Call, self: Symbolic) -> Symbolic:
    cls = call.world.module(self)
    _settled(call, cls)
    if cls.instance_type not in (RObject, RArray, None):
        raise Violation(f"it allocates an instance of {cls}, which is more than a cell")
    return call.really(cls)


@means("BasicObject#==", "BasicObject#equal?", "Symbol#==", arguments=1)
def _is_identical(call: Call, self: Symbolic, other: Symbolic) -> bool:
    if isinstance(self, RObject) or isinstance(other, RObject):
        return self is other
    world, word = call.world, call.world.word(self)
    cls = world.class_of(self)
    if cls.name in _MORE_THAN_A_WORD and not call.path.decide(words.is_fixnum(word)):
        raise Violation("it compares the word of {}, whose identity is more than its word", word)
    return call.path.decide(equal(word, world.word(other)))


_MORE_THAN_A_WORD = ("Integer", "Float")


@means("BasicObject#!=", arguments=1)
def _is_unequal(call: Call, self: Symbolic, other: Symbolic) -> bool:
    method = call.lookups.named(call.world.class_of(self), "==")
    if method is None or not isinstance(method.body, Primitive) or not method.body.label.endswith("#=="):
        raise Violation("it answers != without calling the program's ==")
    return not perform(call.world, call.lookups, method.body, self, [other])


@means("BasicObject#__original?", arguments=1)
def _is_original(call: Call, self: Symbolic, name: Symbolic) -> Symbolic:
    if not isinstance(name, Symbol):
        raise Violation("it takes {} for one particular name", call.world.shown_word(name))
    call.lookups.named(call.world.class_of(self), name.name)
    return call.really(self, name)


@means("Kernel#block_given?")
def _is_block_given(call: Call, self: Symbolic) -> Symbolic:
    block: object = call.world.frame.home().block
    return not call.path.decide(equal(block.word, 0)) if isinstance(block, HeaderBlock) else call.really(self)


def _unconverted(kinds: tuple[type[RObject], ...], call: Call, self: Symbolic) -> Symbolic:
    cls = call.world.class_of(self)
    is_proc = call.world.classes["Proc"] in cls.ancestors or cls is call.world.classes["NilClass"]
    if not (is_proc if RProc in kinds else cls.instance_type in kinds):
        raise Violation("it does not convert {}", call.world.shown_word(self))
    return self


means("BasicObject#__to_proc")(partial(_unconverted, (RProc,)))
means("BasicObject#__to_a", "BasicObject#__to_ary")(partial(_unconverted, (RArray,)))


# Arrays and Ranges


def _known_index(call: Call, array: RArray, index: Symbolic) -> int:
    """Forks on each index that reaches an item or the end. One other on each side stands for all the rest."""
    number, size = numbers.integer(call.world, index), len(array.items)
    if call.path.decide(words.less(number, literal(-size))):
        return -size - 1
    if call.path.decide(words.less(literal(size), number)):
        if call.primitive.label == "Array#[]=":
            raise Violation("it goes on, where the interpreter fills a gap with nil")
        return size + 1
    return signed(call.path.choose(number))


@means("Array#[]", arguments=1)
def _get(call: Call, self: Symbolic, index: Symbolic) -> Symbolic:
    if isinstance(self, RArray):
        return call.really(self, _known_index(call, self, index))
    return vectors.item(call.world, self, numbers.integer(call.world, index))


@means("Array#[]=", arguments=2)
def _set(call: Call, self: Symbolic, index: Symbolic, value: Symbolic) -> Symbolic:
    if isinstance(self, RArray):
        return call.really(self, _known_index(call, self, index), value)
    vectors.set_item(call.world, self, numbers.integer(call.world, index), value)
    return value


@means("Array#<<", "Array#push", arguments=1)
def _push(call: Call, self: Symbolic, value: Symbolic) -> Symbolic:
    if isinstance(self, RArray):
        return call.really(self, value)
    vectors.append(call.world, self, value)
    return self


def _reading(meaning: Callable[[SymbolicWorld, Term], Symbolic], call: Call, self: Symbolic) -> Symbolic:
    return call.really(self) if isinstance(self, RArray) else meaning(call.world, self)


means("Array#first")(partial(_reading, lambda world, array: vectors.item(world, array, 0)))
means("Array#last")(partial(_reading, lambda world, array: vectors.item(world, array, literal(-1))))
means("Array#size")(partial(_reading, lambda world, array: words.tag(vectors.length(array))))
means("Array#empty?")(partial(_reading, lambda world, array: world.path.decide(equal(vectors.length(array), 0))))


@means("BasicObject#__to_new_a")
def _copy(call: Call, self: Symbolic) -> Symbolic:
    if not isinstance(self, RArray):
        raise Violation("it copies {}, and has not tested its length", call.world.shown_word(self))
    return call.really(self)


@means("Array#__native_extreme", arguments=1)
def _extreme(call: Call, self: Symbolic, sign: Symbolic) -> Symbolic:
    """The first of those that are greatest, or least."""
    if not (isinstance(self, RArray) and self.items and type(sign) is int):
        raise Violation("it takes the extreme of an Array whose length it has not tested")
    world, items = call.world, self.items[:]
    for item in items:
        if not numbers.is_integer(world, item) and call.path.decide(words.is_nan(numbers.real(world, item))):
            raise Violation("it goes on, where the interpreter refuses a NaN")
        if not call.finds_original(item, "<=>"):
            return None
    best = items[0]
    for item in items[1:]:
        best = best if numbers.compare(">=" if sign > 0 else "<=", world, best, item) else item
    return best


@means("BasicObject#__range", arguments=3)
def _range(call: Call, self: Symbolic, begin: Symbolic, end: Symbolic, exclusive: Symbolic) -> RRange:
    world = call.world
    for each in (begin, end):
        if isinstance(each, RObject) or not call.path.decide(words.is_fixnum(world.word(each))):
            raise Violation("it makes a Range without comparing {} with its other end", world.shown_word(each))
    made = RRange(world.classes["Range"], [begin, end, truthy(world.among(exclusive, (None, False)))])
    made.frozen = True
    return made


for _index, _label in enumerate(("Range#begin", "Range#end", "Range#exclude_end?")):
    means(_label)(partial(lambda index, call, self: vectors.item(call.world, self, index), _index))
