"""Changes to what a hot site's call finds."""

import re

from refjit.differential.generator.features import Feature
from refjit.differential.generator.sites.kinds import OWNER
from refjit.differential.generator.sites.site import CHANGE, Site
from refjit.differential.generator.sites.tables import by_intrinsic, core_calls
from refjit.differential.generator.sites.values import OBJECT
from refjit.differential.generator.text import one_line


def _owns(site: Site) -> bool:
    return site.owner.startswith(OWNER)


def _in(module: str, statement: str) -> str:
    return f"{module}.class_eval {{ {statement} }}"


def _replacement(site: Site, name: str) -> str:
    plain = one_line(f"{name}(*)", site.choose.pick((":new", "1.5")))
    return site.choose.pick((plain, plain, f"define_method(:{name}) {{ |*all| all }}", f"alias_method :{name}, :nil?"))


@CHANGE.rule(Feature.REDEFINITION, weight=4, when=_owns)
def replace_callee(site: Site) -> str:
    return _in(site.owner, _replacement(site, site.name))


@CHANGE.rule(Feature.REDEFINITION, when=_owns)
def remove_callee(site: Site) -> str:
    return f"({site.owner}.{site.choose.pick(('remove_method', 'undef_method'))}(:{site.name}) rescue nil)"


@CHANGE.rule(Feature.REDEFINITION, weight=4, when=_owns)
def replace_hook(site: Site) -> str:
    """A method that the core library calls, or that a compiler may take for granted."""
    hooks = ("initialize(*)", "@x = :other"), ("initialize(*)", "freeze"), ("freeze", "self"), ("self.allocate", "nil")
    return _in(OWNER, one_line(*site.choose.pick(hooks)))


@CHANGE.rule(Feature.VISIBILITY, when=_owns)
def change_visibility(site: Site) -> str:
    return f"({site.owner}.send(:{site.choose.pick(('private', 'protected', 'public'))}, :{site.name}) rescue nil)"


@CHANGE.rule(Feature.MIXINS, weight=3, when=_owns)
def prepend_to_owner(site: Site) -> str:
    return f"{site.owner}.prepend(Module.new {{ {one_line(f'{site.name}(*)', '[:around, super]')} }})"


@CHANGE.rule(Feature.MIXINS, weight=4, when=_owns)
def change_mixed_in_module(site: Site) -> str:
    site.definitions.append(f"{site.owner}.{site.choose.pick(('prepend', 'prepend', 'include'))}(Blank0 = Module.new)")
    method = _replacement(site, site.name)
    if site.choose.chance(40):
        return f"Blank0.{site.choose.pick(('include', 'prepend'))}(Module.new {{ {method} }})"
    return _in("Blank0", method)


def core_redefinition(site: Site, expression: str) -> tuple[str, str]:
    """A statement that redefines a core method, and one to undo it.

    It is one that the site names, or else one that a JIT's own version of the callee might be tempted to call.
    """
    methods = [method for method in core_calls() if method.receiver]
    if site.choose.chance(50):
        names = {site.name, *re.findall(r"(?<=\.)\w+\??", expression)}
        methods = [method for method in methods if method.name in names] or methods
    elif site.choose.chance(70):
        methods = [method for group in by_intrinsic() for method, _ in group]
    own = [method for method in methods if method.receiver and method.receiver.owner == site.owner]
    method = site.choose.pick(own if site.name and own and site.choose.chance(75) else methods)
    owner, name = (method.receiver or OBJECT).owner, method.name
    replacement = one_line(f"{name}(*)", site.choose.pick((":new", "nil", "1")))
    return _in(str(owner), f"alias saved0 {name}; {replacement}"), _in(str(owner), f"alias {name} saved0")
