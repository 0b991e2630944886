"""Inlining, or specialized calls: the callee is compiled into its caller's unit, with the caller's claims in view.

The caller is parked: its unboxed Floats move from registers to their homes. The callee's frame joins the same
state, so a block reads and writes the claims of outer locals directly. Each return is an edge, and the caller resumes
from the join of those edges (lattice/resume.py). No copy of the parked claims is kept.

Invariant: a deopt point in the callee describes the callers as they are then, and not as they were parked.

Limits: recursion is not inlined, nor is a large function or anything past the budget. Those get a real call.
"""

from collections.abc import Callable

from refjit.compiler.builder import Builder
from refjit.compiler.calls.arguments import Fetch, Source
from refjit.compiler.flow.merging import bridge_owner, group_by_escapes, merge
from refjit.compiler.operands import assign_word, cache_register, copy, float_operand, word
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import MAX_SCOPE_DEPTH, LiteralBlock, Scope
from refjit.compiler.state.activation import Activation
from refjit.compiler.storage import CACHE_REGISTERS, Place, register_for, write_float
from refjit.compiler.unit import BridgeKind
from refjit.lattice.claims import (
    DEAD,
    NIL,
    Cached,
    Claim,
    Claims,
    Unboxed,
)
from refjit.lattice.homes import park
from refjit.lattice.resume import in_register, result_claim, resume
from refjit.lattice.state import AbstractFrame
from refjit.lattice.types import VALUE
from refjit.model.bytecode import Function, FunctionKind
from refjit.model.objects.frames import Context

SMALL_FUNCTION = 32  # bytecode units
LARGE_FUNCTION = 400


def may_inline(b: Builder, callee: Scope) -> bool:
    function, given = callee.function, _block_context(callee)
    if b.depth >= MAX_SCOPE_DEPTH or len(function.code) > LARGE_FUNCTION:
        return False
    if not b.budget.affords(function, len(b.code.ops)):
        return False
    chain, limit = b.scope.chain(), b.host.settings.specialize_depth
    if limit == 0 or any(_is_recursive(scope, callee) for scope in chain):
        return False
    return _is_free(callee.context, given) or _specialization_depth(chain) < limit


def _is_recursive(scope: Scope, callee: Scope) -> bool:
    """`times` within `times` is not recursion if their blocks differ, and then nor are the blocks inside them.

    Nor is a core method within itself on another class, as `new` is when `initialize` makes an object.
    """
    if callee.function.in_prelude and callee.outer is None and scope.receiver != callee.receiver:
        return False
    same_code = scope.context is callee.context and _block_context(scope) is _block_context(callee)
    if isinstance(scope.outer, Scope) and isinstance(callee.outer, Scope):
        return same_code and _is_recursive(scope.outer, callee.outer)
    return same_code


def _block_context(scope: Scope) -> Context | None:
    return scope.block.context if isinstance(scope.block, LiteralBlock) else None


def _is_free(callee: Context, block: Context | None) -> bool:
    """Whether inlining it does not count toward `Settings.specialize_depth`."""
    function = callee.function
    return block is not None or function.kind is FunctionKind.BLOCK or len(function.code) <= SMALL_FUNCTION


def _specialization_depth(chain: list[Scope]) -> int:
    return sum(not _is_free(scope.context, _block_context(scope)) for scope in chain[1:])


def inline(b: Builder, scope: Scope, sources: list[Source]) -> None:
    """`sources` are for self and the parameters."""
    _enter(b, scope, sources)
    b.path.count_step()
    run_callee(b, b.activation, lambda: b.traverse_scope(b, 0))


def initial_claims(function: Function, arguments: list[Claim]) -> Claims:
    """A new frame: self and the parameters, then nil for the other locals, then dead temporaries."""
    unassigned, temporaries = function.local_count - len(arguments), function.slot_count - function.local_count
    return (*arguments, *[NIL] * unassigned, *[DEAD] * temporaries)


def _enter(b: Builder, scope: Scope, sources: list[Source]) -> None:
    """Parks the caller and pushes the callee's frame. Arguments that are in registers stay in them."""
    caller = b.depth
    live = b.activation.liveness.during[b.pc]
    given: list[Claim | None] = [
        in_register(b.claim(source)) if isinstance(source, Place) else None if isinstance(source, Fetch) else source
        for source in sources
    ]
    waiting = [source for source, claim in zip(sources, given, strict=True) if claim is None]
    still_read = {source.reads if isinstance(source, Fetch) else source for source in waiting}
    b.keep_only(
        live | sum(1 << place.slot for place in still_read if isinstance(place, Place) and place.owner == caller)
    )
    bridge_owner(
        b, caller, park(b.path.state.claims(caller), lambda slot: b.home(Place(caller, slot))), BridgeKind.PARK
    )

    b.path.push_frame(AbstractFrame(initial_claims(scope.function, [claim or DEAD for claim in given])))
    b.activate(scope)
    for slot, (source, claim) in enumerate(zip(sources, given, strict=True)):
        if isinstance(source, Fetch):
            register = cache_register(b)
            source.load(register)
            assign_word(b, b.place(slot), register, VALUE)
        elif isinstance(source, Place) and claim is None:
            copy(b, source, b.place(slot))
    kept = tuple(claim if live >> slot & 1 else DEAD for slot, claim in enumerate(b.path.state.claims(caller)))
    b.path.set_claims(caller, kept)
    b.path.prune()


def run_callee(b: Builder, callee: Activation, compile_body: Callable[[], None]) -> None:
    """`compile_body` compiles the callee. Its caller then resumes from the join of its returns."""
    waiting = b.active[callee.scope.depth - 1]
    compile_body()
    b.focus(waiting)  # a callee that never returns leaves no path after the call
    for returns in group_by_escapes(callee.returns):
        b.focus(callee)
        merge(b, returns, BridgeKind.RETURN)
        _hold_result(b, b.place(0))
        b.focus(waiting)
        b.path.assume(resume(b.path.state, b.instruction.dst))
        after = b.pc + b.instruction.size
        b.kill_dead_at(after)
        b.queue_at(after)


def _hold_result(b: Builder, place: Place) -> Claim:
    """Moves the result to where it outlives the innermost frame, unless it is there already."""
    claim = b.claim(place)
    held = result_claim(claim)
    if isinstance(held, Cached):
        word(b, place, CACHE_REGISTERS[held.register])
    elif isinstance(held, Unboxed):
        write_float(b.code, held.location, float_operand(b, place, register_for(held.location)))
    return held


def return_from(b: Builder, depth: int, value: Place) -> None:
    """A return is an edge into the caller's continuation. Its return state is a frame of one slot: the result."""
    b.force(b.point(Reason.RETURN))
    result = AbstractFrame((_hold_result(b, value),))
    b.path.pop_frames(depth)
    b.path.push_frame(result)
    b.path.prune()
    b.path.count_step()
    b.queue_return(depth)
