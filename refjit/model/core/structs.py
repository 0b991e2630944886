"""Struct and Data. An instance is a plain object with a hidden ivar for each member, so accessors are attributes."""

from refjit.model.core.inspection import inspect_symbol
from refjit.model.core.names import is_name
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.calls import read_ivar
from refjit.model.interpreter.conversion import is_programs
from refjit.model.objects.bodies import Reader, Writer
from refjit.model.objects.hierarchy import new_class, set_definition
from refjit.model.objects.values import ABSENT, Definition, RArray, RModule, RObject, Symbol, Value
from refjit.model.objects.world import World
from refjit.model.registry import primitive


def _setting(world: World, cls: RModule, name: str) -> Value:
    """What the class, or the superclass that `Struct.new` or `Data.define` made, was defined with."""
    return next((value for module in cls.ancestors if (value := world.get_ivar(module, name)) is not ABSENT), None)


def member_names(world: World, cls: RModule) -> list[str]:
    """Empty unless the class is a Struct or a Data."""
    members = _setting(world, cls, "%members")
    return (
        [member.name for member in members.items if isinstance(member, Symbol)] if isinstance(members, RArray) else []
    )


def struct_values(world: World, value: Value) -> list[Value] | None:
    """The members of a Struct or a Data, and None for any other value."""
    members = _setting(world, value.cls, "%members") if isinstance(value, RObject) else None
    if not isinstance(members, RArray):
        return None
    return [read_ivar(world, value, f"%{index}") for index in range(len(members.items))]


@primitive("Struct.__reject_writer", "Data.__reject_writer")
def reject_writer(world: World, self: RModule, member: Symbol) -> Value:
    if not member.name.endswith("="):
        return None
    if not is_name(member.name[:-1]):  # CRuby takes some of these for writers' names too
        raise Unsupported("a member that ends in = and is not a plain writer's name")
    kind = "struct" if world.classes["Struct"] in self.ancestors else "data"
    raise GuestError("ArgumentError", f"invalid {kind} member: {member.name}")


@primitive("Struct.__subclass", "Data.__subclass")
def subclass(world: World, self: RModule, members: RArray, keyword_init: Value) -> Value:
    if is_programs(self.cls, "method_added") or is_programs(self.cls, "singleton_method_added"):
        raise Unsupported("defining members under a class that has hooks")
    cls = new_class(world, self)
    cls.instance_type = RObject
    world.set_ivar(cls, "%members", members)
    world.set_ivar(cls, "%keyword_init", keyword_init)
    mutable = world.classes["Struct"] in cls.ancestors
    for index, member in enumerate(members.items[:]):
        assert isinstance(member, Symbol)
        cls.ivar_indices[f"%{index}"] = index
        set_definition(world, cls, member.name, Definition(Reader(f"%{index}")))
        if mutable:
            if not any(character.isalnum() or character == "_" for character in member.name):
                raise Unsupported("an operator as a member of a Struct")
            set_definition(world, cls, f"{member.name}=", Definition(Writer(f"%{index}")))
    helpers = world.classes["Struct" if mutable else "Data"].cls.builtins
    constructor = world.classes["Class"].builtins["new"] if mutable else helpers["__construct"]
    own = {"new": constructor, "[]": constructor, "members": helpers["__member_list"]}
    own |= {"inspect": helpers["__describe"]}
    own |= {"keyword_init?": helpers["__keyword_init"]} if mutable else {"define": Definition(None)}
    for name, definition in own.items():
        set_definition(world, cls.cls, name, definition)
    return cls


@primitive("Struct.__members", "Data.__members")
def members_of(world: World, self: RModule) -> Value:
    """Not to be handed to the program."""
    return _setting(world, self, "%members")


@primitive("Struct.__member_list", "Data.__member_list")
def member_list(world: World, self: RModule) -> Value:
    members = members_of(world, self)
    assert isinstance(members, RArray)
    return world.array(members.items[:])


@primitive("Struct.__keyword_init")
def keyword_init_of(world: World, self: RModule) -> Value:
    return _setting(world, self, "%keyword_init")


@primitive("Struct.__describe", "Data.__describe")
def describe(world: World, self: RModule) -> Value:
    return world.string(world.name_of(self) + "(keyword_init: true)" * (keyword_init_of(world, self) is True))


@primitive("Struct#to_a", "Struct#values", "Struct#deconstruct", "Data#deconstruct", "Data#__values")
def values_of(world: World, self: RObject) -> Value:
    return world.array(struct_values(world, self) or [])


@primitive("Struct#__at")
def member_at(world: World, self: RObject, index: int) -> Value:
    return read_ivar(world, self, f"%{index}")


@primitive("Struct#__store")
def store_member(world: World, self: RObject, index: int, value: Value) -> Value:
    world.set_ivar(self, f"%{index}", value)
    return value


@primitive("Struct#__fill", "Data#__fill")
def fill(world: World, self: RObject, values: RArray) -> Value:
    """Sets every member, with nil for those that `values` does not reach."""
    given = values.items[:]
    for index in range(len(struct_values(world, self) or [])):
        store_member(world, self, index, given[index] if index < len(given) else None)
    return None


@primitive("Symbol#__member_label")
def member_label(world: World, self: Symbol) -> Value:
    return world.string(self.name if is_name(self.name) else inspect_symbol(self.name))
