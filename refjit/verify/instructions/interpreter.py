"""One step of the interpreter on symbolic values.

An instruction that only moves values or control runs the model's own handler. One that looks into a value first has the
path fork on what it would find. A primitive, or an access to an object on the heap, is in `primitives.py`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from attrs import frozen

from refjit.abi import words as abi
from refjit.abi.layout import CacheField
from refjit.model import bytecode as op
from refjit.model.errors import GuestError, Unsupported
from refjit.model.interpreter import calls
from refjit.model.interpreter.globals import is_special
from refjit.model.interpreter.instructions import HANDLERS, call_arguments, passed_block
from refjit.model.objects.bodies import Bytecode, Closure, Primitive, Reader, Writer
from refjit.model.objects.frames import Block, Frame
from refjit.model.objects.values import ABSENT, TRANSFERRED, Method, RArray, RHash, RObject, Symbol, Visibility
from refjit.verify.instructions import memory, primitives, vectors, words
from refjit.verify.instructions.facts import has_items
from refjit.verify.instructions.lookups import Lookups
from refjit.verify.instructions.machine import Machine
from refjit.verify.instructions.paths import Unstated, Violation
from refjit.verify.instructions.premises import CacheRow
from refjit.verify.instructions.store import HeaderBlock, OutsideFrame, Symbolic, SymbolicWorld
from refjit.verify.instructions.terms import Term, apply, choice, equal, literal

_AS_THEY_ARE = (
    op.Literal,
    op.Move,
    op.GetOuter,
    op.SetOuter,
    op.NewArray,
    op.NewHash,
    op.LoopHead,
    op.Jump,
    op.Return,
    op.Break,
    op.ReturnFromMethod,
)
_TESTED = {op.Test.TRUTHY: (None, False), op.Test.NIL: (None,), op.Test.ABSENT: (ABSENT,)}


class Event(NamedTuple):
    message: str
    values: tuple[Term, ...] = ()  # for its braces


@frozen
class CachedCall:
    """A call of whichever method a site cache has for the receiver's class."""

    row: CacheRow
    slots: list[Symbolic]
    block: Any


