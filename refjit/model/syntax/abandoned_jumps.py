"""Jumps that are cut short, by their own value or by an `ensure` clause, where CRuby 4.0 then goes wrong.

CRuby compiles a jump as if it were sure to arrive. If it does not, and the frame runs on:

- Handlers that the jump had left are still in force: see `StaleHandler`. After a jump out of a `case`, or of a call
  with a block argument, so is that of the `ensure` clause itself.
- The operands that it dropped are garbage: `[0, (return [7, raise] rescue 2)]` gives `[7, 2]`.
- An `ensure` clause is copied to the place of a `return`, so its `break` or `next` goes to the loop around that.

Each is refused at the moment that the jump is cut short.
"""

from collections.abc import Callable
from typing import TypeVar

from refjit.model.syntax.builder import Label
from refjit.model.syntax.compiler import Compiler, Operands, Region, StaleHandler, Target

T = TypeVar("T")


def _is_loop(region: Region) -> bool:
    return isinstance(region, Target) and "break" in region.labels


def drops_needed_operands(left: list[Region]) -> bool:
    """Whether, among the regions that a jump leaves, a loop or a handler could resume with operands waiting."""
    first = next((index for index, region in enumerate(left) if isinstance(region, Operands)), len(left))
    return any(_is_loop(region) or (isinstance(region, StaleHandler) and region.rescues) for region in left[first:])


def goes_wrong_if_cut_short(keyword: str, ahead: list[Region], behind: list[Region]) -> bool:
    """For a jump that has come to a cleanup, with some regions still to leave and some left."""
    return (
        any(isinstance(region, StaleHandler) and keyword in region.keywords for region in behind)
        or drops_needed_operands(ahead)
        or (any(map(_is_loop, behind)) and any(map(_is_loop, ahead)))
    )


def must_complete(c: Compiler, code: Callable[[], T]) -> T:
    """Compiles code that is refused if an exception or a jump leaves it."""
    done = Label()
    with c.guarded() as region:
        result = code()
    c.jump(done)
    for label in region.exits.values():
        c.place(label)
    c.start_handler(region)
    c.refuse(c.node, "cutting a jump short, from its value or an ensure clause, where CRuby then goes wrong")
    c.place(done)
    return result
