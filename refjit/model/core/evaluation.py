"""Running code in another scope: `instance_eval`, `class_eval`, `eval` and bindings."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from attrs import evolve

from refjit.model.bytecode import SELF, Call, Function, FunctionKind, Yield
from refjit.model.core.coercion import name_argument, small_argument, string_argument, string_object, type_name
from refjit.model.core.names import is_name
from refjit.model.errors import BadInput, GuestError, Position, Unsupported, error_without_message
from refjit.model.interpreter.arguments import arity_error
from refjit.model.interpreter.calls import call_builtin, enter
from refjit.model.objects.frames import Block, Frame, Nesting, RProc
from refjit.model.objects.hierarchy import singleton_class
from refjit.model.objects.interning import is_interned
from refjit.model.objects.values import ABSENT, RModule, RObject, Value, symbol
from refjit.model.objects.world import World
from refjit.model.registry import primitive
from refjit.model.syntax import compile_eval
from refjit.model.syntax.failures import Unreadable

# Every run in a process shares the result, as it shares any other Function.
_compile = lru_cache(maxsize=4096)(compile_eval)


class RBinding(RObject):
    """Locals added to it live in further captured frames, each lexically inside the last."""

    __slots__ = ("frame",)

    def __init__(self, world: World, frame: Frame) -> None:
        super().__init__(world.classes["Binding"])
        self.frame = world.store.capture(frame)

    def contents(self) -> Iterable[object]:
        return (self.frame,)


def run_block(
    world: World, block: Block, receiver: Value, definee: RModule | None, arguments: list[Value], keywords: bool = False
) -> Value:
    """Runs the block with another self. Its `def` goes to `definee`, or else to the singleton class of self."""
    source = block.context
    wanted = evolve(source.nesting, definee=definee, defines_on_self=definee is None)
    context = world.context(source.function, world.nesting(wanted, source.function), source.method, source.strict)
    return enter(world, context, receiver, arguments, keywords, None, block.outer)


def _yielded(block: Block | None) -> Block:
    if block is None:
        raise GuestError("LocalJumpError", "no block given", reason=symbol("noreason"))
    return block


@primitive("BasicObject#instance_exec")
def instance_exec(world: World, self: Value, *arguments: Value, keywords: bool, block: Block | None) -> Value:
    return run_block(world, _yielded(block), self, None, list(arguments), keywords)


@primitive("Module#class_exec", "Module#module_exec")
def class_exec(world: World, self: RModule, *arguments: Value, keywords: bool, block: Block | None) -> Value:
    return run_block(world, _yielded(block), self, self, list(arguments), keywords)


def _check_eval_arguments(arguments: tuple[Value, ...], block: Block | None) -> None:
    least, most = (0, 0) if block else (1, 3)
    if not least <= len(arguments) <= most:
        raise arity_error(len(arguments), least, most)


@primitive("BasicObject#instance_eval")
def instance_eval(world: World, self: Value, *arguments: Value, block: Block | None) -> Value:
    _check_eval_arguments(arguments, block)
    if block is not None:
        return run_block(world, block, self, None, [self])
    has_singleton = isinstance(self, RObject) and not is_interned(world, self)
    module = singleton_class(world, self) if has_singleton else world.class_of(self)
    return _evaluate(world, _callers_frame(world), self, module, *arguments)


@primitive("Module#class_eval", "Module#module_eval")
def class_eval(world: World, self: RModule, *arguments: Value, block: Block | None) -> Value:
    _check_eval_arguments(arguments, block)
    if block is not None:
        return run_block(world, block, self, self, [self])
    return _evaluate(world, _callers_frame(world), self, self, *arguments)


@primitive("Kernel#eval")
def evaluate(
    world: World, self: Value, source: Value, binding: Value = None, file: Value = None, line: Value = 1
) -> Value:
    if isinstance(binding, RBinding):
        return evaluate_in_binding(world, binding, source, file, line)
    string_argument(world, source)
    if binding is not None:
        raise GuestError("TypeError", f"wrong argument type {type_name(world, binding)} (expected binding)")
    return _evaluate(world, _callers_frame(world), self, None, source, file, line)


@primitive("Binding#eval")
def evaluate_in_binding(world: World, self: RBinding, source: Value, file: Value = None, line: Value = 1) -> Value:
    result = _evaluate(world, self.frame, self.frame.slots[SELF], None, source, file, line)
    if world.frame.context.function.local_count > 1:
        world.log(self)
        self.frame = world.store.capture(world.frame)
    return result


def _callers_frame(world: World) -> Frame:
    world.events.frames_needed()
    return _programs(world.frame)


def _programs(frame: Frame) -> Frame:
    if frame.context.function.in_prelude:
        raise Unsupported("reaching for the local variables of a core method")
    return frame


def _evaluate(
    world: World,
    outer: Frame,
    receiver: Value,
    body: RModule | None,
    source: Value,
    file: Value = None,
    line: Value = 1,
) -> Value:
    """Runs source text lexically inside `outer` and, if there is one, inside the module `body`."""
    text = string_argument(world, source)
    site: Position = world.frame.code[world.frame.pc].position
    name = f"(eval at {site.file}:{site.line})" if file is None else string_argument(world, file)
    _refuse_slotless_block(outer, text)
    _refuse_pending_default(outer, text)
    scopes = tuple(frame.context.function.local_names for frame in _lexical_chain(outer))
    try:
        function: Function = _compile(
            text, name, small_argument(world, line), scopes, string_object(world, source).encoding
        )
    except BadInput as error:
        raise syntax_error(error, "eval") from None
    if outer.home().context.function.kind is not FunctionKind.METHOD and _yields(function):
        raise Unsupported("yield in an eval outside any method")
    nesting = outer.context.nesting
    if body is not None:
        nesting = world.nesting(Nesting(body, nesting, nesting.refiners), function)
    return enter(world, world.context(function, nesting, outer.context.method, False), receiver, [], outer=outer)


def syntax_error(error: BadInput, where: str) -> Exception:
    """What the program gets. On tree-sitter's word alone, the text may yet be valid."""
    if isinstance(error, Unreadable):
        return Unsupported(f"text inside {where} that may be a syntax error, at {error.position}")
    return error_without_message("SyntaxError")


