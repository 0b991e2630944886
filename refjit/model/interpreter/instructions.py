"""The interpreter's loop, and a handler for each instruction. The reference and the machine both run it.

A handler returns the instruction's result, or TRANSFERRED if it has moved control itself.

Invariant: between two instructions, all state is in the frames and the world. So a deopt can resume here at any pc,
and compiled code's generic path for any instruction is one `step`.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, BlockSource, Function, Lookup, Test
from refjit.model.core.encodings import known
from refjit.model.errors import GuestError, RefjitError
from refjit.model.interpreter.backtrace import program_position
from refjit.model.interpreter.calls import call_block, enter, invoke, read_ivar, report_event, write_ivar
from refjit.model.interpreter.constants import missing_constant, module_argument
from refjit.model.interpreter.definitions import define_function
from refjit.model.interpreter.dispatch import call_found
from refjit.model.interpreter.globals import check_read, check_write, is_special
from refjit.model.interpreter.splats import check_origin
from refjit.model.interpreter.unwinding import break_out, leave, raise_error, rethrow, return_from_method, unwind
from refjit.model.objects.frames import Block, Frame, Nesting, RProc, Unwinding
from refjit.model.objects.interning import interned
from refjit.model.objects.lookup import find_callee, find_constant
from refjit.model.objects.values import ABSENT, TRANSFERRED, RArray, RHash, RModule, Value, Visibility, symbol
from refjit.model.objects.world import World

InstructionT = TypeVar("InstructionT", bound=op.Instruction)
Handler = Callable[[World, Frame, InstructionT], Value]

_TRUTHY = Test.TRUTHY  # reading an Enum's member is slow
HANDLERS: dict[type[op.Instruction], Handler[Any]] = {}


def run_until(world: World, clock: int) -> None:
    """Runs until `clock` bytecodes have started. Raises `Finished` when the program ends."""
    while world.clock < clock:
        world.clock += 1
        frame = world.frame
        instruction = frame.code[frame.pc]
        try:
            result = HANDLERS[type(instruction)](world, frame, instruction)
        except GuestError as error:
            raise_error(world, error)
        except RefjitError as error:
            error.position = error.position or program_position(frame)
            raise
        else:
            if result is not TRANSFERRED:
                frame.receive(result)


def step(world: World) -> None:
    run_until(world, world.clock + 1)


def _executes(*kinds: type[InstructionT]) -> Callable[[Handler[InstructionT]], Handler[InstructionT]]:
    def register(handler: Handler[InstructionT]) -> Handler[InstructionT]:
        HANDLERS.update(dict.fromkeys(kinds, handler))
        return handler

    return register


@_executes(op.Literal)
def _literal(world: World, frame: Frame, instruction: op.Literal) -> Value:
    return instruction.value


@_executes(op.Move)
def _move(world: World, frame: Frame, instruction: op.Move) -> Value:
    return frame.slots[instruction.src]


@_executes(op.GetOuter)
def _get_outer(world: World, frame: Frame, instruction: op.GetOuter) -> Value:
    return frame.ancestor(instruction.levels).slots[instruction.slot]


@_executes(op.SetOuter)
def _set_outer(world: World, frame: Frame, instruction: op.SetOuter) -> Value:
    world.outer_writes += 1
    frame.ancestor(instruction.levels).slots[instruction.slot] = frame.slots[instruction.src]
    return None


@_executes(op.GetIvar)
def _get_ivar(world: World, frame: Frame, instruction: op.GetIvar) -> Value:
    return read_ivar(world, frame.slots[SELF], instruction.name)


@_executes(op.SetIvar)
def _set_ivar(world: World, frame: Frame, instruction: op.SetIvar) -> Value:
    return write_ivar(world, frame.slots[SELF], instruction.name, frame.slots[instruction.src])


@_executes(op.GetGlobal)
def _get_global(world: World, frame: Frame, instruction: op.GetGlobal) -> Value:
    if is_special(instruction.name):
        check_read(world, instruction.name)
    return read_ivar(world, world.globals, instruction.name)


@_executes(op.SetGlobal)
def _set_global(world: World, frame: Frame, instruction: op.SetGlobal) -> Value:
    if is_special(instruction.name):
        check_write(instruction.name, frame.slots[instruction.src])
    return write_ivar(world, world.globals, instruction.name, frame.slots[instruction.src])


@_executes(op.GetConstant)
def _get_constant(world: World, frame: Frame, instruction: op.GetConstant) -> Value:
    nesting = frame.context.nesting
    scope = None if instruction.scope is None else module_argument(frame.slots[instruction.scope])
    site = world.constant_sites.get(instruction)
    if site is not None and site[0] is nesting and site[1] is scope:
        return site[2]
    value = find_constant(nesting, scope, instruction.name)
    if value is ABSENT:
        return missing_constant(world, nesting, scope, instruction.name)
    world.constant_sites[instruction] = nesting, scope, value
    return value


@_executes(op.NewString)
def _new_string(world: World, frame: Frame, instruction: op.NewString) -> Value:
    if instruction.shared:
        return interned(world, instruction.text, known(instruction.encoding))
    string = world.string(instruction.text, instruction.encoding)
    string.chilled = not frame.context.function.in_prelude
    return string


@_executes(op.NewArray)
def _new_array(world: World, frame: Frame, instruction: op.NewArray) -> Value:
    return world.array([frame.slots[slot] for slot in instruction.items])


@_executes(op.NewHash)
def _new_hash(world: World, frame: Frame, instruction: op.NewHash) -> Value:
    pairs = zip(instruction.keys, instruction.values, strict=True)
    return world.hash({key: (key, frame.slots[slot]) for key, slot in pairs})


@_executes(op.Element)
def _element(world: World, frame: Frame, instruction: op.Element) -> Value:
    array = frame.slots[instruction.src]
    assert isinstance(array, RArray)
    return array.items[instruction.index] if instruction.index < len(array.items) else None


@_executes(op.Send)
def _send(world: World, frame: Frame, send: op.Send) -> Value:
    receiver = frame.slots[send.receiver]
    cls = world.class_of(receiver)
    arguments, keywords = call_arguments(world, frame, send)
    block = None if send.block is None else passed_block(world, frame, send.block)
    site = world.call_sites.get(send)
    if site is not None and site[0] is cls and site[1] is frame.context:
        return invoke(world, site[2], receiver, arguments, keywords, block)
    method = find_callee(cls, send, frame.context)
    if method is not None and (method.visibility is Visibility.PUBLIC or send.lookup is not Lookup.PUBLIC):
        world.call_sites[send] = cls, frame.context, method
    return call_found(world, method, send.lookup, receiver, send.name, arguments, keywords, block)


@_executes(op.Operator)
def _operator(world: World, frame: Frame, send: op.Operator) -> Value:
    """A short cut for the commonest send: it has one operand, and its site has seen the receiver's class."""
    site = world.call_sites.get(send)
    if site is not None and len(send.arguments) == 1:
        cls, context, method = site
        receiver = frame.slots[send.receiver]
        if context is frame.context and cls is world.class_of(receiver):
            return invoke(world, method, receiver, [frame.slots[send.arguments[0]]])
    return _send(world, frame, send)


