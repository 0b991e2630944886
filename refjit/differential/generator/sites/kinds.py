"""Every kind of method that a program can define, as a callee."""

from collections.abc import Callable

from refjit.differential.generator.features import Feature
from refjit.differential.generator.sites.site import CALLEE, Operand, Site
from refjit.differential.generator.text import closed, commas, one_line

OWNER = "Owner0"

_INSPECT = one_line("inspect", '"owner #{[@x, @y].inspect}"')
_STRANGERS = ("nil", "2", "Box0.new")
_OTHER_PROCS = ("proc { |x, y| [y, x] }", "proc { |x| [x] }", "proc { |x, | [x] }", "lambda { |x| x }", "proc { 1 }")


def _is_on(site: Site) -> bool:
    return site.has(Feature.METHOD_KINDS)


def _parameters(site: Site, *, in_block: bool = False) -> tuple[str, str]:
    """A parameter list, and a body that tells what it was given. The site gets operands that fit."""
    choose = site.choose
    rich = choose.pick((0, 25, 50)) if site.has(Feature.PARAMETERS) else 0
    required = ["p", "q", "s", "t", "u", "v", "w"][: choose.pick((0, 1, 1, 1, 2, 2, 3, 7))]
    optional = ["o", "z"][: choose.between(1, 2) * choose.chance(rich)]
    rest, post = ["rest"] * choose.chance(rich), ["last"] * choose.chance(rich // 3)
    with_keywords = site.has(Feature.KEYWORDS)
    keywords = choose.sample(("k", "x", "y"), choose.between(1, 3) * (with_keywords and choose.chance(rich)))
    needed = [keyword for keyword in keywords if choose.chance(30)]
    options = ["options"] * (with_keywords and choose.chance(rich // 2))
    names = [*required, *optional, *rest, *post, *keywords, *options]
    default = choose.pick(("5", "nil", "[]", required[0] if required else "0.5"))
    names_block = choose.chance(rich)
    listed = [
        *required,
        *(f"{name} = {default}" for name in optional),
        *(f"*{name}" for name in rest),
        *post,
        *(f"{name}:" if name in needed else f"{name}: {choose.pick(('6', default))}" for name in keywords),
        *(f"**{name}" for name in options),
        *["**nil"] * (with_keywords and not keywords + options and choose.chance(rich // 6)),
        *["&block"] * names_block,
    ]
    count = len(required + post) + choose.between(0, len(optional) + 2 * len(rest))
    site.arguments = [site.anything() for _ in range(count)]
    given = [name for name in keywords + ["more"] * len(options) if name in needed or choose.chance(60)]
    site.keywords = {name: site.anything() for name in choose.sample(given, len(given))}
    site.takes_block = choose.chance(60 if names_block else 20)
    if choose.chance(20):  # JITs inline a body like this
        return commas(listed), choose.pick((*names, *names, "nil", "7"))
    first = commas(names[: choose.below(3)])
    if names_block:
        return commas(listed), f"[{commas([*names, f'block && block.call({first})'])}]"
    if in_block or not site.takes_block:
        return commas(listed), f"[{commas(names)}]"
    return commas(listed), f"[{commas([*names, choose.pick(('block_given?', f'block_given? && yield({first})'))])}]"


def _method(site: Site, name: str = "go") -> str:
    parameters, body = _parameters(site)
    return one_line(f"{name}({parameters})", body)


def _block(site: Site) -> str:
    parameters, body = _parameters(site, in_block=True)
    return f"{{ |{parameters}| {body} }}"


def _receive(site: Site, name: str, instance: str = "{}.new") -> str:
    """The receiver is an `OWNER`, until it is one of another shape or one that has another method of that name."""
    usual = instance.format(OWNER)
    override = site.choose.pick(("[:other]", "[:other, super]"))
    site.definitions += [
        f"class Child0 < {OWNER}; end",
        closed(f"class Rival0 < {OWNER}", one_line(f"{name}(*)", override)),
        closed("module Layer0", one_line(f"{name}(*)", override)),
    ]
    edges = f"{usual}.freeze", instance.format("Child0"), instance.format("Rival0"), f"{usual}.extend(Layer0)"
    site.receiver = Operand(usual, (*edges, f"{OWNER}.allocate"), _STRANGERS)
    site.owner, site.subclassed = OWNER, instance.format("{cls}")
    return name


def _member(site: Site, *members: str, name: str = "go") -> str:
    site.definitions.append(closed(f"class {OWNER}", *members, _INSPECT))
    return _receive(site, name)


def kind(weight: int = 2, feature: Feature | None = None) -> Callable[[Callable[[Site], str]], Callable[[Site], str]]:
    return CALLEE.rule(feature, weight, _is_on)


@kind(10)
def plain_method(site: Site) -> str:
    return _member(site, _method(site))


@kind()
def mixed_in_method(site: Site) -> str:
    site.definitions.append(closed("module Part0", _method(site)))
    return _member(site, f"{site.choose.pick(('include', 'prepend'))} Part0")


@kind(1, Feature.VISIBILITY)
def hidden_method(site: Site) -> str:
    return _member(site, _method(site), f"{site.choose.pick(('private', 'protected'))} :go")


@kind(3)
def attribute_reader(site: Site) -> str:
    assignments = site.choose.pick(("@x = 1.5", "@y = 2; @x = 1", "@y = 2", "@a = @b = @c = @d = @e = @f = @x = 3"))
    return _member(site, "attr_reader :x", one_line("initialize", assignments), name="x")


@kind(3)
def attribute_writer(site: Site) -> str:
    site.arguments, site.shows_receiver = [site.anything()], True
    setup = one_line("initialize", site.choose.pick(("@x = 1.5", "@y = 2", "")))
    return _member(site, "attr_writer :x", setup, name="x=")


@kind(4)
def struct_member(site: Site) -> str:
    name, count = site.choose.pick(("x", "x=")), site.choose.pick((1, 2, 2, 12))
    site.arguments, site.shows_receiver = [site.anything()] * (name == "x="), True
    site.definitions.append(f"{OWNER} = Struct.new({commas([*(f':m{index}' for index in range(1, count)), ':x'])})")
    return _receive(site, name, "{}.new(1)")


@kind(1, Feature.DATA)
def data_member(site: Site) -> str:
    site.definitions.append(f"{OWNER} = Data.define(:y, :x)")
    return _receive(site, "x", "{}.new(1, 2.5)")


@kind(4)
def closure_method(site: Site) -> str:
    maker = site.choose.pick(("", "", "proc", "lambda"))
    body = f", &{maker} {_block(site)})" if maker else f") {_block(site)}"
    return _member(site, f"define_method(:go{body}")


@kind(1)
def borrowed_method(site: Site) -> str:
    body = site.choose.pick(("instance_method(:first)", "&new.method(:first)"))
    return _member(site, _method(site, "first"), f"define_method(:go, {body})")


@kind(2)
def missing_method(site: Site) -> str:
    everything = "*all, **named, &block"
    relay = one_line(f"method_missing(name, {everything})", f"name == :go ? found({everything}) : super")
    return _member(site, _method(site, "found"), relay, one_line("respond_to_missing?(name, _)", "name == :go"))


@kind(2, Feature.SINGLETONS)
def class_method(site: Site) -> str:
    site.definitions += closed(f"class {OWNER}", _method(site, "self.go")), f"class Child0 < {OWNER}; end"
    site.receiver = Operand(OWNER, ("Child0", f"Class.new({OWNER})", f"{OWNER}.new.singleton_class"), _STRANGERS)
    site.owner = f"{OWNER}.singleton_class"
    return "go"


@kind(3)
def constructor(site: Site) -> str:
    parameters, body = _parameters(site)
    initialize = one_line(f"initialize({parameters})", f"@x = {body}")
    site.definitions += closed(f"class {OWNER}", initialize, _INSPECT), f"class Child0 < {OWNER}; end"
    edges = "Child0", f"{OWNER}.allocate.singleton_class", "Child0.allocate.singleton_class", "Box0"
    site.receiver, site.owner = Operand(OWNER, edges, ("nil", "Extra0")), f"{OWNER}.singleton_class"
    return "new"


@kind(5, Feature.PROCS)
def proc_call(site: Site) -> str:
    site.definitions.append(f"ACTION0 = {site.choose.pick(('proc', 'lambda'))} {_block(site)}")
    site.receiver, site.owner = Operand("ACTION0", ("ACTION0.dup", *_OTHER_PROCS), ("nil",)), "Proc"
    return site.choose.pick(("call", "call", "call", "yield", "[]", "==="))


@kind(2, Feature.PROCS)
def method_object(site: Site) -> str:
    site.definitions.append(closed(f"class {OWNER}", _method(site)))
    site.receiver, site.owner = Operand(f"{OWNER}.new.method(:go)", _OTHER_PROCS, ("nil",)), "Method"
    return site.choose.pick(("call", "[]"))


def block_to_yield_to(site: Site) -> str:
    """The call has a block, whose parameters the site's operands fit."""
    block = _block(site)
    site.takes_block = False
    if not site.has(Feature.PROCS) or site.choose.chance(60):
        return f") {block}"
    usual = f"{site.choose.pick(('proc', 'lambda'))} {block}"
    return f"&{site.variable(Operand(usual, (*_OTHER_PROCS, ':to_s', '2.method(:==)', 'ToProc0.new'), ('nil',)))})"
