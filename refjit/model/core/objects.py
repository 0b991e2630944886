"""What every object has: an identity, a class, instance variables, and copies."""

from refjit.model.core.coercion import name_argument
from refjit.model.core.keys import hash_code
from refjit.model.core.names import is_name
from refjit.model.core.numbers import is_number
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter.calls import call_builtin, invoke, read_ivar, write_ivar
from refjit.model.interpreter.conversion import is_programs
from refjit.model.interpreter.dispatch import is_primitive
from refjit.model.objects.copying import copy_members, copy_module
from refjit.model.objects.hierarchy import allocate, singleton_class
from refjit.model.objects.identity import identical, is_immediate
from refjit.model.objects.interning import interned, is_interned
from refjit.model.objects.lookup import find_method
from refjit.model.objects.values import ABSENT, Marker, RModule, RObject, RString, Symbol, Value, symbol, truthy
from refjit.model.objects.world import World, ivars_of
from refjit.model.registry import primitive


@primitive("BasicObject#==", "Module#==", "Kernel#eql?")
@primitive("BasicObject#equal?")
def is_identical(world: World, self: Value, other: Value) -> Value:
    return identical(self, other)


@primitive("BasicObject#!")
def negate(world: World, self: Value) -> Value:
    return not truthy(self)


@primitive("BasicObject#!=")
def is_unequal(world: World, self: Value, other: Value) -> Value:
    equal = find_method(world.class_of(self), "==")
    numbers = is_number(other) and (is_primitive(equal, "Integer#==") or is_primitive(equal, "Float#=="))
    strings = isinstance(other, RString) and is_primitive(equal, "String#==")
    if equal and (numbers or strings or is_primitive(equal, "BasicObject#==") or is_primitive(equal, "Symbol#==")):
        return not truthy(invoke(world, equal, self, [other]))  # these answer at once, with no frame
    return call_builtin(world, self, "__unequal", other)


@primitive("Kernel#nil?")
def is_nil(world: World, self: Value) -> Value:
    return False


@primitive("Kernel#itself")
def itself(world: World, self: Value) -> Value:
    return self


@primitive("Kernel#object_id", "BasicObject#__id__")
def object_id(world: World, self: Value) -> Value:
    if isinstance(self, RString) and is_interned(world, self):  # or its number would hang on when it is collected
        interned(world, self.text, self.encoding)
    if isinstance(self, RObject):
        return world.unspecified.object_id(world.number(self))
    if self is None or isinstance(self, bool):
        return {None: 4, True: 20, False: 0}[self]
    if isinstance(self, int) and is_immediate(self):
        return 2 * self + 1
    if isinstance(self, Symbol):
        number = int.from_bytes(f"\1{self.name}\x0c".encode())  # distinct from every other number given here
        return world.unspecified.object_id(number)
    raise Unsupported(f"the object_id of this {world.class_of(self).name}")


@primitive("Kernel#hash")
def identity_hash(world: World, self: Value) -> Value:
    assert not isinstance(self, Marker)
    return world.unspecified.hash(world.number(self) if isinstance(self, RObject) else hash_code(self))


@primitive("Kernel#class")
def class_of(world: World, self: Value) -> Value:
    return world.class_of(self).real


@primitive("Kernel#singleton_class", "BasicObject#__open_singleton")
def singleton_class_of(world: World, self: Value) -> Value:
    return singleton_class(world, self)


def _module(value: Value) -> RModule:
    if not isinstance(value, RModule):
        raise GuestError("TypeError", "class or module required")
    return value


@primitive("Kernel#is_a?", "Kernel#kind_of?")
def is_a(world: World, self: Value, module: Value) -> Value:
    return _module(module) in world.class_of(self).ancestors


@primitive("Kernel#instance_of?")
def is_instance_of(world: World, self: Value, module: Value) -> Value:
    return _module(module) is world.class_of(self).real


@primitive("Kernel#to_s")
def to_s(world: World, self: Value) -> Value:
    return tag(world, self)


@primitive("Kernel#__tag")
def tag(world: World, self: Value, rest: Value = None) -> Value:
    if not isinstance(self, RObject):
        raise Unsupported(f"the address of a {world.class_of(self).name}")
    return world.string(world.tag(self, "" if rest is None else name_argument(world, rest)))