@_executes(op.Yield)
def _yield(world: World, frame: Frame, call: op.Yield) -> Value:
    block = frame.home().block
    if block is None:
        raise GuestError("LocalJumpError", "no block given (yield)", reason=symbol("noreason"))
    return call_block(world, block, *call_arguments(world, frame, call))


def call_arguments(world: World, frame: Frame, call: op.Call) -> tuple[list[Value], bool]:
    slots = frame.slots
    arguments = []
    for slot in call.arguments:  # a comprehension would cost a call
        arguments.append(slots[slot])
    if not (call.splats or call.keywords):
        return arguments, False
    last = arguments[-1]
    for position in sorted(call.splats, reverse=True):
        array = arguments[position]
        assert isinstance(array, RArray)
        if array.ivars:
            check_origin(world, array)
        arguments[position : position + 1] = array.items[:]
    if not call.keywords:
        ends_in_splat = len(call.arguments) - 1 in call.splats and isinstance(last, RArray) and len(last.items) > 0
        written = not (isinstance(call, op.Send) and call.lookup is Lookup.BUILTIN)
        return _restore_keywords(frame, arguments) if ends_in_splat and written else (arguments, False)
    keywords = arguments[-1]
    assert isinstance(keywords, RHash)
    if keywords.ivars:
        check_origin(world, keywords)
    return (arguments, True) if keywords.entries or _calls_block(frame, call) else (arguments[:-1], False)


