"""Conditionals, loops and jumps."""

from collections.abc import Callable

from refjit.model import bytecode as op
from refjit.model.bytecode import FunctionKind, Lookup
from refjit.model.syntax.abandoned_jumps import drops_needed_operands, goes_wrong_if_cut_short, must_complete
from refjit.model.syntax.builder import Label
from refjit.model.syntax.compiler import (
    Cleanup,
    Compiler,
    Operands,
    Region,
    Target,
    compiles,
    total_effects,
    unwrap,
)
from refjit.model.syntax.literals import KEYWORD_KINDS, splatted
from refjit.model.syntax.tree import Effect, Node

_LINE_TESTS = ("integer", "range")


@compiles("program", "parenthesized_statements", "block_body", "then", "else", "do", "ensure")
def _statements(c: Compiler, node: Node, dst: int | None) -> None:
    c.sequence(node.children, dst)


@compiles("if", "elsif", "unless", "conditional", "if_modifier", "unless_modifier")
def _conditional(c: Compiler, node: Node, dst: int | None) -> None:
    otherwise, done = Label(), Label()
    alternative = node.get("alternative")
    c.branch(node["condition"], node.kind.startswith("unless"), otherwise)
    c.compile(node.get("consequence") or node.get("body"), dst)
    if alternative or dst is not None:
        c.jump(done)
    c.place(otherwise)
    c.compile(alternative, dst)
    c.place(done)


@compiles("flip_flop")
def _flip_flop(c: Compiler, node: Node, dst: int | None) -> None:
    if c.scope.home.kind is FunctionKind.EVAL or any(unwrap(end).kind in _LINE_TESTS for end in node.children):
        c.refuse(node, "a flip-flop in eval, or one on line numbers")
    assert node.variable is not None
    on, inside, outside, done = Label(), Label(), Label(), Label()
    c.jump_if(c.read(node.variable), True, on)
    c.branch(node["begin"], False, outside)
    c.write(node.variable, c.produce(op.Literal, True))
    if node.operator == "...":
        c.jump(inside)
    c.place(on)
    c.branch(node["end"], False, inside)
    c.write(node.variable, c.produce(op.Literal, False))
    c.place(inside)
    c.literal(True, dst)
    c.jump(done)
    c.place(outside)
    c.literal(False, dst)
    c.place(done)


@compiles("case")
def _case(c: Compiler, node: Node, dst: int | None) -> None:
    clauses = [child for child in node.children if child.kind == "when"]
    patterns = {
        clause: [child.children[0] for child in clause.children if child.kind == "pattern"] for clause in clauses
    }
    later = Effect.CALLS | total_effects(each for listed in patterns.values() for each in listed)
    subject = c.value(node["value"], later) if node.get("value") else None

    def test(pattern: Node, when: bool, label: Label) -> None:
        if pattern.kind == "splat_argument":
            listed = splatted(c, pattern, Effect.CALLS)
            c.jump_if(
                c.ask(listed, "__any_true?") if subject is None else c.ask(listed, "__any_case?", subject), when, label
            )
        elif subject is None:
            c.branch(pattern, when, label)
        else:
            with c.placed_at(pattern):
                c.jump_if(case_equal(c, c.value(pattern), subject), when, label)

    done = Label()
    for clause in clauses:
        following = Label()
        require_any(c, patterns[clause], test, following)
        c.compile(clause.get("body"), dst)
        c.jump(done)
        c.place(following)
    c.compile(next((child for child in node.children if child.kind == "else"), None), dst)
    c.place(done)


def case_equal(c: Compiler, pattern: int, subject: int) -> int:
    return c.produce(op.Operator, pattern, "===", Lookup.BUILTIN if c.in_prelude else Lookup.SELF, arguments=(subject,))


def require_any(c: Compiler, patterns: list[Node], test: Callable[[Node, bool, Label], None], failed: Label) -> None:
    """Falls through at the first pattern that passes the test."""
    matched, top = Label(), c.top
    for pattern in patterns:
        last = pattern is patterns[-1]
        with c.inside(Operands()):
            test(pattern, not last, failed if last else matched)
        c.top = top
    c.place(matched)


