"""Events that invalidate compiled code. Any statement, at any depth of calls and blocks, can be one."""

from attrs import evolve

from refjit.differential.generator.draft import Method, Variable
from refjit.differential.generator.environment import CONDITION, EVENT, SIMPLE, Environment
from refjit.differential.generator.expressions import initial_value, surprise
from refjit.differential.generator.features import Feature
from refjit.differential.generator.methods import variant
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.text import closed, commas, lines, operand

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


@SIMPLE.rule(weight=9, when=lambda env: env.rules(EVENT))
def event(env: Environment) -> str:
    action = env.expand(EVENT)
    if "\n" in action:
        return closed(f"if {env.in_one_round()}", action)
    return f"{action} if {env.in_one_round()}"


def _in_own_method(env: Environment) -> Environment:
    return Environment(env.program, owner=env.owner)


@SIMPLE.rule(weight=10, when=lambda env: _in_own_method(env).rules(EVENT))
def scheduled_event(env: Environment) -> str:
    """No branch leads to it, so it finds its callers' frames still compiled."""
    program = env.program
    plan = program.name("PLAN")
    program.definitions.append(f"{plan} = [:itself] * {program.rounds}")
    for _ in range(env.choose.between(1, 3)):
        action, name = _in_own_method(env).expand(EVENT), program.name("act")
        program.definitions += closed(f"def {name}", action), f"{plan}[{program.late_round()}] = :{name}"
    return f"send({plan}[{env.round}])"


def _methods(env: Environment) -> list[Method]:
    """All but the outermost, whose loss would leave little to run."""
    return env.program.methods[1:]


def _members(env: Environment) -> list[Method]:
    return [method for method in env.program.methods if method.owner]


def _reroutable(env: Environment) -> list[Method]:
    """An alias of a prepended method would close a cycle. For refinements, see `refine`."""
    plain = env.program.features.isdisjoint({Feature.MIXINS, Feature.REFINEMENTS})
    return [method for method in _members(env) if plain and method.name.isidentifier()]


def _module(env: Environment, member: str) -> str:
    name = env.program.name("Mixin")
    env.program.definitions.append(closed(f"module {name}", member))
    return name


@EVENT.rule(Feature.REDEFINITION, weight=6, when=_methods)
def redefine_method(env: Environment) -> str:
    method = env.choose.pick(_methods(env))
    owner = method.owner_name
    if method.owner and env.choose.chance(25):
        owner = f"{method.owner.instance}.singleton_class"
    return f"{owner}.class_eval {{ {variant(env, method, calls_super=False)} }}"


@EVENT.rule(Feature.REDEFINITION, weight=3, when=_reroutable)
def reroute_method(env: Environment) -> str:
    """Its calls end up at another name: by `method_missing`, or by a wrapper that is a closure."""
    method = env.choose.pick(_reroutable(env))
    name, moved = method.name, env.program.name("moved")
    relay = f"{moved}(*all, **named, &block)"
    missing = (
        f"undef_method :{name}",
        f"def method_missing(name, *all, **named, &block) = name == :{name} ? {relay} : super",
    )
    wrapper = (f"define_method(:{name}) {{ |*all, **named, &block| {relay} }}",)
    change = closed(f"{method.owner_name}.class_eval do", f"alias {moved} {name}", *env.choose.pick((missing, wrapper)))
    return closed(f"unless ${moved}", f"${moved} = true", change)  # a second alias would name the wrapper itself


@EVENT.rule(Feature.OBJECTS, weight=4, when=lambda env: env.visible(Kind.CELL))
def redefine_accessor(env: Environment) -> str:
    """For every Cell, or for one, which compiled code may not even have allocated."""
    cell, value = env.choose.pick(env.visible(Kind.CELL)).text, env.literal(env.any_kind())
    return env.choose.pick((f"Cell.class_eval {{ def x = {value} }}", f"def {cell}.x() = ({value})"))


@EVENT.rule(Feature.OBJECTS, weight=4, when=lambda env: env.visible(Kind.CELL))
def redefine_construction(env: Environment) -> str:
    """The Cells that compiled code has not allocated depend on these."""
    definitions = "initialize(x, y) = (@y, @x = x, y)", "self.new(x, y) = super(y, 1)", "freeze = (@x = 2; self)"
    return f"Cell.class_eval {{ def {env.choose.pick(definitions)} }}"


@CONDITION.rule(Feature.REDEFINITION, weight=3, when=lambda env: env.untraced)
def responds(env: Environment) -> str:
    """To a method that is defined late, or that `respond_to_missing?` then claims."""
    name = env.program.name("late")
    definitions = f"{name} = 1", f"respond_to_missing?(name, _) = name == :{name}"
    change = f"Object.class_eval {{ def {env.choose.pick(definitions)} }}"
    env.program.before_round.append(f"{change} if n == {env.program.late_round()}")
    return f"{env.choose.pick(('self', operand(env.atom(env.any_kind()))))}.respond_to?(:{name})"


@EVENT.rule(Feature.REDEFINITION)
def define_unrelated(env: Environment) -> str:
    shape = env.choose.pick(("Object.define_method(:spare{}) {{ 1 }}", "Class.new {{ def spare{} = 1 }}"))
    return shape.format(env.choose.below(3))


def _operator(env: Environment, *, calls_super: bool) -> str:
    """A new meaning for the unstable operator, made of stable ones."""
    name = env.program.unstable_operator
    if name in (">", "<="):
        return f"def {name}(other) = {'!super' if calls_super else 'self < other'}"
    stable = "+" if name == "-" else "-"
    return f"def {name}(other) = {'super' if calls_super else f'self {stable} other'} {stable} 1"


