"""Register bytecode.

A frame's slots are self, then parameters, then other locals, then temporaries. Only `Move` and `SetOuter` write a
local: every other `dst` is a temporary, so a result never lands in a frame that its own call may have captured.

Calls take two units and everything else one. Loops are properly nested, and every backward jump goes to a `LoopHead`.
"""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import ClassVar

from attrs import define, field, frozen

from refjit.model.errors import Position
from refjit.model.objects.encodings import Encoding
from refjit.model.objects.values import Symbol

SELF = 0
SENDERS = "send", "__send__"
MATCH_GLOBAL = re.compile(r"\$(?:[1-9]\d*|[&`'+])")  # spelt as globals, but parts of the last match


@frozen(eq=False)
class Instruction:
    size: ClassVar[int] = 1
    dst: int | None = field(default=None, kw_only=True)
    position: Position = field(kw_only=True, repr=False)

    def reads(self) -> tuple[int, ...]:
        """The slots of its own frame that the instruction reads."""
        return ()


@frozen(eq=False)
class Unary(Instruction):
    src: int

    def reads(self) -> tuple[int, ...]:
        return (self.src,)


class Padding(Instruction):
    """The second unit of a call. It never runs."""

    __slots__ = ()


@frozen(eq=False)
class Literal(Instruction):
    value: int | float | bool | Symbol | None


class Move(Unary):
    __slots__ = ()


@frozen(eq=False)
class GetOuter(Instruction):
    """Reads a local of the frame `levels` lexical links out."""

    levels: int
    slot: int


@frozen(eq=False)
class SetOuter(Unary):
    levels: int
    slot: int


@frozen(eq=False)
class GetIvar(Instruction):
    name: str

    def reads(self) -> tuple[int, ...]:
        return (SELF,)


@frozen(eq=False)
class SetIvar(Unary):
    name: str

    def reads(self) -> tuple[int, ...]:
        return SELF, self.src


@frozen(eq=False)
class GetGlobal(Instruction):
    name: str


@frozen(eq=False)
class SetGlobal(Unary):
    name: str


@frozen(eq=False)
class GetConstant(Instruction):
    """Looks in the module that slot `scope` holds, or else lexically."""

    name: str
    scope: int | None = None

    def reads(self) -> tuple[int, ...]:
        return () if self.scope is None else (self.scope,)


@frozen(eq=False)
class NewString(Instruction):
    text: str
    encoding: Encoding | None = None
    shared: bool = False  # a frozen literal, which gives the same String each time


@frozen(eq=False)
class NewArray(Instruction):
    items: tuple[int, ...]

    def reads(self) -> tuple[int, ...]:
        return self.items


@frozen(eq=False)
class NewHash(Instruction):
    """A Hash whose keys are distinct Symbols."""

    keys: tuple[Symbol, ...]
    values: tuple[int, ...]

    def reads(self) -> tuple[int, ...]:
        return self.values


@frozen(eq=False)
class Element(Unary):
    """Item `index` of the Array in `src`, or nil past its end."""

    index: int


class Lookup(Enum):
    """How a call finds its method."""

    PUBLIC = auto()
    SELF = auto()  # private methods too
    BARE = auto()  # the same, for a name that could have been a variable
    BUILTIN = auto()  # the core library's own definition, whatever the program has redefined
    SUPER = auto()


class BlockSource(Enum):
    OWN = auto()  # the block of the enclosing method, passed on without becoming a Proc


@frozen(eq=False)
class Call(Instruction):
    """Splatted operands already hold Arrays. With `keywords`, the last operand holds a Hash, dropped if empty."""

    size: ClassVar[int] = 2
    arguments: tuple[int, ...] = field(default=(), kw_only=True)
    splats: frozenset[int] = field(default=frozenset(), kw_only=True)  # positions in `arguments`
    keywords: bool = field(default=False, kw_only=True)
    block: Function | BlockSource | int | None = field(default=None, kw_only=True)  # a slot holds a Proc or nil

    def reads(self) -> tuple[int, ...]:
        return (*self.arguments, self.block) if isinstance(self.block, int) else self.arguments


@frozen(eq=False)
class Send(Call):
    receiver: int
    name: str
    lookup: Lookup = Lookup.PUBLIC

    def reads(self) -> tuple[int, ...]:
        return self.receiver, *Call.reads(self)


class Operator(Send):
    """A send written as an operator or an index, with plain arguments and no block."""

    __slots__ = ()
    size: ClassVar[int] = 1


class Yield(Call):
    __slots__ = ()


@frozen(eq=False)
class Define(Unary):
    """`def`: on the singleton class of `src` if `singleton`, or else on the lexical definee."""

    function: Function
    singleton: bool