@primitive("main.to_s", "main.inspect")
def main_to_s(world: World, self: Value) -> Value:
    return world.string("main")


@primitive("Kernel#freeze", "Module#freeze", "String#freeze")
def freeze(world: World, self: Value) -> Value:
    if isinstance(self, RObject):
        world.freeze(self)
    return self


@primitive("Kernel#frozen?")
def is_frozen(world: World, self: Value) -> Value:
    if isinstance(self, RModule) and self.attached is not None and self.attached.frozen:
        return True
    return not isinstance(self, RObject) or self.frozen


@primitive("Kernel#__check_frozen")
def check_frozen(world: World, self: Value) -> Value:
    if is_frozen(world, self):
        raise world.frozen_error(self)
    return self


def _ivar_name(world: World, holder: Value, value: Value) -> str:
    name = name_argument(world, value)
    if not (name.startswith("@") and is_name(name[1:])):
        message = f"'{name}' is not allowed as an instance variable name"
        raise GuestError("NameError", message, name=value, receiver=holder)
    return name


@primitive("Kernel#instance_variable_get")
def get_ivar(world: World, self: Value, name: Value) -> Value:
    return read_ivar(world, self, _ivar_name(world, self, name))


@primitive("Kernel#instance_variable_set")
def set_ivar(world: World, self: Value, name: Value, value: Value) -> Value:
    return write_ivar(world, self, _ivar_name(world, self, name), value)


@primitive("Kernel#instance_variable_defined?")
def has_ivar(world: World, self: Value, name: Value) -> Value:
    ivar = _ivar_name(world, self, name)
    return isinstance(self, RObject) and world.get_ivar(self, ivar) is not ABSENT


@primitive("Kernel#remove_instance_variable")
def remove_ivar(world: World, self: Value, name: Value) -> Value:
    ivar = _ivar_name(world, self, name)
    check_frozen(world, self)
    assert isinstance(self, RObject)
    if world.get_ivar(self, ivar) is ABSENT:
        message = f"instance variable {ivar} not defined"
        raise GuestError("NameError", message, name=symbol(ivar), receiver=self)
    return world.remove_ivar(self, ivar)


@primitive("Kernel#instance_variables")
def ivar_names(world: World, self: Value) -> Value:
    names = ivars_of(self) if isinstance(self, RObject) else {}
    return world.array(symbol(name) for name in names if not name.startswith(("%", "@@")))


@primitive("BasicObject#__field")
def get_field(world: World, self: Value, name: Symbol) -> Value:
    """The prelude's way to an ivar that the program cannot see."""
    return read_ivar(world, self, f"%{name.name}")


@primitive("BasicObject#__set_field")
def set_field(world: World, self: Value, name: Symbol, value: Value) -> Value:
    return write_ivar(world, self, f"%{name.name}", value)


@primitive("BasicObject#__field?")
def has_field(world: World, self: RObject, name: Symbol) -> Value:
    return world.get_ivar(self, f"%{name.name}") is not ABSENT


@primitive("Kernel#__copy")
def copy(world: World, self: Value, with_singleton: bool) -> Value:
    """What `dup` and `clone` hand to `initialize_copy`; nil for a value that is its own copy."""
    if not isinstance(self, RObject):
        return None
    if isinstance(self, RModule):
        if any(is_programs(self.cls, hook) for hook in ("inherited", "singleton_method_added", "method_added")):
            raise Unsupported("copying a class or a module that has hooks")
        duplicate: RObject = copy_module(world, self)
    else:
        duplicate = allocate(world, self.cls.real)
        if with_singleton and self.cls.attached is self:
            copy_members(self.cls, singleton_class(world, duplicate))
    if duplicate.cls.attached is duplicate:
        _copy_ivars(world, self.cls, duplicate.cls)
    _copy_ivars(world, self, duplicate)
    return duplicate


def _copy_ivars(world: World, source: RObject, duplicate: RObject) -> None:
    for name, value in ivars_of(source).items():
        if name != "%refined":  # refinements stay with the original
            world.set_ivar(duplicate, name, value)


@primitive("Kernel#initialize_copy")
def initialize_copy(world: World, self: Value, original: Value) -> Value:
    if not identical(self, original):
        check_frozen(world, self)
        if world.class_of(self).real is not world.class_of(original).real:
            raise GuestError("TypeError", "initialize_copy should take same class object")
    return self
