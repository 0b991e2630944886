"""Pattern matching."""

from collections.abc import Sequence

from refjit.model import bytecode as op
from refjit.model.bytecode import Test
from refjit.model.syntax.builder import Label
from refjit.model.syntax.compiler import Compiler, Operands, compiles
from refjit.model.syntax.control import case_equal
from refjit.model.syntax.literals import plain_symbol
from refjit.model.syntax.tree import Effect, Node
from refjit.model.syntax.variables import assign


class _Matcher:
    """Matches patterns against one subject. Each method falls through on success, and else jumps to `failed`."""

    def __init__(self, c: Compiler, subject: Node, explains: bool) -> None:
        self.c = c
        self.subject = c.value(subject, Effect.CALLS | Effect.WRITES)
        self.explains = explains  # a lone pattern says in its error why it failed
        self.reason = c.produce(op.Literal, None)
        self.items = c.produce(op.Literal, None)  # the subject is deconstructed only once

    def raise_mismatch(self) -> None:
        self.c.helper(self.subject, "__match_failed", self.reason)

    def require(self, outcome: int, failed: Label, reason: str, *details: int, truth: bool = True) -> None:
        c = self.c
        if not self.explains:
            c.jump_if(outcome, not truth, failed)
            return
        c.jump_if(outcome, truth, passed := Label())
        c.emit(op.NewArray, (c.produce(op.NewString, reason), *details), dst=self.reason)
        c.jump(failed)
        c.place(passed)

    def match(self, pattern: Node, value: int, failed: Label) -> None:
        with self.c.placed_at(pattern):
            self._match(pattern, value, failed)

    def _match(self, pattern: Node, value: int, failed: Label) -> None:
        c, top = self.c, self.c.top
        parts = [child for child in pattern.children if child.role != "class"]
        if expected := pattern.get("class"):
            self.match(expected, value, failed)
        match pattern.kind:
            case "identifier":
                assign(c, pattern, value)
            case "as_pattern" | "parenthesized_pattern":
                for part in parts:
                    self.match(part, value, failed)
            case "alternative_pattern":
                self._alternatives(parts, value, failed)
            case "array_pattern":
                self._array(parts, self._deconstruct(value, failed), failed)
            case "find_pattern":
                self._find(parts, self._deconstruct(value, failed), failed)
            case "hash_pattern":
                self._hash(parts, value, failed)
            case kind:
                operand = c.value(parts[0] if kind.endswith("reference_pattern") else pattern)
                self.require(case_equal(c, operand, value), failed, "%p === %p does not return true", operand, value)
        c.top = top

    def _send(self, receiver: int, name: str, *arguments: int) -> int:
        kind = op.Send if name[0].isalpha() else op.Operator
        return self.c.produce(kind, receiver, name, arguments=arguments)

    def _number(self, number: int) -> int:
        return self.c.produce(op.Literal, number)

    def _alternatives(self, patterns: Sequence[Node], value: int, failed: Label) -> None:
        matched = Label()
        for pattern in patterns[:-1]:
            self.match(pattern, value, following := Label())
            self.c.jump(matched)
            self.c.place(following)
        self.match(patterns[-1], value, failed)
        self.c.place(matched)

    def _deconstruct(self, value: int, failed: Label) -> int:
        c, known = self.c, Label()
        items = self.items if value == self.subject else c.temporary()
        if value == self.subject:
            c.jump_if(items, False, known, Test.NIL)
        c.helper(value, "__deconstructed", dst=items)
        c.place(known)
        self.require(items, failed, "%p does not respond to #deconstruct", value)
        return items

    def _require_length(self, items: int, count: int, or_more: bool, failed: Label) -> int:
        """Returns the number of items to spare."""
        length, wanted = self._send(items, "length"), self._number(count)
        reason = f"%p length mismatch (given %p, expected {count}{'+' * or_more})"
        self.require(self._send(length, ">=" if or_more else "==", wanted), failed, reason, items, length)
        return self._send(length, "-", wanted) if or_more else wanted

    def _array(self, parts: Sequence[Node], items: int, failed: Label) -> None:
        has_rest = any(part.kind == "splat_parameter" for part in parts)
        spare = self._require_length(items, len(parts) - has_rest, has_rest, failed)
        after_rest, top = False, self.c.top
        for index, part in enumerate(parts):
            place = self._send(spare, "+", self._number(index - 1)) if after_rest else self._number(index)
            if part.kind == "splat_parameter":
                self._bind_slice(part, items, place, spare)
                after_rest = True
            else:
                self.match(part, self._send(items, "[]", place), failed)
            self.c.top = top

    def _bind_slice(self, splat: Node, items: int, start: int, length: int) -> None:
        if splat.children:
            assign(self.c, splat, self._send(items, "[]", start, length))

    def _find(self, parts: Sequence[Node], items: int, failed: Label) -> None:
        c, found, following = self.c, Label(), Label()
        before, *middle, after = parts
        last, index = self._require_length(items, len(middle), True, failed), self._number(0)
        with c.loop():
            self.require(self._send(index, "<=", last), failed, "%p does not match to find pattern", items)
            for offset, part in enumerate(middle):
                self.match(part, self._send(items, "[]", self._send(index, "+", self._number(offset))), following)
            c.jump(found)
            c.place(following)
            c.move(self._send(index, "+", self._number(1)), index)
        c.place(found)
        self._bind_slice(before, items, self._number(0), index)
        self._bind_slice(after, items, self._send(index, "+", self._number(len(middle))), last)

    def _hash(self, parts: Sequence[Node], value: int, failed: Label) -> None:
        c = self.c
        pairs = [part for part in parts if part.kind == "keyword_pattern"]
        rest = next((part for part in parts if part.kind == "hash_splat_nil" or part.get("name")), None)
        names = [plain_symbol(pair["key"]) for pair in pairs]
        if None in names or len(set(names)) < len(names):
            raise parts[0].error("the keys of a pattern must be distinct and free of interpolation")
        keys = [c.produce(op.Literal, name) for name in names]
        wanted = c.produce(op.NewArray, tuple(keys)) if parts and not rest else c.value(None)
        entries = c.ask(value, "__deconstructed_keys", wanted)
        self.require(entries, failed, "%p does not respond to #deconstruct_keys", value)
        entries = self._send(entries, "dup") if rest else entries
        values = []
        for key in keys:
            self.require(self._send(entries, "key?", key), failed, "key not found: %p", key)
            values.append(self._send(entries, "delete" if rest else "[]", key))
        for pair, each in zip(pairs, values, strict=True):
            self.match(pair["value"], each, failed)
        if rest and rest.children:
            assign(c, rest.children[0], entries)
        elif rest or not parts:
            self.require(self._send(entries, "empty?"), failed, f"{'rest of ' if rest else ''}%p is not empty", entries)


