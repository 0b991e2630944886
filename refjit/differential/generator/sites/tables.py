"""The core methods that refjit answers, the sorts that receive each, and the arguments that each accepts."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from attrs import frozen

from refjit.compiler.calls.sends import INTRINSICS
from refjit.differential.generator.sites.values import SORTS, Sort
from refjit.model.boot import new_world
from refjit.model.library import library
from refjit.model.objects.bodies import Lacking, Primitive
from refjit.model.objects.core_names import core_methods
from refjit.model.objects.values import Visibility

SIGNATURES = Path(__file__).with_name("signatures.txt")
ANY, SAME, BLOCK_MARK = "any", "same", "&"  # in that file: every sort, the receiver's sort, and a block

# These wait, end the process, read files, or tell where the program lies.
_HOST_FUNCTIONS = frozenset(
    [
        "sleep",
        "exit",
        "abort",
        "at_exit",
        "warn",
        "require",
        "require_relative",
        "load",
        "caller",
        "caller_locations",
        "__dir__",
    ]
)
# Core classes are shared between sites, so they receive only these of the methods of Class and Module.
_ON_CORE_CLASSES = ("Class#new", "Class#allocate", "Module#===")
_CORE_CLASSES = ("Array", "Hash", "String", "Range", "Integer", "Float", "Math", "Proc", "Set", "Enumerator", "Struct")
_NUMBERS = ("Integer", "Float")


@frozen
class Signature:
    parameters: tuple[tuple[str, ...], ...]  # the sorts that each accepts
    takes_block: bool = False
    result: str = ANY


@frozen
class CoreMethod:
    label: str  # such as `Integer#+`
    name: str
    arity: int
    receiver: Sort | None  # None for a function such as `format`
    primitive: str | None  # the label that the compiler knows it by

    @property
    def signatures(self) -> list[Signature]:
        """A method that is newer than the file gets arguments of any sort."""
        least = self.arity if self.arity >= 0 else -self.arity - 1
        counts = range(least, least + 1 + (self.arity < 0))
        return _signatures().get(self.label) or [Signature(((ANY,),) * count) for count in counts]


@cache
def _signatures() -> dict[str, list[Signature]]:
    signatures = defaultdict(list)
    for line in SIGNATURES.read_text(encoding="utf-8").splitlines()[1:]:
        label, result, *fields = line.split("\t")
        parameters = tuple(tuple(field.split("|")) for field in fields if field != BLOCK_MARK)
        signatures[label].append(Signature(parameters, BLOCK_MARK in fields, result))
    return signatures


def _answered(owner: str, receiver: Sort | None, visibility: Visibility = Visibility.PUBLIC) -> Iterator[CoreMethod]:
    definitions = library()[owner].methods
    for method in core_methods(owner):
        body = definitions[method.name].body
        if method.visibility is visibility and not isinstance(body, Lacking):
            primitive = body.label if isinstance(body, Primitive) else None
            yield CoreMethod(owner + method.name, method.name, method.arity, receiver, primitive)


@cache
def core_calls() -> list[CoreMethod]:
    """Each method once for every sort that receives it."""
    classes = new_world(print).classes
    calls = [method for method in _answered("Kernel#", None, Visibility.PRIVATE) if method.name not in _HOST_FUNCTIONS]
    for sort in SORTS.values():
        hidden: set[str] = set()
        for ancestor in classes[sort.owner].ancestors if sort.owner else ():
            calls += (method for method in _answered(f"{ancestor.name}#", sort) if method.name not in hidden)
            hidden.update(ancestor.methods)
    for name in _CORE_CLASSES:
        relatives = (f"Class.new({name})", f"{name}.new.singleton_class") if name in ("Array", "Hash", "String") else ()
        sort = Sort(f"{name}.", (name,), relatives, owner=f"{name}.singleton_class")
        calls += _answered(f"{name}.", sort)
        for method in (*_answered("Class#", sort), *_answered("Module#", sort)) if classes[name].is_class else ():
            if method.label in _ON_CORE_CLASSES and method.name not in library()[f"{name}."].methods:
                calls.append(CoreMethod(f"{name}.{method.name}", method.name, method.arity, sort, method.primitive))
    return calls


@cache
def by_label() -> list[list[CoreMethod]]:
    groups = defaultdict(list)
    for method in core_calls():
        groups[method.label].append(method)
    return list(groups.values())


@cache
def by_intrinsic() -> list[list[tuple[CoreMethod, Signature]]]:
    """For each function of the compiler, the calls that it may compile. Hidden intrinsics are reached by syntax."""
    groups = defaultdict(list)
    for method in core_calls():
        for signature in method.signatures if method.primitive else ():
            intrinsic = INTRINSICS.get((str(method.primitive), len(signature.parameters)))
            if intrinsic and not signature.takes_block:
                groups[intrinsic].append((method, signature))
    return list(groups.values())


@cache
def numeric_functions(result: str) -> list[list[tuple[str, str]]]:
    """By intrinsic, the calls from one number to the sort `result`: a template, and the sort that goes in it."""

    def calls(method: CoreMethod, signature: Signature) -> Iterator[tuple[str, str]]:
        receiver = method.receiver.name if method.receiver else ""
        if (receiver if signature.result == SAME else signature.result) != result:
            return
        if receiver in _NUMBERS and not signature.parameters:
            yield f"{{}}.{method.name}", receiver
        elif receiver.endswith(".") and len(signature.parameters) == 1:
            yield from ((f"{method.label}({{}})", sort) for sort in signature.parameters[0] if sort in _NUMBERS)

    groups = ([call for each in group for call in calls(*each)] for group in by_intrinsic())
    return [group for group in groups if group]
