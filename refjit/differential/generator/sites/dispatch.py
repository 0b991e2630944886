"""The ways in which a call reaches its method."""

import re

from refjit.differential.generator.features import Feature
from refjit.differential.generator.signatures import FORWARDERS
from refjit.differential.generator.sites.kinds import block_to_yield_to
from refjit.differential.generator.sites.site import ARGUMENTS, BLOCK, CALLEE, DISPATCH, EXPRESSION, Operand, Site
from refjit.differential.generator.text import closed, commas, one_line

_BINARY = frozenset(
    [
        "+",
        "-",
        "*",
        "/",
        "%",
        "**",
        "&",
        "|",
        "^",
        "<<",
        ">>",
        "<",
        "<=",
        ">",
        ">=",
        "==",
        "!=",
        "===",
        "<=>",
        "=~",
        "!~",
    ]
)
_UNARY = {"-@": "-", "+@": "+", "~": "~", "!": "!"}
_KEYWORDS = ("class", "then", "yield", "next", "begin", "end")

# What can happen to an object between two calls on it.
_MEANWHILE = (
    "{0}.extend(Module.new {{ define_method(:{1}) {{ |*| :extended }} }})",
    "{0}.define_singleton_method(:{1}) {{ |*| :own }}",
    "{0}.extend(Layer0)",
    "{0}.singleton_class",
    "{0}.freeze",
    "{0}.instance_variable_set(:@x, 0.5)",
)


@EXPRESSION.rule(weight=20)
def call_site(site: Site) -> str:
    site.name = site.expand(CALLEE)
    return site.expand(DISPATCH)


@EXPRESSION.rule(Feature.METHOD_KINDS, weight=2)
def yield_site(site: Site) -> str:
    ending = block_to_yield_to(site)
    known = set(site.operands)
    site.expand(ARGUMENTS)
    names = [name for name in site.operands if name not in known]
    site.definitions.append(one_line(f"give0({commas(names)})", f"yield({commas(site.passed)})"))
    return f"give0({commas(names)}{', ' * (bool(names) and ending[0] == '&')}{ending}"


def _operands(site: Site) -> str:
    """Writes the receiver, the arguments and the block. Returns the first."""
    site.target = site.bind(site.receiver, literals=12)
    site.expand(ARGUMENTS)
    site.block = site.expand(BLOCK)
    return site.target


def _add_member(site: Site, member: str) -> None:
    """Under a name of the site's own, so a core class is none the worse for it."""
    site.definitions.append(closed(f"{site.owner}.class_eval do", member))


def _list(site: Site, *first: str) -> str:
    return f"({commas([*first, *site.passed])}){site.block}"


def _callable_name(site: Site) -> str:
    """A writer's own name can be called only by an assignment."""
    if re.fullmatch(r"\w+=", site.name):
        _add_member(site, f"alias_method :other0, :{site.name}")
        return "other0"
    return site.name


def _send(site: Site, target: str) -> str:
    """In the syntax of an operator or an assignment, where the arguments allow it."""
    name, passed = site.name, site.passed
    is_plain = not site.block and not any(re.match(r"[*&]|\w+: ", each) for each in passed)
    if is_plain and name in _BINARY and len(passed) == 1:
        return f"({target} {name} {passed[0]})"
    if is_plain and name in _UNARY and not passed:
        return f"({_UNARY[name]}({target}))"
    if not site.block and name == "[]":
        return f"{target}[{commas(passed)}]"
    if is_plain and name == "[]=" and passed:
        return f"({target}[{commas(passed[:-1])}] = {passed[-1]})"
    if is_plain and re.fullmatch(r"\w+=", name) and len(passed) == 1:
        return f"({target}.{name[:-1]} = {passed[0]})"
    name = _callable_name(site)
    is_implicit = target == "self" and name.rstrip("?").isidentifier() and name not in _KEYWORDS
    return f"{'' if is_implicit else f'{target}.'}{name}{_list(site)}"


@DISPATCH.rule(weight=30)
def direct_call(site: Site) -> str:
    return _send(site, _operands(site))


@DISPATCH.rule(Feature.INDIRECT_CALLS)
def safe_call(site: Site) -> str:
    return f"{_operands(site)}&.{_callable_name(site)}{_list(site)}"


@DISPATCH.rule(Feature.INDIRECT_CALLS, weight=3)
def if_it_responds(site: Site) -> str:
    target = _operands(site)
    tests = "{}.respond_to?(:{})", "{}.respond_to?(:{}, true)", "defined?({}.{})"
    test = site.choose.pick(tests if site.name.isidentifier() else tests[:2]).format(target, site.name)
    return f"({test} ? {_send(site, target)} : :silent)"