@compiles("case_match")
def _case_in(c: Compiler, node: Node, dst: int | None) -> None:
    clauses = [child for child in node.children if child.kind == "in_clause"]
    otherwise, done = node.get("else"), Label()
    matcher = _Matcher(c, node["value"], explains=len(clauses) == 1 and otherwise is None)
    for clause in clauses:
        following, top = Label(), c.top
        with c.inside(Operands()):
            matcher.match(clause["pattern"], matcher.subject, following)
            if guard := clause.get("guard"):
                outcome = c.value(guard["condition"])
                matcher.require(outcome, following, "guard clause does not return true", truth=guard.kind == "if_guard")
        c.top = top
        c.compile(clause.get("body"), dst)
        c.jump(done)
        c.place(following)
    if otherwise is None:
        matcher.raise_mismatch()
    c.compile(otherwise, dst)
    c.place(done)


@compiles("match_pattern", "test_pattern")
def _lone_pattern(c: Compiler, node: Node, dst: int | None) -> None:
    insists, failed, done = node.kind == "match_pattern", Label(), Label()
    matcher = _Matcher(c, node["value"], explains=insists)
    matcher.match(node["pattern"], matcher.subject, failed)
    c.literal(None if insists else True, dst)
    c.jump(done)
    c.place(failed)
    if insists:
        matcher.raise_mismatch()
    c.literal(False, dst)
    c.place(done)
