"""Call sites: their receivers, their blocks, and indirect calls."""

from attrs import evolve

from refjit.differential.generator.control import block_body
from refjit.differential.generator.draft import Class, Method
from refjit.differential.generator.environment import COMPOUND, NUMBER, Environment
from refjit.differential.generator.features import Feature
from refjit.differential.generator.methods import OPERATORS, add_member, define_method, variant
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.parameters import draw_arguments
from refjit.differential.generator.signatures import FORWARDERS
from refjit.differential.generator.text import closed, commas, lines, operand

MAX_REPEATED_WORK = 60  # of one more call site for a method that has one


@COMPOUND.rule(weight=6, when=lambda env: env.may_call)
def call_new_method(env: Environment) -> str:
    kind = env.any_kind()
    return _store_result(env, call(env, define_method(env, kind)), kind)


@COMPOUND.rule(Feature.RECURSION, weight=4, when=lambda env: env.may_call and env.affords(3))
def call_recursive_method(env: Environment) -> str:
    return _store_result(env, call(env, define_method(env, Kind.FLOAT, recursive=True)), Kind.FLOAT)


@COMPOUND.rule(Feature.YIELD, weight=10, when=lambda env: env.may_call)
def call_with_block(env: Environment) -> str:
    block_size = env.choose.between(1, env.size)
    method = define_method(evolve(env, size=env.size - block_size), Kind.FLOAT, takes_block=True)
    as_proc = env.has(Feature.PROCS, 40)
    inner = evolve(env.block(max(1, method.yields), ("next",) if as_proc else ("next", "break")), size=block_size)
    parameters = [inner.declare(kind) for kind in (Kind.FLOAT, Kind.INTEGER)[: env.choose.between(0, 2)]]
    opening = f"do |{commas(parameters)}|" if parameters else "do"
    if as_proc:
        name = env.program.name("action")
        definition = block_body(f"{name} = proc {opening}", inner, Kind.FLOAT)
        return lines(definition, env.store(call(env, method, f"&{name}")))
    return env.store(block_body(f"{call(env, method)} {opening}", inner, Kind.FLOAT))


def _store_result(env: Environment, result: str, kind: Kind) -> str:
    pending = f"{env.operand(kind)} - " if env.choose.chance(40) else ""
    return env.store(pending + operand(result), kind)


@NUMBER.rule(weight=3, when=lambda env: env.may_call and len(env.program.methods) < 4)
def call_new_leaf(env: Environment) -> str:
    return call(env, define_method(evolve(env, size=0), env.wanted))


def _callable_again(env: Environment) -> list[Method]:
    if not (env.may_call and env.affords(1)):
        return []
    fitting = (method for method in env.program.finished if method.result is env.wanted)
    return [method for method in fitting if method.work * env.repeats <= MAX_REPEATED_WORK]


@NUMBER.rule(weight=6, when=_callable_again)
def call_again(env: Environment) -> str:
    method = env.choose.pick(_callable_again(env))
    env.program.work += method.work * env.repeats
    if not method.signature.takes_block:
        return call(env, method)
    if env.has(Feature.INDIRECT_CALLS, 30):
        return call(env, method, "&:+")
    inner = evolve(env.block(max(1, method.yields)), may_call=False)
    return f"{call(env, method)} {{ |{inner.declare(Kind.FLOAT)}| {inner.store(inner.number(Kind.FLOAT))} }}"


def call(env: Environment, method: Method, *block: str) -> str:
    env = evolve(env, height=min(env.height, 1))
    receiver = _receiver(env, method, method.owner) if method.owner else ""
    if method.name in OPERATORS:
        argument = env.operand(method.signature.required[0].kind)
        return f"{receiver}[{argument}]" if method.name == "[]" else f"{receiver} {method.name} {argument}"
    arguments = [*draw_arguments(env, method.signature), *block]
    name, dot = method.name, f"{receiver}." if receiver else ""
    if env.has(Feature.INDIRECT_CALLS, 60):
        match env.choose.below(5):
            case 0:
                name, arguments = "send", [f":{name}", *arguments]
            case 1:
                name = f"method(:{name}).call"
            case 2:
                dot = f"{receiver}&." if receiver else "self."
            case _:
                name = _forwarder(env, method)
    return f"{dot}{name}({commas(arguments)})"


def _forwarder(env: Environment, method: Method) -> str:
    name = env.program.name("pass")
    everything = env.choose.pick(FORWARDERS if env.program.allows(Feature.FORWARDING) else FORWARDERS[-1:])
    add_member(env, method, f"def {name}({everything}) = {method.name}({everything})")
    return name


def _receiver(env: Environment, method: Method, owner: Class) -> str:
    if env.has(Feature.POLYMORPHISM, 60):
        return _one_of_several(env, method, owner)
    if env.has(Feature.IVARS, 50):  # all made before any has a late ivar, and first met in different rounds
        instances = env.program.name("CROWD")
        env.program.definitions.append(f"{instances} = Array.new(7) {{ {owner.name}.new }}")
        return f"{instances}[{env.round} % 7]"
    if env.owner is owner and method.name not in OPERATORS:
        return ""
    return f"{owner.name}.new" if env.choose.chance(20) else owner.instance


def _one_of_several(env: Environment, method: Method, owner: Class) -> str:
    program = env.program
    subclass, receivers = program.name("Heir"), program.name("RECEIVERS")
    override = variant(env, method, calls_super=env.choose.chance(80))
    program.definitions.append(closed(f"class {subclass} < {owner.name}", override))
    count = env.choose.pick((2, 2, 3, 7))
    others = f" + Array.new({count - 2}) {{ Class.new({owner.name}).new }}" if count > 2 else ""
    program.definitions.append(f"{receivers} = [{owner.instance}, {subclass}.new]{others}")
    index = f"{env.round} % {count}" if not env.counter else f"({env.round} ^ {env.counter}) % {count}"
    if env.choose.chance(50):
        index = f"{env.round} < {program.late_round()} ? 0 : {index}"
    return f"{receivers}[{index}]"