@frozen(eq=False)
class RunBody(Unary):
    """Runs a class or module body, with the module in `src` as self."""

    function: Function


@frozen(eq=False)
class LoopHead(Instruction):
    """`end` is the pc after the loop's last backward jump."""

    end: int


@frozen(eq=False)
class Jump(Instruction):
    target: int


class Test(Enum):
    TRUTHY = auto()
    NIL = auto()
    ABSENT = auto()


@frozen(eq=False)
class Branch(Unary):
    """Jumps if the outcome of `test` on `src` equals `when`."""

    test: Test
    when: bool
    target: int


class Return(Unary):
    """Leaves this frame: `return` in a method, `next` in a block. Its own `ensure` clauses have run inline."""

    __slots__ = ()


class Break(Unary):
    """`break` in a block: ends the call that was given the block, or the lambda itself."""

    __slots__ = ()


class ReturnFromMethod(Unary):
    """`return` in a block: ends the nearest enclosing method or lambda."""

    __slots__ = ()


class Rethrow(Unary):
    """Goes on with the exception or other unwinding that a handler put in `src`."""

    __slots__ = ()


@frozen
class Handler:
    """Catches unwinding through pcs in [start, end), puts it in temporary `slot` and jumps to `target`."""

    start: int
    end: int
    target: int
    slot: int
    ensures: bool  # catches `break`, `return` and `throw` as well as exceptions


@frozen
class Parameters:
    """Their slots follow self, in the order of these fields. One left out is ABSENT until its default is run."""

    required: int = 0
    optional: int = 0
    rest: bool = False
    post: int = 0
    keywords: tuple[Symbol, ...] = ()
    keyword_rest: bool = False
    required_keywords: frozenset[Symbol] = frozenset()
    refuses_keywords: bool = False  # **nil
    spreads: bool = False  # as a block, takes the items of a lone Array argument
    block_name: str | None = None
    anonymous: tuple[int, ...] = ()  # the indices of a method's nameless `*` and `**`
    only_forwards: bool = False  # (...)
    plain_count: int | None = field(init=False, repr=False)  # the number of arguments that need no binding

    @plain_count.default
    def _plain_count(self) -> int | None:
        plain = self.count == self.required and not (self.spreads and self.required == 1)
        return self.required if plain else None

    @property
    def count(self) -> int:
        return self.required + self.optional + self.rest + self.post + len(self.keywords) + self.keyword_rest

    @property
    def have_defaults(self) -> list[bool]:
        """For each, in order: whether a call may leave it out."""
        positional = [False] * self.required + [True] * self.optional + [False] * (self.rest + self.post)
        return positional + [name not in self.required_keywords for name in self.keywords] + [False] * self.keyword_rest


class FunctionKind(Enum):
    MAIN = auto()  # the top level of the main file, which has no caller
    LOADED = auto()  # that of any other file
    METHOD = auto()
    BLOCK = auto()
    BODY = auto()  # of a class or module
    EVAL = auto()


TOP_LEVELS = {FunctionKind.MAIN: "<main>", FunctionKind.LOADED: "<top (required)>"}  # and their names


@define(eq=False)
class Function:
    """Never changed once compiled, so every run in a process shares it."""

    name: str
    kind: FunctionKind
    position: Position
    parameters: Parameters = Parameters()
    local_names: tuple[str, ...] = ("self",)  # by slot; a name that starts with % is hidden from the program
    slot_count: int = 1
    code: tuple[Instruction, ...] = field(default=(), repr=False)
    handlers: tuple[Handler, ...] = ()  # innermost first
    in_prelude: bool = False
    visible: bool = True  # to backtraces
    in_eval: bool = False
    result_line: int | None = None  # of its last statement, which is where `explain` shows the implicit return

    @property
    def in_file(self) -> bool:
        """Whether it is written in one of the program's files, which its position then names."""
        return not (self.in_prelude or self.in_eval)

    @property
    def ends_program(self) -> bool:
        """Whether it is the core library's code for an uncaught exception."""
        return self.in_prelude and self.name == "__end_program"

    @property
    def listed_slots(self) -> list[int]:
        """Those of the locals, in the order in which Ruby lists them: required keywords come before optional ones."""
        shape, slots = self.parameters, list(range(1, self.local_count))
        end = shape.count - shape.keyword_rest
        keywords = slice(end - len(shape.keywords), end)
        slots[keywords] = sorted(slots[keywords], key=lambda slot: shape.have_defaults[slot - 1])
        return slots

    @property
    def local_count(self) -> int:
        return len(self.local_names)
