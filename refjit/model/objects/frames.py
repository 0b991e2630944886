"""Frames and closures, and the two interfaces by which a JIT attaches to the interpreter: `Store` and `Events`.

Invariants:
- A suspended frame's pc stays on its call, and `receive` completes that call.
- A literal block refers to a frame on the stack. Only a Proc or a Binding outlives one, through `Store.capture`.
"""

from __future__ import annotations

from collections.abc import Iterable

from attrs import define, field, frozen

from refjit.model.bytecode import Function, Send
from refjit.model.objects.values import Method, RArray, RModule, RObject, Slots, Value, Visibility


@define(eq=False)
class Nesting:
    """The lexical chain of class and module bodies, and what else a scope hands down to the code inside it."""

    module: RModule
    parent: Nesting | None
    refiners: tuple[RModule, ...] = ()  # the modules whose refinements are active, the latest first
    definee: RModule | None = None  # where `def` defines, if `class_eval` has moved that away from `module`
    defines_on_self: bool = False  # under `instance_eval`, `def` defines on the singleton class of self
    visibility: Visibility = Visibility.PUBLIC  # of the next `def`
    module_function: bool = False


@frozen(eq=False)
class Context:
    """All that is fixed about a frame before it runs. Interned by `World.context`; code is compiled per context."""

    function: Function
    nesting: Nesting
    method: Method | None  # the method that is running, or that lexically encloses this block
    strict: bool  # a method or a lambda: it checks its arity, and `return` ends it
    blocks: dict[Function, Context] = field(factory=dict, repr=False)  # remembered by `World.block_context`


@define(eq=False)
class Block:
    """A block as a frame receives it. A literal one has no `proc`, and has not captured `outer`."""

    context: Context
    outer: Frame
    proc: RProc | None = None


class RProc(RObject):
    __slots__ = ("block",)

    block: Block  # whose frame is captured, and whose `proc` is this object

    def contents(self) -> Iterable[object]:
        return self.block.context, self.block.outer


class Unwinding(RObject):
    """An exception in flight, or else a return of `value` from the frame at `depth`."""

    __slots__ = ("depth", "value")

    def __init__(self, cls: RModule, value: Value, depth: int | None) -> None:
        super().__init__(cls)
        self.value = value
        self.depth = depth

    def contents(self) -> Iterable[object]:
        return self.value, self.depth


class Frame:
    """Compare frames with `==`: the machine may hand out several views of one."""

    __slots__ = ("block", "caller", "code", "context", "depth", "outer", "pc", "slots")

    def __init__(
        self, context: Context, slots: Slots, caller: Frame | None, outer: Frame | None, block: Block | None
    ) -> None:
        self.context = context
        self.code = context.function.code
        self.slots = slots
        self.pc = 0  # stays on a call until it returns
        self.caller = caller
        self.depth: int = caller.depth + 1 if caller else 0
        self.outer = outer  # the lexical link of a block or an eval
        self.block = block

    def ancestor(self, levels: int) -> Frame:
        frame = self
        while levels:
            assert frame.outer is not None
            frame, levels = frame.outer, levels - 1
        return frame

    def home(self) -> Frame:
        """The outermost lexical ancestor, whose block `yield` calls."""
        frame = self
        while frame.outer is not None:
            frame = frame.outer
        return frame

    def send_to_result(self) -> Send | None:
        """The next use of the current instruction's result, if that is to send it a message without a block."""
        dst = self.code[self.pc].dst
        use = next((later for later in self.code[self.pc + 1 :] if dst in later.reads()), None)
        return use if isinstance(use, Send) and use.receiver == dst and use.block is None else None

    def receive(self, result: Value) -> None:
        """Completes the current instruction."""
        instruction = self.code[self.pc]
        if (dst := instruction.dst) is not None:
            self.slots[dst] = result
        self.pc += instruction.size

    def intercepts(self, unwinding: Unwinding) -> bool:
        """Whether the frame is waiting in compiled code, which takes over and later resumes the unwinding."""
        return False


class Store:
    """Where frames and objects live. This one, the reference, leaves it all to Python."""

    def push_frame(
        self, context: Context, slots: list[Value], caller: Frame | None, outer: Frame | None, block: Block | None
    ) -> Frame:
        return Frame(context, slots, caller, outer, block)

    def capture(self, frame: Frame) -> Frame:
        """The frame in a form that may outlive its call: context, self, locals, lexical link and block."""
        return frame

    def copy_items(self, target: RArray, where: slice, source: RArray, part: slice) -> None:
        """Replaces some items of one Array by some of another. A store may move them without reading them."""
        target.items[where] = source.items[part]

    def fill_items(self, target: RArray, where: slice, item: Value, count: int) -> None:
        """Replaces some items of an Array by `count` of the same."""
        target.items[where] = [item] * count

    def header_changed(self, value: RObject) -> None:
        """The object was frozen, or got a singleton class."""

    def collect(self, stress: bool | None = None) -> None:
        """Asks for a collection at the next poll; `stress` turns collecting at every poll on or off."""


class Events:
    """What can falsify compiled code. Each is reported after the change, except `frames_needed`."""

    def methods_changed(self) -> None:
        """Some method lookup may have a new answer."""

    def constant_changed(self, name: str | None) -> None:
        """Some lookup of the name, or of any name if None, may have a new answer."""

    def frames_needed(self) -> None:
        """A primitive is about to read or capture the locals of a frame that did not pass it a block."""

    def tracing_started(self) -> None:
        """A TracePoint was enabled."""