@EVENT.rule(Feature.OPERATOR_REDEFINITION, weight=5)
def redefine_operator(env: Environment) -> str:
    owner = env.choose.pick(("Integer", "Float"))
    if Feature.REFINEMENTS not in env.program.features and env.choose.chance(30):  # see `refine`
        return f"{owner}.prepend({_module(env, _operator(env, calls_super=True))})"
    return f"{owner}.class_eval {{ {_operator(env, calls_super=False)} }}"


@EVENT.rule(Feature.OPERATOR_REDEFINITION, weight=2)
def redefine_intrinsic(env: Environment) -> str:
    owner, definition = env.choose.pick(_INTRINSICS)
    return f"{owner}.class_eval {{ def {definition} }}"


@EVENT.rule(Feature.MIXINS, weight=5, when=lambda env: env.program.methods)
def mix_in(env: Environment) -> str:
    method = env.choose.pick(env.program.methods)
    module = _module(env, variant(env, method, calls_super=True))
    if method.owner and env.choose.chance(40):
        return f"{method.owner.instance}.extend({module})"
    return f"{method.owner_name}.{env.choose.pick(('prepend', 'prepend', 'include'))}({module})"


@EVENT.rule(Feature.MIXINS, weight=4, when=_members)
def fill_mixed_in_module(env: Environment) -> str:
    """It has been an ancestor from the start."""
    method, blank = env.choose.pick(_members(env)), _module(env, "")
    env.program.definitions.append(f"{method.owner_name}.prepend({blank})")
    member = variant(env, method, calls_super=True)
    if env.choose.chance(40):
        return f"{blank}.include({_module(env, member)})"
    return f"{blank}.module_eval {{ {member} }}"


@EVENT.rule(Feature.VISIBILITY, weight=3, when=_members)
def hide_method(env: Environment) -> str:
    method = env.choose.pick(_members(env))
    restore = f"{method.owner_name}.send(:public, :{method.name}) if n >= {env.program.late_round()}"
    env.program.before_round.append(restore)
    return f"{method.owner_name}.send(:{env.choose.pick(('private', 'protected'))}, :{method.name})"


def _constants(env: Environment) -> list[Variable]:
    return [variable for variable in env.program.shared if not variable.text.startswith("$")]


def _new_binding(env: Environment) -> tuple[str, str]:
    """A constant's name, and another value for it."""
    constant = env.choose.pick(_constants(env))
    name, subscript, _ = constant.text.partition("[")
    same_kind = not env.choose.chance(30)
    value = initial_value(evolve(env, wanted=constant.kind)) if same_kind else surprise(env, constant.kind)
    return name, f"[{value}]" if subscript else value


@EVENT.rule(Feature.CONSTANTS, weight=8, when=_constants)
def set_constant_again(env: Environment) -> str:
    name, value = _new_binding(env)
    removal = f"Object.send(:remove_const, :{name})"
    if env.choose.chance(25):
        return f"Object.const_set(:{name}, {removal})"
    collects = env.untraced and env.has(Feature.GC, 50)
    return lines(removal, f"Object.const_set(:{name}, {value})", "GC.start" if collects else "")


@EVENT.rule(Feature.CONSTANTS, weight=3, when=_constants)
def lose_constant(env: Environment) -> str:
    """Until the next round."""
    name, value = _new_binding(env)
    env.program.before_round.append(f"Object.const_set(:{name}, {value}) unless defined?({name})")
    return f"Object.const_defined?(:{name}) && Object.send(:remove_const, :{name})"


@EVENT.rule(Feature.CONSTANTS, weight=5, when=lambda env: env.owner and _constants(env))
def shadow_constant(env: Environment) -> str:
    assert env.owner
    name, value = _new_binding(env)
    return f"{env.owner.name}.include({_module(env, f'{name} = {value}')})"


@EVENT.rule(Feature.CONSTANTS, weight=1)
def set_unrelated_constant(env: Environment) -> str:
    return f"Module.new.const_set(:K1, {env.literal(Kind.FLOAT)})"


@EVENT.rule(Feature.TRACING, weight=5)
def start_tracing(env: Environment) -> str:
    env.program.before_round.append(STOP_TRACING)
    return f"$tracing ||= !{TRACE}.enable"


def tracer(methods: list[Method]) -> str:
    """It reports the program's own methods only: which core methods are written in Ruby varies with the JIT."""
    names = commas(dict.fromkeys(f"{method.name}: true" for method in methods if method.name.isidentifier()))
    report = "p(point.event, point.method_id) if TRACED[point.method_id]"
    return lines(f"TRACED = {{ {names} }}", closed(f"{TRACE} = TracePoint.new(:call, :return) do |point|", report))


@EVENT.rule(Feature.GC, weight=3, when=lambda env: env.untraced)
def collect_garbage(env: Environment) -> str:
    return "GC.start"


@SIMPLE.rule(Feature.REFINEMENTS, weight=3, when=lambda env: "refine" not in env.program.rules_used)
def refine(env: Environment) -> str:
    """Holds in the definitions that come after it in the file, which are mostly the callers of those before it."""
    # CRuby 4.0 cannot make a refined method public again, and may not see a `prepend` over one until it collects.
    undisturbed = env.program.features.isdisjoint({Feature.VISIBILITY, Feature.MIXINS})
    if _members(env) and undisturbed and env.choose.chance(50):
        method = env.choose.pick(_members(env))
        owner, member = method.owner_name, variant(env, method, calls_super=True)
    else:
        owner, member = env.choose.pick(("Integer", "Float")), _operator(env, calls_super=False)
    module = _module(env, closed(f"refine {owner} do", member))
    env.program.definitions.append(f"using {module}")
    return env.statement(1)
