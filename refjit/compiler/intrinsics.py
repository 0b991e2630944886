"""The registry of primitives that compiled code performs itself, and those of them that work on any object."""

from collections.abc import Callable

from attrs import evolve, frozen

from refjit.abi.layout import ClassId, FrameField
from refjit.codegen.lir import Branch, Condition, Imm, Label, Load
from refjit.codegen.stubs import A, B
from refjit.compiler.assumptions import assume_method, assume_operator
from refjit.compiler.builder import Builder
from refjit.compiler.callout import own_block
from refjit.compiler.dispatch import dispatch
from refjit.compiler.operands import give, give_copy, word, word_operand
from refjit.compiler.scopes import IN_HEADER
from refjit.compiler.storage import Place
from refjit.compiler.variables import constant_module, home_field
from refjit.compiler.virtuals import new_virtual
from refjit.lattice.claims import FALSE, TRUE, Constant, Unboxed, Virtual
from refjit.lattice.types import FIXNUM, FLOAT, NIL_TYPE, Instance, Type
from refjit.model.bytecode import SELF, Lookup, Send
from refjit.model.core.protocols import is_original
from refjit.model.lookup import resolve
from refjit.model.modules import Primitive, RModule
from refjit.model.values import RArray, RObject, Symbol


@frozen
class Site:
    """A call of a primitive, on a receiver whose exact type is known."""

    send: Send
    primitive: Primitive
    receiver: Place
    type: Type
    arguments: list[Place]
    negated: bool = False  # this is the `==` behind a `!=`


# Each ends the current path, or gives False to ask for the generic one.
Intrinsic = Callable[[Builder, Site], bool]
INTRINSICS: dict[tuple[str, int], Intrinsic] = {}


def intrinsic(*labels: str, arguments: int = 0) -> Callable[[Intrinsic], Intrinsic]:
    def register(function: Intrinsic) -> Intrinsic:
        INTRINSICS.update({(label, arguments): function for label in labels})
        return function

    return register


def on_argument(b: Builder, site: Site, arm: Callable[[Type], bool]) -> bool:
    return dispatch(b, site.arguments[0], b.host.profile.observed(site.send, site.type), arm)


def answer(b: Builder, site: Site, truth: bool) -> bool:
    give(b, TRUE if truth != site.negated else FALSE)
    return True


def answer_by(b: Builder, site: Site, test: Callable[[Label], None]) -> bool:
    """`test` falls through for true. Each outcome goes on as a constant, so a branch on it costs nothing more."""
    otherwise = b.edge()
    test(otherwise.label)
    with b.aside(otherwise):
        answer(b, site, False)
    return answer(b, site, True)


@intrinsic("BasicObject#!")
def _not(b: Builder, site: Site) -> bool:
    return answer(b, site, site.type in (NIL_TYPE, Instance(ClassId.FALSE)))


@intrinsic("Kernel#nil?", "NilClass#nil?")
def _is_nil(b: Builder, site: Site) -> bool:
    return answer(b, site, site.primitive.label == "NilClass#nil?")


@intrinsic("Kernel#itself")
def _itself(b: Builder, site: Site) -> bool:
    give_copy(b, site.receiver)
    return True


@intrinsic("Kernel#class")
def _class(b: Builder, site: Site) -> bool:
    give(b, b.names.constant(b.names.class_of(site.type).real))
    return True


def _is_instance(b: Builder, site: Site, type: Type, module: RModule | None) -> bool:
    """Only for a class: what includes a module can change."""
    return module is not None and module.is_class and answer(b, site, module in b.names.class_of(type).ancestors)


@intrinsic("Kernel#is_a?", arguments=1)
def _is_a(b: Builder, site: Site) -> bool:
    return _is_instance(b, site, site.type, constant_module(b, site.arguments[0]))


@intrinsic("Module#===", arguments=1)
def _has_instance(b: Builder, site: Site) -> bool:
    return on_argument(b, site, lambda type: _is_instance(b, site, type, constant_module(b, site.receiver)))


@intrinsic("BasicObject#==", "BasicObject#equal?", "Symbol#==", arguments=1)
def _is_identical(b: Builder, site: Site) -> bool:
    """Not for values whose identity is more than their word."""
    immediate = site.type is FIXNUM or (isinstance(site.type, Instance) and site.type.class_id <= ClassId.SYMBOL)
    if site.type is FLOAT or not (immediate or b.names.class_of(site.type).instance_type in (RObject, RArray, RModule)):
        return False
    left, right = b.claim(site.receiver), b.claim(site.arguments[0])
    if isinstance(left, Virtual) or isinstance(right, Virtual | Unboxed):
        return answer(b, site, left == right)
    words = word(b, site.receiver, A), word_operand(b, site.arguments[0], B)
    return answer_by(b, site, lambda otherwise: b.code.emit(Branch(Condition.NOT_EQUAL, *words, otherwise)))


@intrinsic("BasicObject#!=", arguments=1)
def _is_unequal(b: Builder, site: Site) -> bool:
    equal = original_method(b, site.type, "==")
    if equal is None or not equal.label.endswith("#==") or (equal.label, 1) not in INTRINSICS:
        return False
    return INTRINSICS[equal.label, 1](b, evolve(site, primitive=equal, negated=True))


def original_method(b: Builder, type: Type, name: str) -> Primitive | None:
    """For a primitive that itself looks a method up: what it will find, if that is a primitive too."""
    cls, send = b.names.class_of(type), Send(SELF, name, Lookup.SELF, position=b.instruction.position)
    method = resolve(cls, send, b.scope.context)
    if method is None or not isinstance(method.body, Primitive) or b.scope.context.nesting.refiners:
        return None
    assume_operator(b, cls, send, method)
    return method.body


@intrinsic("BasicObject#__original?", arguments=1)
def _is_original(b: Builder, site: Site) -> bool:
    if (name := constant_name(b, site.arguments[0])) is None:
        return False
    cls, send = b.names.class_of(site.type), Send(SELF, name, Lookup.SELF, position=site.send.position)
    assume_method(b, cls, send, resolve(cls, send, b.scope.context))
    return answer(b, site, is_original(cls, name))


def constant_name(b: Builder, place: Place) -> str | None:
    claim = b.claim(place)
    name = b.names.value(claim) if isinstance(claim, Constant) else None
    return name.name if isinstance(name, Symbol) else None


@intrinsic("Kernel#block_given?")
def _is_block_given(b: Builder, site: Site) -> bool:
    if (block := own_block(b)) is not IN_HEADER:
        return answer(b, site, block is not None)
    b.code.emit(Load(B, home_field(b, FrameField.BLOCK)))
    return answer_by(b, site, lambda otherwise: b.code.emit(Branch(Condition.EQUAL, B, Imm(0), otherwise)))


@intrinsic("BasicObject#__to_proc")
def _as_block(b: Builder, site: Site) -> bool:
    is_block = site.type == NIL_TYPE or b.names.class_of(site.type) is b.host.world.classes["Proc"]
    return is_block and _itself(b, site)


@intrinsic("BasicObject#__to_a", "BasicObject#__to_ary")
def _as_array(b: Builder, site: Site) -> bool:
    return b.names.class_of(site.type).instance_type is RArray and _itself(b, site)


@intrinsic("Class#__allocate", "Class#allocate")
def _allocate(b: Builder, site: Site) -> bool:
    cls = b.names.class_of(site.type).attached
    if not isinstance(cls, RModule) or cls.attached or cls.superclass is None:
        return False
    if cls.instance_type is not RObject and cls is not b.host.world.classes["Array"]:
        return False
    give(b, new_virtual(b, b.names.class_id(cls)))
    return True
