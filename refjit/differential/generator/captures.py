"""Procs, bindings and `eval`: the ways in which other code gets at a running frame."""

from attrs import evolve

from refjit.differential.generator.control import block_body
from refjit.differential.generator.expressions import surprise
from refjit.differential.generator.grammar import COMPOUND, SIMPLE, Feature
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.text import lines


def _detached(scope: Scope) -> Scope:
    """For code that may run at any later time. It calls nothing, so it cannot reach itself."""
    return evolve(scope.nested(), may_call=False, yielder=None, jumps=(), handled=(), height=1)


@COMPOUND.rule(Feature.PROCS, weight=4, when=lambda scope: scope.affords(2))
def local_proc(scope: Scope) -> str:
    name = scope.program.name("action")
    opening, jumps = scope.choose.pick((("proc do |{}|", ("next",)), ("->({}) do", ("next", "return", "break"))))
    inner = evolve(scope.block(2), jumps=jumps)
    definition = block_body(f"{name} = {opening.format(inner.declare(Kind.FLOAT))}", inner, Kind.FLOAT)

    def run() -> str:
        return scope.store(f"{name}.call({scope.atom(Kind.FLOAT)})")

    return lines(definition, run(), scope.statement(1), run())


@SIMPLE.rule(Feature.PROCS, weight=8, when=Scope.locals)
def escaping_proc(scope: Scope) -> str:
    hook, target = scope.program.name("$hook"), scope.choose.pick(scope.locals())
    value = _detached(scope).number(target.kind)
    change = f"+= {value}" if scope.choose.chance(75) else f"= {surprise(scope, target.kind)}"
    scope.program.escaped.append(lambda _: f"p({hook}.call) if {hook}")
    return f"{hook} = {scope.choose.pick(('proc', '->'))} {{ {target.text} {change} }} if {scope.rarely()}"


@SIMPLE.rule(weight=30, when=lambda scope: scope.yielder and scope.yielder.signature.names_block)
def escaping_block(scope: Scope) -> str:
    """Captures the caller's frames from beneath them. The block is not run again: it might call this method."""
    return f"{scope.program.name('$block')} = block if {scope.rarely()}"


@SIMPLE.rule(Feature.BINDINGS, weight=4, when=Scope.locals)
def escaping_binding(scope: Scope) -> str:
    frame, target = scope.program.name("$frame"), scope.choose.pick(scope.locals())

    def use(user: Scope) -> str:
        read = f"p({frame}.local_variable_get(:{target.text}))"
        write = f"{frame}.local_variable_set(:{target.text}, {user.literal(user.any_kind())})"
        evaluate = f"p(eval('{target.text} += 1', {frame}))"
        return f"{user.choose.pick((read, write, evaluate))} if {frame}"

    scope.program.escaped.append(use)
    return f"{frame} = binding if {scope.rarely()}"


@SIMPLE.rule(Feature.BINDINGS, when=Scope.locals)
def write_through_binding(scope: Scope) -> str:
    target = scope.choose.pick(scope.locals())
    return f"binding.local_variable_set(:{target.text}, {scope.atom(scope.any_kind())}) if {scope.condition()}"


@SIMPLE.rule(Feature.BINDINGS, weight=3, when=Scope.locals)
def evaluate(scope: Scope) -> str:
    code = f"{scope.choose.pick(scope.locals()).text} = {_detached(scope).number(scope.any_kind())}"
    return f"eval('{code}') if {scope.choose.pick((scope.in_one_round, scope.condition))()}"


@SIMPLE.rule(Feature.BINDINGS, weight=3)
def add_local_to_binding(scope: Scope) -> str:
    """In every round, so that the evaluated code gets hot too."""
    name, value = scope.program.name("frame"), _detached(scope).number(Kind.FLOAT)
    addition = scope.choose.pick((f"eval('added = {value}')", f"local_variable_set(:added, {value})"))
    reading = scope.choose.pick(("eval('added')", "eval('added += 1.5')", "local_variable_get(:added)"))
    return lines(f"{name} = binding", f"{name}.{addition}", scope.store(f"{name}.{reading}"))