def _restore_keywords(frame: Frame, arguments: list[Value]) -> tuple[list[Value], bool]:
    """A Hash that `ruby2_keywords` has flagged is keywords again at the end of a splat."""
    last = arguments[-1]
    if not (isinstance(last, RHash) and last.flagged) or frame.context.function.in_prelude:
        return arguments, False
    return (arguments, True) if last.entries else (arguments[:-1], False)


def _calls_block(frame: Frame, call: op.Call) -> bool:
    """Whether the program itself is calling a block, whose binding can tell an empty `**` from none."""
    if frame.context.function.in_prelude:
        return False
    if not isinstance(call, op.Send):
        return True
    return isinstance(frame.slots[call.receiver], RProc) and call.name in ("call", "[]", "yield", "===")


def passed_block(world: World, frame: Frame, source: Function | BlockSource | int) -> Block | None:
    if isinstance(source, Function):
        return Block(world.block_context(source, frame.context), frame)
    if source is BlockSource.OWN:
        return frame.home().block
    proc = frame.slots[source]
    return proc.block if isinstance(proc, RProc) else None


@_executes(op.Define)
def _define(world: World, frame: Frame, instruction: op.Define) -> Value:
    target = frame.slots[instruction.src] if instruction.singleton else ABSENT
    return define_function(world, instruction.function, target)


@_executes(op.RunBody)
def _run_body(world: World, frame: Frame, instruction: op.RunBody) -> Value:
    module = frame.slots[instruction.src]
    assert isinstance(module, RModule)
    nesting = Nesting(module, frame.context.nesting, frame.context.nesting.refiners)
    return enter(world, world.context(instruction.function, nesting, None, False), module, [])


@_executes(op.LoopHead)
def _loop_head(world: World, frame: Frame, instruction: op.LoopHead) -> Value:
    return None


@_executes(op.Jump)
def _jump(world: World, frame: Frame, instruction: op.Jump) -> Value:
    frame.pc = instruction.target
    return TRANSFERRED


@_executes(op.Branch)
def _branch(world: World, frame: Frame, branch: op.Branch) -> Value:
    value = frame.slots[branch.src]
    if branch.test is _TRUTHY:
        outcome = value is not None and value is not False
    else:
        outcome = value is (None if branch.test is Test.NIL else ABSENT)
    frame.pc = branch.target if outcome == branch.when else frame.pc + 1
    return TRANSFERRED


@_executes(op.Return)
def _return(world: World, frame: Frame, instruction: op.Return) -> Value:
    result = frame.slots[instruction.src]
    if world.tracing and report_event(world, world.unwinding(result, frame.depth)):
        return TRANSFERRED
    return leave(world, result)


@_executes(op.Break)
def _break(world: World, frame: Frame, instruction: op.Break) -> Value:
    return break_out(world, frame, frame.slots[instruction.src])


@_executes(op.ReturnFromMethod)
def _return_from_method(world: World, frame: Frame, instruction: op.ReturnFromMethod) -> Value:
    return return_from_method(world, frame, frame.slots[instruction.src])


@_executes(op.Rethrow)
def _rethrow(world: World, frame: Frame, instruction: op.Rethrow) -> Value:
    caught = frame.slots[instruction.src]
    return unwind(world, caught) if isinstance(caught, Unwinding) else rethrow(world, caught)
