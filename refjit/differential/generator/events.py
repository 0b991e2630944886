"""Events that invalidate compiled code. Any statement, at any depth of calls and blocks, can be one."""

from attrs import evolve

from refjit.differential.generator.draft import Method, Variable
from refjit.differential.generator.expressions import initial_value, surprise
from refjit.differential.generator.grammar import EVENT, SIMPLE, Feature
from refjit.differential.generator.methods import variant
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.scope import Scope
from refjit.differential.generator.text import closed, commas, lines

# `<`, `==`, `%` and `succ` are left alone: loops count with them, and so does CRuby's `times`.
UNSTABLE_OPERATORS = ("+", "-", "*", "+", "-", "/", ">", "<=")

# Other core methods that compiled code performs itself, each with a new meaning.
_INTRINSICS = (
    ("Float", "abs = 1.5"),
    ("Float", "-@ = self"),
    ("Float", "floor = 2"),
    ("Integer", "abs = 3"),
    ("Integer", "to_f = 0.5"),
    ("Integer", "odd? = true"),
    ("Integer", "!=(other) = true"),
    ("Array", "size = 2"),
    ("Array", "<<(item) = self"),
    ("Range", "end = 1"),
    ("Object", "nil? = true"),
    ("Object", "is_a?(other) = false"),
)

TRACE = "TRACE"
STOP_TRACING = f"$tracing &&= !{TRACE}.disable"  # `enable` and `disable` give the state before


@SIMPLE.rule(weight=9, when=EVENT.choices)
def event(scope: Scope) -> str:
    action = EVENT.expand(scope)
    if "\n" in action:
        return closed(f"if {scope.in_one_round()}", action)
    return f"{action} if {scope.in_one_round()}"


def _elsewhere(scope: Scope) -> Scope:
    return Scope(scope.program, owner=scope.owner)


@SIMPLE.rule(weight=10, when=lambda scope: EVENT.choices(_elsewhere(scope)))
def scheduled_event(scope: Scope) -> str:
    """No branch leads to it, so it finds its callers' frames still compiled."""
    program = scope.program
    plan = program.name("PLAN")
    program.definitions.append(f"{plan} = [:itself] * {program.rounds}")
    for _ in range(scope.choose.between(1, 3)):
        action, name = EVENT.expand(_elsewhere(scope)), program.name("act")
        program.definitions += closed(f"def {name}", action), f"{plan}[{program.late_round()}] = :{name}"
    return f"send({plan}[{scope.round}])"


def _methods(scope: Scope) -> list[Method]:
    """All but the outermost, whose loss would leave little to run."""
    return scope.program.methods[1:]


def _members(scope: Scope) -> list[Method]:
    return [method for method in scope.program.methods if method.owner]


def _reroutable(scope: Scope) -> list[Method]:
    """An alias of a prepended method would close a cycle. For refinements, see `refine`."""
    plain = scope.program.features.isdisjoint({Feature.MIXINS, Feature.REFINEMENTS})
    return [method for method in _members(scope) if plain and method.name.isidentifier()]


def _module(scope: Scope, member: str) -> str:
    name = scope.program.name("Mixin")
    scope.program.definitions.append(closed(f"module {name}", member))
    return name


@EVENT.rule(Feature.REDEFINITION, weight=6, when=_methods)
def redefine_method(scope: Scope) -> str:
    method = scope.choose.pick(_methods(scope))
    owner = method.owner_name
    if method.owner and scope.choose.chance(25):
        owner = f"{method.owner.instance}.singleton_class"
    return f"{owner}.class_eval {{ {variant(scope, method, calls_super=False)} }}"


@EVENT.rule(Feature.REDEFINITION, weight=3, when=_reroutable)
def reroute_method(scope: Scope) -> str:
    """Its calls end up at another name: by `method_missing`, or by a wrapper that is a closure."""
    method = scope.choose.pick(_reroutable(scope))
    name, moved = method.name, scope.program.name("moved")
    relay = f"{moved}(*all, **named, &block)"
    missing = (
        f"undef_method :{name}",
        f"def method_missing(name, *all, **named, &block) = name == :{name} ? {relay} : super",
    )
    wrapper = (f"define_method(:{name}) {{ |*all, **named, &block| {relay} }}",)
    change = closed(
        f"{method.owner_name}.class_eval do", f"alias {moved} {name}", *scope.choose.pick((missing, wrapper))
    )
    return closed(f"unless ${moved}", f"${moved} = true", change)  # a second alias would name the wrapper itself


@EVENT.rule(Feature.OBJECTS, weight=4, when=lambda scope: scope.visible(Kind.CELL))
def redefine_accessor(scope: Scope) -> str:
    """For every Cell, or for one, which compiled code may not even have allocated."""
    cell, value = scope.choose.pick(scope.visible(Kind.CELL)).text, scope.literal(scope.any_kind())
    return scope.choose.pick((f"Cell.class_eval {{ def x = {value} }}", f"def {cell}.x() = ({value})"))


@EVENT.rule(Feature.REDEFINITION)
def define_unrelated(scope: Scope) -> str:
    shape = scope.choose.pick(("Object.define_method(:spare{}) {{ 1 }}", "Class.new {{ def spare{} = 1 }}"))
    return shape.format(scope.choose.below(3))


def _operator(scope: Scope, *, calls_super: bool) -> str:
    """A new meaning for the unstable operator, made of stable ones."""
    name = scope.program.unstable_operator
    if name in (">", "<="):
        return f"def {name}(other) = {'!super' if calls_super else 'self < other'}"
    stable = "+" if name == "-" else "-"
    return f"def {name}(other) = {'super' if calls_super else f'self {stable} other'} {stable} 1"


