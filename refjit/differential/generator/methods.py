"""Defining methods. Each is written when a call first needs it, from what is left of the call's statement budget."""

from attrs import evolve

from refjit.differential.generator.assignments import declarations
from refjit.differential.generator.control import block_body
from refjit.differential.generator.draft import Class, Method, Variable
from refjit.differential.generator.environment import NUMBER, SIMPLE, Environment
from refjit.differential.generator.features import Feature
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.objects import allocate
from refjit.differential.generator.parameters import declare_parameters, draw_arguments, draw_signature
from refjit.differential.generator.signatures import Parameter, Signature
from refjit.differential.generator.text import clause, closed, commas, lines, operand

OPERATORS = ("+", "[]", "<<", "*", "-", "<", "%")


def define_method(caller: Environment, result: Kind, *, takes_block: bool = False, recursive: bool = False) -> Method:
    program = caller.program
    method = _declare(caller, result, takes_block=takes_block, recursive=recursive)
    work_before = program.work
    env = evolve(inside(caller, method), may_call=True, jumps=("return",), handled=caller.handled, size=caller.size)
    header = f"def {method.name}({method.signature})"
    if caller.size == 0:
        text = f"{header} = {_yielding(env, method) or env.number(result)}"
    elif method.owner and not takes_block and caller.has(Feature.INDIRECT_CALLS, 25):
        text = _with_body(f"define_method(:{method.name}) do |{method.signature}|", env, method)
    else:
        text = _with_body(header, env, method)
    add_member(caller, method, text)
    method.work = (program.work - work_before) // caller.repeats
    method.yields = -(-method.yields // caller.repeats)
    if not caller.handled:  # elsewhere, nothing would stop what it raises or throws
        program.finished.append(method)
    return method


def _declare(caller: Environment, result: Kind, *, takes_block: bool, recursive: bool) -> Method:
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


def _owner(caller: Environment) -> Class | None:
    needs_class = {Feature.CLASSES, Feature.POLYMORPHISM, Feature.IVARS, Feature.VISIBILITY}
    if needs_class.isdisjoint(caller.program.features) or caller.choose.chance(25):
        return None
    return caller.owner if caller.owner and caller.choose.chance(60) else _new_class(caller)


def _new_class(env: Environment) -> Class:
    owner = Class(env.program.name("Host"))
    if env.has(Feature.IVARS):
        owner.ivars += [Variable("@weight", Kind.FLOAT), Variable("@count", Kind.INTEGER)]
        names, values = zip(*((ivar.text, env.literal(ivar.kind)) for ivar in owner.ivars), strict=True)
        owner.members.append(closed("def initialize", f"{commas(names)} = {commas(values)}"))
    env.program.definitions.append(owner)
    return owner


def add_member(env: Environment, method: Method, text: str) -> None:
    if method.owner:
        method.owner.members.append(text)
    else:
        env.program.definitions.append(text)


def inside(caller: Environment, method: Method) -> Environment:
    """The environment at the start of a body for `method`."""
    env = Environment(
        caller.program,
        variables=list(method.owner.ivars) if method.owner else [],
        round="n" if method.signature.takes_round else "$n",
        owner=method.owner,
        yielder=method if method.signature.takes_block else None,
        may_call=False,
        repeats=caller.repeats,
        height=2 if caller.size else min(caller.height, 1),
    )
    declare_parameters(env, method.signature)
    return env


def _with_body(header: str, env: Environment, method: Method) -> str:
    recursive = method.signature.recursive
    opening = [declarations(env, env.choose.pick((1, 2, 2, 1, 3)))]
    if env.has(Feature.OBJECTS, 60):
        opening.append(allocate(env))
    if recursive:
        env = evolve(env, repeats=env.repeats * 3, counter="depth")

    def ending(env: Environment) -> str:
        yielding = _yielding(env, method)
        shown = env.show() + (f" if {env.rarely()}" if env.choose.chance(50) else "")
        return lines(_recursion(env, method) if recursive else "", yielding and env.store(yielding), shown)

    return block_body(clause(header, *opening), env, method.result, ending)


def _recursion(env: Environment, method: Method) -> str:
    arguments = draw_arguments(evolve(env, may_call=False), method.signature, env.program.successor("depth"))
    return f"{env.target().text} += {method.name}({commas(arguments)}) if depth < 2"


def _yielding(env: Environment, method: Method) -> str:
    """A yield, if the method takes a block and has not yet run it."""
    return yielded(env) if env.yielder and not method.yields else ""


def _may_yield(env: Environment) -> bool:
    return env.yielder is not None and env.yielder.yields < 4 and env.affords(1)


@NUMBER.rule(weight=16, when=lambda env: env.wanted is Kind.FLOAT and _may_yield(env))
def yielded(env: Environment) -> str:
    assert env.yielder
    env.yielder.yields += env.repeats
    run = "block.call" if env.yielder.signature.names_block and env.choose.chance(70) else "yield"
    return f"{run}({env.atom(Kind.FLOAT)}, {env.atom(Kind.INTEGER)})"


@SIMPLE.rule(weight=20, when=_may_yield)
def run_block(env: Environment) -> str:
    return env.store(yielded(env))


def variant(env: Environment, method: Method, *, calls_super: bool) -> str:
    """Another definition of `method`. It calls nothing new, so it closes no cycle."""
    body = evolve(inside(env, method), yielder=None, height=1)
    signature = str(method.signature)
    if not calls_super:
        return f"def {method.name}({signature}) = {body.number(method.result)}"
    if env.choose.chance(30) and env.program.allows(Feature.FORWARDING):
        return f"def {method.name}(...) = super(...) - {operand(env.literal(method.result))}"
    return f"def {method.name}({signature}) = {body.operand(method.result)} - super"
