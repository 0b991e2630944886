"""Call sites: their receivers, their blocks, and the ways round a plain call."""

from attrs import evolve

from refjit.differential.generator.control import block_body
from refjit.differential.generator.draft import Class, Method
from refjit.differential.generator.grammar import COMPOUND, NUMBER, Feature
from refjit.differential.generator.methods import OPERATORS, add_member, define_method, variant
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.text import closed, commas, lines, operand

MAX_REPEATED_WORK = 60  # of one more call site for a method that has one

_FORWARDERS = ("...", "*, **, &", "*all, **named, &block")


@COMPOUND.rule(weight=6, when=lambda scope: scope.may_call)
def call_new_method(scope: Scope) -> str:
    kind = scope.any_kind()
    return _store_result(scope, call(scope, define_method(scope, kind)), kind)


@COMPOUND.rule(Feature.RECURSION, weight=4, when=lambda scope: scope.may_call and scope.affords(3))
def call_recursive_method(scope: Scope) -> str:
    return _store_result(scope, call(scope, define_method(scope, Kind.FLOAT, recursive=True)), Kind.FLOAT)


@COMPOUND.rule(Feature.YIELD, weight=10, when=lambda scope: scope.may_call)
def call_with_block(scope: Scope) -> str:
    block_size = scope.choose.between(1, scope.size)
    method = define_method(evolve(scope, size=scope.size - block_size), Kind.FLOAT, takes_block=True)
    as_proc = scope.has(Feature.PROCS, 40)
    inner = evolve(scope.block(max(1, method.yields), ("next",) if as_proc else ("next", "break")), size=block_size)
    parameters = [inner.declare(kind) for kind in (Kind.FLOAT, Kind.INTEGER)[: scope.choose.between(0, 2)]]
    opening = f"do |{commas(parameters)}|" if parameters else "do"
    if as_proc:
        name = scope.program.name("action")
        definition = block_body(f"{name} = proc {opening}", inner, Kind.FLOAT)
        return lines(definition, scope.store(call(scope, method, f"&{name}")))
    return scope.store(block_body(f"{call(scope, method)} {opening}", inner, Kind.FLOAT))


def _store_result(scope: Scope, result: str, kind: Kind) -> str:
    pending = f"{scope.operand(kind)} - " if scope.choose.chance(40) else ""
    return scope.store(pending + operand(result), kind)


@NUMBER.rule(weight=3, when=lambda scope: scope.may_call and len(scope.program.methods) < 4)
def call_new_leaf(scope: Scope) -> str:
    return call(scope, define_method(evolve(scope, size=0), scope.wanted))


def _callable_again(scope: Scope) -> list[Method]:
    if not (scope.may_call and scope.affords(1)):
        return []
    fitting = (method for method in scope.program.finished if method.result is scope.wanted)
    return [method for method in fitting if method.work * scope.repeats <= MAX_REPEATED_WORK]


@NUMBER.rule(weight=6, when=_callable_again)
def call_again(scope: Scope) -> str:
    method = scope.choose.pick(_callable_again(scope))
    scope.program.work += method.work * scope.repeats
    if not method.signature.takes_block:
        return call(scope, method)
    if scope.has(Feature.INDIRECT_CALLS, 30):
        return call(scope, method, "&:+")
    inner = evolve(scope.block(max(1, method.yields)), may_call=False)
    return f"{call(scope, method)} {{ |{inner.declare(Kind.FLOAT)}| {inner.store(inner.number(Kind.FLOAT))} }}"


def call(scope: Scope, method: Method, *block: str) -> str:
    scope = evolve(scope, height=min(scope.height, 1))
    receiver = _receiver(scope, method, method.owner) if method.owner else ""
    if method.name in OPERATORS:
        argument = scope.operand(method.signature.required[0].kind)
        return f"{receiver}[{argument}]" if method.name == "[]" else f"{receiver} {method.name} {argument}"
    arguments = [*method.signature.arguments(scope), *block]
    name, dot = method.name, f"{receiver}." if receiver else ""
    if scope.has(Feature.INDIRECT_CALLS, 60):
        match scope.choose.below(5):
            case 0:
                name, arguments = "send", [f":{name}", *arguments]
            case 1:
                name = f"method(:{name}).call"
            case 2:
                dot = f"{receiver}&." if receiver else "self."
            case _:
                name = _forwarder(scope, method)
    return f"{dot}{name}({commas(arguments)})"


def _forwarder(scope: Scope, method: Method) -> str:
    name = scope.program.name("pass")
    everything = scope.choose.pick(_FORWARDERS)
    add_member(scope, method, f"def {name}({everything}) = {method.name}({everything})")
    return name


def _receiver(scope: Scope, method: Method, owner: Class) -> str:
    if scope.has(Feature.POLYMORPHISM, 60):
        return _one_of_several(scope, method, owner)
    if scope.has(Feature.IVARS, 50):  # all made before any has a late ivar, and first met in different rounds
        crowd = scope.program.name("CROWD")
        scope.program.definitions.append(f"{crowd} = Array.new(7) {{ {owner.name}.new }}")
        return f"{crowd}[{scope.round} % 7]"
    if scope.owner is owner and method.name not in OPERATORS:
        return ""
    return f"{owner.name}.new" if scope.choose.chance(20) else owner.instance


def _one_of_several(scope: Scope, method: Method, owner: Class) -> str:
    program = scope.program
    subclass, receivers = program.name("Heir"), program.name("RECEIVERS")
    override = variant(scope, method, calls_super=scope.choose.chance(80))
    program.definitions.append(closed(f"class {subclass} < {owner.name}", override))
    count = scope.choose.pick((2, 2, 3, 7))
    others = f" + Array.new({count - 2}) {{ Class.new({owner.name}).new }}" if count > 2 else ""
    program.definitions.append(f"{receivers} = [{owner.instance}, {subclass}.new]{others}")
    index = f"{scope.round} % {count}" if not scope.counter else f"({scope.round} ^ {scope.counter}) % {count}"
    if scope.choose.chance(50):
        index = f"{scope.round} < {program.late_round()} ? 0 : {index}"
    return f"{receivers}[{index}]"