def _yields(function: Function) -> bool:
    calls = [instruction for instruction in function.code if isinstance(instruction, Call)]
    return any(isinstance(call, Yield) or (isinstance(call.block, Function) and _yields(call.block)) for call in calls)


def _lexical_chain(frame: Frame | None) -> Iterator[Frame]:
    while frame is not None:
        yield frame
        frame = frame.outer


def _refuse_pending_default(frame: Frame | None, text: str) -> None:
    """A parameter whose default is still to come holds a marker, which must not get out as a value."""
    while frame is not None:
        for slot, name in enumerate(frame.context.function.local_names):
            if frame.slots[slot] is ABSENT and name in re.findall(r"\w+", text):
                raise Unsupported(f"an eval that names the parameter {name} before it has its default")
        frame = frame.outer


def _refuse_slotless_block(frame: Frame, mentions: str | None) -> None:
    """A block parameter that its method only passes on is no local variable here."""
    for scope in _lexical_chain(frame):
        function = scope.context.function
        name = function.parameters.block_name
        if name and is_name(name) and name not in function.local_names and (mentions is None or name in mentions):
            raise Unsupported(f"reaching for the block parameter {name}")


@primitive("Kernel#binding")
def binding_of_caller(world: World, self: Value) -> Value:
    return RBinding(world, _callers_frame(world))


@primitive("Proc#binding")
def binding_of_proc(world: World, self: RProc) -> Value:
    world.events.frames_needed()
    return RBinding(world, _programs(self.block.outer))


@primitive("Binding#dup", "Binding#clone")
def copy_binding(world: World, self: RBinding) -> Value:
    if self.frozen or self.ivars or self.cls.attached:
        raise Unsupported("copying a Binding that has state of its own")
    return RBinding(world, self.frame)


@primitive("Binding#receiver")
def receiver_of(world: World, self: RBinding) -> Value:
    return self.frame.slots[SELF]


def _locals(frame: Frame, mentions: str | None = None) -> dict[str, tuple[Frame, int]]:
    _refuse_slotless_block(frame, mentions)
    places: dict[str, tuple[Frame, int]] = {}
    for scope in _lexical_chain(frame):
        function = scope.context.function
        for slot in function.listed_slots:
            if not (name := function.local_names[slot]).startswith("%"):
                places.setdefault(name, (scope, slot))
    return places


@primitive("Kernel#local_variables")
def locals_of_caller(world: World, self: Value) -> Value:
    return world.array(map(symbol, _locals(_callers_frame(world))))


@primitive("Binding#local_variables")
def locals_of_binding(world: World, self: RBinding) -> Value:
    return world.array(map(symbol, _locals(self.frame)))


def _place(world: World, binding: RBinding, value: Value) -> tuple[Frame, int] | None:
    name = name_argument(world, value)
    if not is_name(name) or name[0].isupper():
        message = f"wrong local variable name '{name}' for {world.tag(binding)}"
        raise GuestError("NameError", message, name=symbol(name), receiver=binding)
    if name[0] == "_" and name[1:].isdigit():
        raise Unsupported("a numbered parameter in a Binding")
    return _locals(binding.frame, name).get(name)


@primitive("Binding#local_variable_defined?")
def has_local(world: World, self: RBinding, name: Value) -> Value:
    return _place(world, self, name) is not None


@primitive("Binding#local_variable_get")
def get_local(world: World, self: RBinding, name: Value) -> Value:
    place = _place(world, self, name)
    if place is None:
        text = name_argument(world, name)
        message = f"local variable '{text}' is not defined for {world.tag(self)}"
        raise GuestError("NameError", message, name=symbol(text), receiver=self)
    world.events.frames_needed()
    value = place[0].slots[place[1]]
    return None if value is ABSENT else value


@primitive("Binding#local_variable_set")
def set_local(world: World, self: RBinding, name: Value, value: Value) -> Value:
    place = _place(world, self, name)
    world.modify(self)
    if place is None:
        return call_builtin(world, self, "__add_local", name, value)
    world.events.frames_needed()
    place[0].slots[place[1]] = value
    return value