class Interpreter:
    def __init__(self, world: SymbolicWorld, machine: Machine) -> None:
        self.world = world
        self.path = world.path
        self.lookups = Lookups(world, machine)
        self.used_cache = machine.used_cache
        self.cached_call: CachedCall | None = None
        self.passed_loop_head = False
        self.last = Event("")  # what the latest step did

    def step(self) -> None:
        world = self.world
        frame = world.frame
        if self.cached_call:
            raise Violation("it counts a step of a method that it has only called")
        instruction = frame.code[frame.pc]
        self.passed_loop_head |= isinstance(instruction, op.LoopHead)
        try:
            if isinstance(instruction, _AS_THEY_ARE):
                result = HANDLERS[type(instruction)](world, frame, instruction)
            elif handler := _HANDLERS.get(type(instruction)):
                result = handler(self, frame, instruction)
            else:
                raise Unstated(f"it performs {type(instruction).__name__} itself")
        except GuestError as error:
            self.last = Event(f"raises {error.class_name}")
            raise Violation(f"it goes on, where the interpreter raises {error.class_name}") from None
        except Unsupported:
            raise Violation("it goes on, where the interpreter refuses the program") from None
        if result is TRANSFERRED:
            now = world.frame
            self.last = Event(
                "returns" if now is world.caller else f"goes on at pc {now.pc} of {now.context.function.name}"
            )
        else:
            self.last = (
                Event("gives a new object") if isinstance(result, RObject) else Event("gives {}", (world.word(result),))
            )
            frame.receive(result)

    def _branch(self, frame: Frame, branch: op.Branch) -> Symbolic:
        slots, value = frame.slots, self.world.among(frame.slots[branch.src], _TESTED[branch.test])
        frame.slots = [value] * (branch.src + 1)  # only for the handler to see
        HANDLERS[op.Branch](self.world, frame, branch)
        frame.slots = slots
        return TRANSFERRED

    def _element(self, frame: Frame, instruction: op.Element) -> Symbolic:
        return vectors.item(self.world, frame.slots[instruction.src], instruction.index)

    def _constant(self, frame: Frame, instruction: op.GetConstant) -> Symbolic:
        scope = None if instruction.scope is None else self.world.module(frame.slots[instruction.scope])
        return self.world.existing(self.lookups.constant(frame.context, scope, instruction.name))

    def _global(self, frame: Frame, instruction: op.GetGlobal | op.SetGlobal) -> Symbolic:
        table = self.world.real.globals
        if is_special(instruction.name) or instruction.name not in table.cls.ivar_indices:
            raise Violation(f"it touches {instruction.name}, which has no plain place in the table of globals")
        value: list[Symbolic] = [frame.slots[instruction.src]] if isinstance(instruction, op.SetGlobal) else []
        index = literal(table.cls.ivar_indices[instruction.name])
        return vectors.access_ivar(self.world, self.world.existing(table), index, *value)

    def _ivar(self, frame: Frame, instruction: op.GetIvar | op.SetIvar) -> Symbolic:
        holder: Symbolic = frame.slots[op.SELF]
        value = [frame.slots[instruction.src]] if isinstance(instruction, op.SetIvar) else []
        if row := self._cache_hit(frame, instruction, holder):
            return vectors.access_ivar(self.world, holder, row[CacheField.TARGET], *value)
        return self._access(holder, instruction.name, value)

    def _access(self, holder: Symbolic, name: str, value: list[Symbolic]) -> Symbolic:
        world = self.world
        cls = world.class_of(holder)
        if (index := cls.ivar_indices.get(name)) is None or has_items(cls):
            raise Violation(f"it touches {name} of {{}}, which has no place for that", world.shown_word(holder))
        if not isinstance(holder, RObject):
            return vectors.access_ivar(world, world.word(holder), literal(index), *value)
        if index < len(holder.ivars):
            holder.ivars[index] = world.among(holder.ivars[index], [ABSENT])
        return calls.write_ivar(world, holder, name, *value) if value else calls.read_ivar(world, holder, name)

    def _cache_hit(self, frame: Frame, instruction: op.Instruction, receiver: Symbolic) -> CacheRow | None:
        cache = self.world.subject.host.site_caches.caches.get((instruction, frame.context))
        if not (self.used_cache and cache) or isinstance(receiver, RObject):
            return None
        self.lookups.site_cache(instruction, frame.context)
        row = CacheRow(self.world.start, cache, self.world.word(receiver))
        self.path.demand(row.is_hit, "it uses a row of a site cache that is not current, or not for this class")
        return row

    # Calls

    def _arguments(self, frame: Frame, call: op.Call) -> tuple[list[Symbolic], bool]:
        spread = [(call.arguments[position], RArray) for position in call.splats]
        for slot, kind in spread + [(call.arguments[-1], RHash)] * call.keywords if call.arguments else ():
            if not isinstance(frame.slots[slot], kind):
                raise Violation("it passes on a splat, and has not tested what that holds")
        return call_arguments(self.world, frame, call)

    def block(self, frame: Frame, call: op.Call) -> Any:
        if not isinstance(call.block, int):
            return call.block and passed_block(self.world, frame, call.block)
        proc = self.world.word(frame.slots[call.block])
        return HeaderBlock(choice(equal(proc, abi.NIL), literal(0), proc), literal(0))

    def _send(self, frame: Frame, send: op.Send) -> Symbolic:
        receiver, block = frame.slots[send.receiver], self.block(frame, send)
        if row := self._cache_hit(frame, send, receiver):
            arguments = [frame.slots[slot] for slot in send.arguments]
            if self.path.decide(equal(row[CacheField.CONTEXT], 0)):
                return vectors.access_ivar(
                    self.world, self.world.word(receiver), row[CacheField.TARGET], *arguments[:1]
                )
            self.cached_call = CachedCall(row, [receiver, *arguments], block)
            return TRANSFERRED
        method = self.lookups.callee(self.world.class_of(receiver), send, frame.context)
        if method and send.lookup is op.Lookup.PUBLIC and method.visibility is not Visibility.PUBLIC:
            raise Violation(f"it calls {send.name}, which is {method.visibility.name.lower()}")
        return self._invoke(method, receiver, *self._arguments(frame, send), block)

    def _invoke(
        self, method: Method | None, receiver: Symbolic, arguments: list[Symbolic], keywords: bool, block: Any
    ) -> Symbolic:
        world = self.world
        match method and method.body, arguments:
            case Bytecode() | Closure(), _:
                assert method
                return calls.invoke(world, method, receiver, arguments, keywords, block)
            case (Reader(name), []) | (Writer(name), [_]):
                return self._access(receiver, name, arguments)
            case Primitive("BasicObject#__send__"), [Symbol() as name, *rest]:
                named = self.lookups.named(world.class_of(receiver), name.name, world.frame.context.nesting.refiners)
                return self._invoke(named, receiver, rest, keywords, block)
            case Primitive("Proc#call"), _:
                return self._call_block(self._known(HeaderBlock(receiver, literal(0))), arguments, keywords, block)
            case Primitive() as primitive, _ if not keywords and not (block and primitive.takes_block):
                return primitives.perform(world, self.lookups, primitive, receiver, arguments)
            case Primitive(label), _:
                raise Unstated(f"it performs {label} with keywords or a block")
        raise Violation("it goes on, where the interpreter finds no method to call with these arguments")

    def _yield(self, frame: Frame, call: op.Yield) -> Symbolic:
        return self._call_block(self._known(frame.home().block), *self._arguments(frame, call), None)

    def _known(self, block: Any) -> Block:
        """Forks on the block's context."""
        if block is None or (isinstance(block, HeaderBlock) and self.path.decide(equal(block.word, 0))):
            raise GuestError("LocalJumpError", "")
        if isinstance(block, Block):
            return block
        context, outer = block.word, block.outer
        if not self.path.decide(words.is_fixnum(context)):
            context, outer = apply(memory.PROC_CONTEXT, context), apply(memory.PROC_OUTER, context)
        word, contexts = self.path.choose(context), self.world.names.contexts.things
        if not word & 1 or word >> 1 >= len(contexts) or contexts[word >> 1].function.kind is not op.FunctionKind.BLOCK:
            raise Violation("it calls a block that it has not tested")
        return Block(contexts[word >> 1], OutsideFrame(self.world, outer))

    def _call_block(self, callee: Block, arguments: list[Symbolic], keywords: bool, block: Any) -> Symbolic:
        frame, parameters = self.world.frame, callee.context.function.parameters
        if parameters.spreads and not callee.context.strict:
            call = frame.code[frame.pc]
            if isinstance(call, op.Send) and call.keywords and not keywords:
                raise Violation("it drops an empty `**`, which changes how the block spreads its argument")
            if len(arguments) == 1 + keywords and not isinstance(arguments[0], RArray):
                arguments = [self._leading_items(arguments[0], parameters), *arguments[1:]]
        return calls.call_block(self.world, callee, arguments, keywords, block)

    def _leading_items(self, array: Symbolic, parameters: op.Parameters) -> RArray:
        """A block with only plain parameters cannot tell these from the whole Array."""
        if self.world.class_of(array).instance_type is not RArray:
            raise Violation("it passes {} to a block, which might spread it by to_ary", self.world.shown_word(array))
        if parameters.count != parameters.required:
            raise Violation("it spreads {} over a block's parameters, and has not tested its length", array)
        return self.world.array([vectors.item(self.world, array, index) for index in range(parameters.required)])


_HANDLERS: dict[type[op.Instruction], Callable[[Interpreter, Frame, Any], Symbolic]] = {
    op.Branch: Interpreter._branch,
    op.Element: Interpreter._element,
    op.GetConstant: Interpreter._constant,
    op.GetGlobal: Interpreter._global,
    op.SetGlobal: Interpreter._global,
    op.GetIvar: Interpreter._ivar,
    op.SetIvar: Interpreter._ivar,
    op.Send: Interpreter._send,
    op.Operator: Interpreter._send,
    op.Yield: Interpreter._yield,
}
