"""What a frame's header must hold. The proofs of write-backs and of instructions both demand this."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

from refjit.abi.layout import FrameField, continuation_word
from refjit.codegen.stubs import Stubs
from refjit.compiler.host import Names
from refjit.compiler.scopes import LiteralBlock, Scope

W = TypeVar("W")  # a word, as either proof represents one

HeaderPlace: TypeAlias = tuple[int, FrameField]  # a frame's offset from the root, and one of its fields


def return_words(caller: Scope, pc: int, stubs: Stubs) -> dict[HeaderPlace, int]:
    """Those by which the callee at `pc` returns to the interpreter."""
    call = caller.function.code[pc]
    return {
        (caller.end, FrameField.RETURN): stubs.continuation,
        (caller.end, FrameField.CONTINUATION): continuation_word(call.dst, call.size),
    }


def header_words(
    scope: Scope, names: Names, stubs: Stubs, address: Callable[[Scope], W], depth: W
) -> dict[HeaderPlace, W | int]:
    """With its caller's pc. A link or block that is known only at run time is left out. The frame is not captured."""
    fields: dict[FrameField, W | int] = {
        FrameField.DEPTH: depth,
        FrameField.CONTEXT: names.context_word(scope.context),
        FrameField.LOCALS: address(scope),
    }
    if scope.outer is None or isinstance(scope.outer, Scope):
        fields[FrameField.OUTER] = address(scope.outer) if scope.outer else 0
    if scope.block is None:
        fields[FrameField.BLOCK] = 0
    elif isinstance(scope.block, LiteralBlock):
        fields[FrameField.BLOCK] = names.context_word(scope.block.context)
        fields[FrameField.BLOCK_OUTER] = address(scope.block.outer)
    words: dict[HeaderPlace, W | int] = {}
    if scope.caller is not None:
        words.update(return_words(scope.caller, scope.call_pc, stubs))
        words[scope.caller.offset, FrameField.PC] = scope.call_pc
        words[scope.offset, FrameField.CALLER] = address(scope.caller)
    return words | {(scope.offset, field): word for field, word in fields.items()}
