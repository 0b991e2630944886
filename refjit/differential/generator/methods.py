"""Defining methods. Each is written when a call first needs it, with the statements that the call had left."""

from attrs import evolve

from refjit.differential.generator.assignments import declarations
from refjit.differential.generator.control import block_body
from refjit.differential.generator.draft import Class, Method, Variable
from refjit.differential.generator.grammar import NUMBER, SIMPLE, Feature
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.objects import allocate
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.signatures import Parameter, Signature, draw_signature
from refjit.differential.generator.text import clause, closed, commas, lines, operand

OPERATORS = ("+", "[]", "<<", "*", "-", "<", "%")


def define_method(caller: Scope, result: Kind, *, takes_block: bool = False, recursive: bool = False) -> Method:
    program = caller.program
    method = _declare(caller, result, takes_block=takes_block, recursive=recursive)
    work_before = program.work
    scope = evolve(inside(caller, method), may_call=True, jumps=("return",), handled=caller.handled, size=caller.size)
    header = f"def {method.name}({method.signature})"
    if caller.size == 0:
        text = f"{header} = {_yielding(scope, method) or scope.number(result)}"
    elif method.owner and not takes_block and caller.has(Feature.INDIRECT_CALLS, 25):
        text = _with_body(f"define_method(:{method.name}) do |{method.signature}|", scope, method)
    else:
        text = _with_body(header, scope, method)
    add_member(caller, method, text)
    method.work = (program.work - work_before) // caller.repeats
    method.yields = -(-method.yields // caller.repeats)
    if not caller.handled:  # elsewhere, nothing would stop what it raises or throws
        program.finished.append(method)
    return method


def _declare(caller: Scope, result: Kind, *, takes_block: bool, recursive: bool) -> Method:
    program = caller.program
    if not (takes_block or recursive) and caller.has(Feature.OPERATORS, 40):
        kind = caller.any_kind()
        signature = Signature(takes_round=False, required=(Parameter(caller.new_name(kind), kind),))
        method = Method(caller.choose.pick(OPERATORS), _new_class(caller), signature, result)
    else:
        signature = draw_signature(caller, takes_block=takes_block, recursive=recursive)
        method = Method(program.name("m"), _owner(caller), signature, result)
    program.methods.append(method)
    return method


def _owner(caller: Scope) -> Class | None:
    needs_class = {Feature.CLASSES, Feature.POLYMORPHISM, Feature.IVARS, Feature.VISIBILITY}
    if needs_class.isdisjoint(caller.program.features) or caller.choose.chance(25):
        return None
    return caller.owner if caller.owner and caller.choose.chance(60) else _new_class(caller)


def _new_class(scope: Scope) -> Class:
    owner = Class(scope.program.name("Host"))
    if scope.has(Feature.IVARS):
        owner.ivars += [Variable("@weight", Kind.FLOAT), Variable("@count", Kind.INTEGER)]
        names, values = zip(*((ivar.text, scope.literal(ivar.kind)) for ivar in owner.ivars), strict=True)
        owner.members.append(closed("def initialize", f"{commas(names)} = {commas(values)}"))
    scope.program.definitions.append(owner)
    return owner


def add_member(scope: Scope, method: Method, text: str) -> None:
    if method.owner:
        method.owner.members.append(text)
    else:
        scope.program.definitions.append(text)


def inside(caller: Scope, method: Method) -> Scope:
    """The scope at the start of a body for `method`."""
    scope = Scope(
        caller.program,
        variables=list(method.owner.ivars) if method.owner else [],
        round="n" if method.signature.takes_round else "$n",
        owner=method.owner,
        yielder=method if method.signature.takes_block else None,
        may_call=False,
        repeats=caller.repeats,
        height=2 if caller.size else min(caller.height, 1),
    )
    method.signature.declare_in(scope)
    return scope


def _with_body(header: str, scope: Scope, method: Method) -> str:
    recursive = method.signature.recursive
    opening = [declarations(scope, scope.choose.pick((1, 2, 2, 1, 3)))]
    if scope.has(Feature.OBJECTS, 60):
        opening.append(allocate(scope))
    if recursive:
        scope = evolve(scope, repeats=scope.repeats * 3, counter="depth")

    def ending(scope: Scope) -> str:
        yielding = _yielding(scope, method)
        shown = scope.show() + (f" if {scope.rarely()}" if scope.choose.chance(50) else "")
        return lines(_recursion(scope, method) if recursive else "", yielding and scope.store(yielding), shown)

    return block_body(clause(header, *opening), scope, method.result, ending)


def _recursion(scope: Scope, method: Method) -> str:
    arguments = method.signature.arguments(evolve(scope, may_call=False), scope.program.successor("depth"))
    return f"{scope.target().text} += {method.name}({commas(arguments)}) if depth < 2"


def _yielding(scope: Scope, method: Method) -> str:
    """A yield, if the method takes a block and has not yet run it."""
    return yielded(scope) if scope.yielder and not method.yields else ""


def _may_yield(scope: Scope) -> bool:
    return scope.yielder is not None and scope.yielder.yields < 4 and scope.affords(1)


@NUMBER.rule(weight=16, when=lambda scope: scope.wanted is Kind.FLOAT and _may_yield(scope))
def yielded(scope: Scope) -> str:
    assert scope.yielder
    scope.yielder.yields += scope.repeats
    run = "block.call" if scope.yielder.signature.names_block and scope.choose.chance(70) else "yield"
    return f"{run}({scope.atom(Kind.FLOAT)}, {scope.atom(Kind.INTEGER)})"


@SIMPLE.rule(weight=20, when=_may_yield)
def run_block(scope: Scope) -> str:
    return scope.store(yielded(scope))


def variant(scope: Scope, method: Method, *, calls_super: bool) -> str:
    """Another definition of `method`. It calls nothing new, so it closes no cycle."""
    body = evolve(inside(scope, method), yielder=None, height=1)
    signature = str(method.signature)
    if not calls_super:
        return f"def {method.name}({signature}) = {body.number(method.result)}"
    if scope.choose.chance(30):
        return f"def {method.name}(...) = super(...) - {operand(scope.literal(method.result))}"
    return f"def {method.name}({signature}) = {body.operand(method.result)} - super"