@compiles("while", "until", "while_modifier", "until_modifier")
def _loop(c: Compiler, node: Node, dst: int | None) -> None:
    body, condition, ends_when = node["body"], node["condition"], node.kind.startswith("until")
    if condition.effects & Effect.REDOES:
        raise condition.unsupported("redo in the condition of a loop")  # where it would go is not known
    tests_last = body.kind == "begin"
    ended, broken, test = Label(), Label(), Label()
    with c.loop() as head, c.inside(Target({"break": broken, "next": test if tests_last else head}, dst)):
        if not tests_last:
            c.branch(condition, ends_when, ended)
        with c.repeatable(bool(body.effects & Effect.REDOES)) as again, c.inside(Target({"redo": again})):
            c.compile(body, None)
        if tests_last:
            c.place(test)
            c.branch(condition, ends_when, ended)
    c.place(ended)
    c.literal(None, dst)
    c.place(broken)


@compiles("return", "break", "next")
def _jump_with_value(c: Compiler, node: Node, dst: int | None) -> None:
    items = node.children[0].children if node.children else []
    if items and items[0].kind in KEYWORD_KINDS:
        if items[0].children and items[0].children[0].kind == "hash_key_symbol":
            raise items[0].error(f"a Hash needs braces after {node.kind}")
        items = [node.derive("hash", items)]
    value = node.derive("array", items) if len(items) > 1 else items[0] if items else None
    c.reuse(dst)
    if value and value.effects and not c.in_prelude and drops_needed_operands(_left_by(c, node.kind)[1]):
        jump_out(c, node.kind, must_complete(c, lambda: c.value(value)))
    else:
        jump_out(c, node.kind, c.value(value))


@compiles("redo", "retry")
def _jump(c: Compiler, node: Node, dst: int | None) -> None:
    if node.children:
        raise node.error(f"{node.kind} takes no value")
    jump_out(c, node.kind, c.value(None))


def jump_out(c: Compiler, keyword: str, value: int) -> None:
    """Takes a jump as far as its target, or the first cleanup on the way."""
    target, left = _left_by(c, keyword)
    leaving = None if target else _leaving(c, keyword)
    if leaving in (op.Break, op.ReturnFromMethod):  # these unwind, and so meet the handlers
        c.emit(leaving, value)
        return
    for index, region in reversed(list(enumerate(left))):
        if isinstance(region, Cleanup):
            region.must_complete |= goes_wrong_if_cut_short(keyword, left[:index], left[index + 1 :])
            c.move(value, region.carried)
            c.jump(region.exits.setdefault(keyword, Label()))
            return
    if target:
        c.move(value, target.dst if keyword == "break" else None)
        c.jump(target.labels[keyword])
    else:
        c.emit(op.Return, value)


def _left_by(c: Compiler, keyword: str) -> tuple[Target | None, list[Region]]:
    """The jump's target, if this function has one, and the regions on the way there, outermost first."""
    for index, region in reversed(list(enumerate(c.regions))):
        if isinstance(region, Target) and keyword in region.labels:
            return region, c.regions[index + 1 :]
    return None, c.regions


def _leaving(c: Compiler, keyword: str) -> type[op.Unary]:
    match keyword, c.scope.kind:
        case ("return", FunctionKind.METHOD | FunctionKind.MAIN | FunctionKind.LOADED) | ("next", FunctionKind.BLOCK):
            return op.Return
        case "return", _ if c.scope.may_return:
            return op.ReturnFromMethod
        case "break", FunctionKind.BLOCK:
            return op.Break
        case "break" | "next" | "redo", FunctionKind.BODY:
            raise c.node.unsupported(f"{keyword} out of the body of a class")  # which may be a syntax error
    raise c.node.error(f"Invalid {keyword}")
