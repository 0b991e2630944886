"""`rescue` and `ensure`.

`$!` is set by unwinding. Whatever handles an exception puts the earlier value back on its way out.
"""

from collections.abc import Callable, Sequence

from refjit.model import bytecode as op
from refjit.model.bytecode import SELF, Handler
from refjit.model.syntax.abandoned_jumps import must_complete
from refjit.model.syntax.builder import Label
from refjit.model.syntax.compiler import Cleanup, Compiler, StaleHandler, Target, compiles, total_effects
from refjit.model.syntax.control import jump_out, require_any
from refjit.model.syntax.literals import splatted
from refjit.model.syntax.tree import Effect, Node
from refjit.model.syntax.variables import assign, name_slot

Code = Callable[[], None]


@compiles("begin", "body_statement")
def _body(c: Compiler, node: Node, dst: int | None) -> None:
    statements = [child for child in node.children if child.kind not in ("rescue", "else", "ensure")]
    if len(statements) == len(node.children):
        c.sequence(statements, dst)
        return
    clauses = [child for child in node.children if child.kind == "rescue"]
    otherwise = next((child for child in node.children if child.kind == "else"), None)
    earlier_error = c.produce(op.GetGlobal, "$!")

    def body(dst: int | None) -> None:
        _rescue(c, statements, clauses, otherwise, earlier_error, dst) if clauses else c.sequence(statements, dst)

    last = node.children[-1]
    if last.kind != "ensure":
        body(dst)
    elif total_effects(last.children) & Effect.ENSURES:
        _ensure_with_one_copy(c, body, last, earlier_error, dst)
    else:
        _protect(c, lambda: body(dst), lambda: c.compile(last, None), earlier_error)


@compiles("rescue_modifier")
def _rescue_modifier(c: Compiler, node: Node, dst: int | None) -> None:
    clause = node.derive("rescue", body=node.derive("then", [node["handler"]]))
    _rescue(c, [node["body"]], [clause], None, c.produce(op.GetGlobal, "$!"), dst)


def _rescue(
    c: Compiler,
    statements: Sequence[Node],
    clauses: Sequence[Node],
    otherwise: Node | None,
    earlier_error: int,
    dst: int | None,
) -> None:
    done, unmatched = Label(), Label()
    with c.repeatable(any(clause.effects & Effect.RETRIES for clause in clauses)) as again:
        start = c.pc
        is_modifier = c.node.kind == "rescue_modifier"
        with c.inside(StaleHandler(rescues=True) if is_modifier else StaleHandler(("redo",), rescues=True)):
            c.sequence(statements, None if otherwise else dst)
        end = c.pc
        if otherwise:
            c.compile(otherwise, dst)
        c.jump(done)
        error = c.temporary()
        c.handlers.append(Handler(start, end, c.pc, error, ensures=False))
        with c.inside(Target({"retry": again})):
            _handling(c, earlier_error, lambda: _clauses(c, clauses, error, unmatched, dst))
        c.jump(done)
        c.place(unmatched)
        c.emit(op.Rethrow, error)
    c.place(done)


def _clauses(c: Compiler, clauses: Sequence[Node], error: int, unmatched: Label, dst: int | None) -> None:
    def test(pattern: Node, when: bool, label: Label) -> None:
        if pattern.kind == "splat_argument":
            matches = c.ask(splatted(c, pattern, Effect.CALLS), "__any_rescues?", error)
        elif pattern.kind == "rescue":
            matches = c.ask(c.ask(SELF, "__core_class", name_slot(c, "StandardError")), "__rescues?", error)
        else:
            matches = c.ask(c.value(pattern), "__rescues?", error)
        c.jump_if(matches, when, label)

    done = Label()
    for clause in clauses:
        following = unmatched if clause is clauses[-1] else Label()
        with c.placed_at(clause):
            require_any(c, clause.items("exceptions") or [clause], test, following)
        if variable := clause.get("variable"):
            assign(c, variable, error)
        c.compile(clause.get("body"), dst)
        if following is not unmatched:
            c.jump(done)
            c.place(following)
    c.place(done)


def _handling(c: Compiler, earlier_error: int, code: Code) -> None:
    _protect(c, code, lambda: c.emit(op.SetGlobal, earlier_error, "$!"))


def _protect(c: Compiler, code: Code, cleanup: Code, earlier_error: int | None = None) -> None:
    """Runs the cleanup after the code: a copy for falling through, for each kind of jump, and for unwinding.

    An `ensure` clause gives `earlier_error`, since it can put an end to an exception.
    """
    done, top = Label(), c.top
    with c.guarded() as region:
        code()
    cleanup()
    c.jump(done)
    for keyword, label in region.exits.items():
        c.place(label)
        if earlier_error is None:
            cleanup()
            with c.inside(StaleHandler() if region.must_complete else StaleHandler(())):
                jump_out(c, keyword, region.carried)
            continue
        with c.inside(StaleHandler()):
            _ensure_clause(c, region, cleanup)
            jump_out(c, keyword, region.carried)
    c.start_handler(region)
    cleanup() if earlier_error is None else _handling(c, earlier_error, cleanup)
    c.emit(op.Rethrow, region.carried)
    c.place(done)
    c.top = top


def _ensure_clause(c: Compiler, region: Cleanup, clause: Code) -> None:
    must_complete(c, clause) if region.must_complete and not c.in_prelude else clause()


def _ensure_with_one_copy(
    c: Compiler, body: Callable[[int], None], clause: Node, earlier_error: int, dst: int | None
) -> None:
    """Copies of clauses within clauses would multiply, so here flags remember how the clause was reached."""
    shared = Label()
    with c.guarded() as region:
        body(region.carried)
    flags = {way: c.temporary() for way in (*region.exits, "unwinding")}
    for way in (None, *flags):
        if way in region.exits:
            c.place(region.exits[way])
        elif way:
            c.start_handler(region)
        for each, flag in flags.items():
            c.literal(each == way, flag)
        c.jump(shared)
    c.place(shared)
    with c.inside(StaleHandler() if region.exits else StaleHandler(())):
        _ensure_clause(c, region, lambda: _handling(c, earlier_error, lambda: c.compile(clause, None)))
        for way, flag in flags.items():
            c.jump_if(flag, False, other := Label())
            jump_out(c, way, region.carried) if way in region.exits else c.emit(op.Rethrow, region.carried)
            c.place(other)
    c.move(region.carried, dst)