@EVENT.rule(Feature.OPERATOR_REDEFINITION, weight=5)
def redefine_operator(scope: Scope) -> str:
    owner = scope.choose.pick(("Integer", "Float"))
    if Feature.REFINEMENTS not in scope.program.features and scope.choose.chance(30):  # see `refine`
        return f"{owner}.prepend({_module(scope, _operator(scope, calls_super=True))})"
    return f"{owner}.class_eval {{ {_operator(scope, calls_super=False)} }}"


@EVENT.rule(Feature.OPERATOR_REDEFINITION, weight=2)
def redefine_intrinsic(scope: Scope) -> str:
    owner, definition = scope.choose.pick(_INTRINSICS)
    return f"{owner}.class_eval {{ def {definition} }}"


@EVENT.rule(Feature.MIXINS, weight=5, when=lambda scope: scope.program.methods)
def mix_in(scope: Scope) -> str:
    method = scope.choose.pick(scope.program.methods)
    module = _module(scope, variant(scope, method, calls_super=True))
    if method.owner and scope.choose.chance(40):
        return f"{method.owner.instance}.extend({module})"
    return f"{method.owner_name}.{scope.choose.pick(('prepend', 'prepend', 'include'))}({module})"


@EVENT.rule(Feature.VISIBILITY, weight=3, when=_members)
def hide_method(scope: Scope) -> str:
    method = scope.choose.pick(_members(scope))
    restore = f"{method.owner_name}.send(:public, :{method.name}) if n >= {scope.program.late_round()}"
    scope.program.before_round.append(restore)
    return f"{method.owner_name}.send(:{scope.choose.pick(('private', 'protected'))}, :{method.name})"


def _constants(scope: Scope) -> list[Variable]:
    return [variable for variable in scope.program.shared if not variable.text.startswith("$")]


def _new_binding(scope: Scope) -> tuple[str, str]:
    """A constant's name, and another value for it."""
    constant = scope.choose.pick(_constants(scope))
    name, subscript, _ = constant.text.partition("[")
    same_kind = not scope.choose.chance(30)
    value = initial_value(evolve(scope, wanted=constant.kind)) if same_kind else surprise(scope, constant.kind)
    return name, f"[{value}]" if subscript else value


@EVENT.rule(Feature.CONSTANTS, weight=8, when=_constants)
def set_constant_again(scope: Scope) -> str:
    name, value = _new_binding(scope)
    removal = f"Object.send(:remove_const, :{name})"
    if scope.choose.chance(25):
        return f"Object.const_set(:{name}, {removal})"
    collects = scope.untraced and scope.has(Feature.GC, 50)
    return lines(removal, f"Object.const_set(:{name}, {value})", "GC.start" if collects else "")


@EVENT.rule(Feature.CONSTANTS, weight=3, when=_constants)
def lose_constant(scope: Scope) -> str:
    """Until the next round."""
    name, value = _new_binding(scope)
    scope.program.before_round.append(f"Object.const_set(:{name}, {value}) unless defined?({name})")
    return f"Object.const_defined?(:{name}) && Object.send(:remove_const, :{name})"


@EVENT.rule(Feature.CONSTANTS, weight=5, when=lambda scope: scope.owner and _constants(scope))
def shadow_constant(scope: Scope) -> str:
    assert scope.owner
    name, value = _new_binding(scope)
    return f"{scope.owner.name}.include({_module(scope, f'{name} = {value}')})"


@EVENT.rule(Feature.CONSTANTS, weight=1)
def set_unrelated_constant(scope: Scope) -> str:
    return f"Module.new.const_set(:K1, {scope.literal(Kind.FLOAT)})"


@EVENT.rule(Feature.TRACING, weight=5)
def start_tracing(scope: Scope) -> str:
    scope.program.before_round.append(STOP_TRACING)
    return f"$tracing ||= !{TRACE}.enable"


def tracer(methods: list[Method]) -> str:
    """It reports the program's own methods only: which core methods are written in Ruby varies with the JIT."""
    names = commas(dict.fromkeys(f"{method.name}: true" for method in methods if method.name.isidentifier()))
    report = "p(point.event, point.method_id) if TRACED[point.method_id]"
    return lines(f"TRACED = {{ {names} }}", closed(f"{TRACE} = TracePoint.new(:call, :return) do |point|", report))


@EVENT.rule(Feature.GC, weight=3, when=lambda scope: scope.untraced)
def collect_garbage(scope: Scope) -> str:
    return "GC.start"


@SIMPLE.rule(Feature.REFINEMENTS, weight=3, when=lambda scope: "refine" not in scope.program.rules_used)
def refine(scope: Scope) -> str:
    """Holds in the definitions that come after it in the file, which are mostly the callers of those before it."""
    # CRuby 4.0 cannot make a refined method public again, and may not see a `prepend` over one until it collects.
    undisturbed = scope.program.features.isdisjoint({Feature.VISIBILITY, Feature.MIXINS})
    if _members(scope) and undisturbed and scope.choose.chance(50):
        method = scope.choose.pick(_members(scope))
        owner, member = method.owner_name, variant(scope, method, calls_super=True)
    else:
        owner, member = scope.choose.pick(("Integer", "Float")), _operator(scope, calls_super=False)
    module = _module(scope, closed(f"refine {owner} do", member))
    scope.program.definitions.append(f"using {module}")
    return scope.statement(1)