@DISPATCH.rule(Feature.INDIRECT_CALLS, weight=5)
def sent(site: Site) -> str:
    target = _operands(site)
    name = site.bind(Operand(f":{site.name}", (f'"{site.name}"', ":nil?", ":missing"), ("2",)), literals=70)
    return f"{target}.{site.choose.pick(('send', '__send__', 'public_send'))}{_list(site, name)}"


@DISPATCH.rule(Feature.INDIRECT_CALLS)
def through_method_object(site: Site) -> str:
    target = _operands(site)
    if site.choose.chance(30):
        return f"{site.owner}.instance_method(:{site.name}).bind_call{_list(site, target)}"
    as_proc = site.choose.chance(33) and "break" not in site.block  # CRuby 4.0.6 itself crashes on that `break`
    return f"{target}.method(:{site.name}){'.to_proc' * as_proc}.call{_list(site)}"


@DISPATCH.rule(Feature.INDIRECT_CALLS)
def through_symbol(site: Site) -> str:
    target = _operands(site)
    if site.block or any(each[0] == "&" for each in site.passed):
        return f"(:{site.name}).to_proc.call{_list(site, target)}"  # CRuby rejects `:&.`
    names = list(site.operands)
    site.definitions.append(one_line(f"give0({commas(names)})", f"yield{_list(site, target)}"))
    return f"give0({commas([*names, f'&:{site.name}'])})"


@DISPATCH.rule(Feature.INDIRECT_CALLS, weight=3)
def through_alias(site: Site) -> str:
    guard = "" if site.is_core else f" if method_defined?(:{site.name})"
    _add_member(site, f"alias_method :other0, :{site.name}{guard}")
    return f"{_operands(site)}.other0{_list(site)}"


@DISPATCH.rule(Feature.FORWARDING, weight=4)
def forwarded(site: Site) -> str:
    target, name = _operands(site), _callable_name(site)
    everything = site.choose.pick((*FORWARDERS, "*all, &block"))
    site.definitions.append(one_line(f"relay0(to, {everything})", f"to.{name}({everything})"))
    if everything not in FORWARDERS and site.has(Feature.KEYWORDS) and site.choose.chance(40):
        site.definitions.append("Object.send(:ruby2_keywords, :relay0)")
    return f"relay0{_list(site, target)}"


def _in_receiver(site: Site, target: str, body: str) -> str:
    """A call of a new method of the receiver, which has the site's operands."""
    names = commas(site.operands)
    _add_member(site, one_line(f"within0({names})", body))
    return f"{target}.within0({names})"


@DISPATCH.rule(Feature.CLASSES, weight=4)
def on_self(site: Site) -> str:
    target = _operands(site)
    if site.choose.chance(25):
        return f"{target}.instance_exec {{ {_send(site, 'self')} }}"
    return _in_receiver(site, target, _send(site, "self"))


@DISPATCH.rule(Feature.SINGLETONS, weight=6, when=lambda site: site.subclassed)
def twice(site: Site) -> str:
    """The receiver changes between two calls, in every run."""
    inside = site.choose.chance(50)
    site.target = site.variable(site.receiver)
    site.expand(ARGUMENTS)
    subject = "self" if inside else site.target
    call, changes = _send(site, subject), [each for each in _MEANWHILE if not (site.is_core and "Layer0" in each)]
    both = f"[{call}, ({site.choose.pick(site.allowed(changes)).format(subject, site.name)}; {call})]"
    site.result = None
    return _in_receiver(site, site.target, both) if inside else both


@DISPATCH.rule(Feature.CLASSES, weight=6, when=lambda site: site.subclassed)
def through_super(site: Site) -> str:
    usual = str(site.subclassed).format(cls="Under0", value=site.receiver.usual)
    site.receiver = Operand(usual, (f"{usual}.freeze", f"{usual}.extend(Extra0)"), ())
    target = _operands(site)
    if site.choose.chance(50):  # with the site's own arguments
        names = commas(site.operands)
        member, call = one_line(f"{site.name}({names})", f"super{_list(site)}"), f"send(:{site.name}, {names})"
    else:
        forms = [("*all", "super"), ("*all, **named", "super"), ("*all, &block", "super(*all, &block)")]
        parameters, body = site.choose.pick(forms + [("...", "super(...)")] * site.has(Feature.FORWARDING))
        member, call = one_line(f"{site.name}({parameters})", body), f"send{_list(site, f':{site.name}')}"
    site.definitions.append(closed(f"class Under0 < {site.owner}", member))
    site.shows_receiver = False  # its `inspect` may be the very method
    return f"{target}.{call}"
