"""Random nestings of loops, blocks, jumps, `rescue` and `ensure` run as they do in CRuby."""

import re
from itertools import count

import pytest
from hypothesis import assume, given, reject

from refjit.model import bytecode as op
from refjit.model.liveness import liveness
from refjit.model.syntax import compile_program
from tests.model.batches import REFUSED, SYNTAX_ERROR, CRubyCrashed, assert_agree, compare, generators, our_answers

PREAMBLE = """
class A < StandardError; end
class B < A; end
def note(value)
  print value.inspect, $! ? "!#{$!.message}" : "", " "
  value
end
def fuel? = ($fuel -= 1) > 0
def twice
  [yield, yield]
ensure
  note :left
end
"""

# Each $ and its letter is a part: plain, in a loop, in a block, in a rescue clause or in an ensure clause.
CONSTRUCTS = [
    "($P; $P)",
    "note($P)",
    "[x, $P, x = $P]",
    "(if fuel? then $P else $P end)",
    "(fuel? && $P || $P)",
    "(case $P when 1, nil then $P when *[Array, 2] then $P end)",
    "(while fuel? do $L end)",
    "(begin $L end until !fuel?)",
    "(for item in [1, 2] do $B end)",
    "twice { $B }",
    "[1, 2].map { $B }",
    "-> { $B }.call",
    "catch(:tag) { $B }",
    "(begin $P; rescue B; $R; end)",
    "(begin $P; rescue TypeError, *[B] => e then $R; rescue A; $R; else $E; end)",
    "(begin $P; rescue; $R; ensure $E; end)",
    "(begin $P; ensure $E; end)",
    "(begin $P; ensure $E; end)",
    "($P rescue $R)",
]


class Generator:
    def __init__(self, random):
        self.random = random
        self.numbers = count(1)

    def expression(self, depth, jumps, ensures=0):
        # Where an ensure clause inside another cuts a jump short, CRuby leaves the jump's value on its stack.
        if ensures > 1:
            return f"note({next(self.numbers)})"
        if depth <= 0:
            return self.leaf(jumps)
        inner = {
            "P": jumps,
            "L": {*jumps, "break", "next", "redo"},
            "B": {"break", "next", "redo"},
            "R": {*jumps, "retry"},
            "E": jumps - {"retry"},
        }
        return re.sub(
            r"\$(\w)",
            lambda part: self.expression(depth - self.random.randint(1, 2), inner[part[1]], ensures + (part[1] == "E")),
            self.random.choice(CONSTRUCTS),
        )

    def leaf(self, jumps):
        number = next(self.numbers)
        if self.random.random() < 0.45:
            return f"note({number})"
        jump = self.random.choice([*sorted(jumps), *sorted(jumps), "return", "raise A,", "raise B,", "throw :tag,"])
        value = "" if jump in ("redo", "retry") else f'"{number}"'
        return f"(note({number}); {jump} {value} if fuel?)"


def case(random):
    body = Generator(random).expression(random.randint(2, 5), set())
    return f"def run\nx = 0\n[{body}, x, $!]\nend\n$fuel = {random.randint(2, 12)}\n[catch(:tag) {{ run }}, $!]"


@given(generators)
def test_control_flow_agrees_with_cruby(cruby, random):
    # CRuby's default compiler gives up on a few of these nestings, and miscompiles a few. So where we differ from it,
    # the verdict is that of its older compiler.
    try:
        results = compare(cruby, PREAMBLE, [case(random) for _ in range(6)])
    except CRubyCrashed:
        reject()
    assume(all(SYNTAX_ERROR not in expected for _, expected, _ in results))
    assert sum(got == REFUSED for _, _, got in results) < len(results)
    if doubted := [text for text, expected, got in results if got not in (expected, REFUSED)]:
        assert len(doubted) == 1
        assert_agree(compare(lambda source: cruby(source, "--parser=parse.y"), PREAMBLE, doubted))


@pytest.mark.parametrize("way_out", ["throw :tag", "raise A", "note 3"])
def test_a_return_from_nested_ensure_clauses(cruby, way_out):
    """Where the outermost clause is cut short, CRuby runs it and the innermost one twice."""
    inner = "begin; 0; ensure; begin; return; ensure note 1; end; end"
    source = f"def run\n{inner}\nensure\nnote 2\n{way_out}\nend\ncatch(:tag) {{ run }}"
    ((_, expected, got),) = compare(cruby, PREAMBLE, [source])
    assert got == (expected if expected.count("2") == 1 else REFUSED)


@pytest.mark.parametrize(
    "source",
    [
        "[0, (return [7, raise(A)] rescue 2)]",
        "[0, (while fuel? do return [7, (break 3 if fuel?)] end)]",
        "[0, (while fuel? do begin; return 1; ensure next; end end)]",
        "while fuel? do note [0, (begin; break [7, raise(A)]; rescue; 2; end)] end",
        "[1].map { [0, (begin; next [7, raise(A)]; rescue; 2; end)] }",
        "case 0 when (begin; return [7, raise(A)]; rescue; 0; end) then 1 else 2 end",
        "while fuel? do note 0; begin; while fuel? do return 1 end; ensure next if fuel?; end end",
        "while fuel? do note 0; begin; while fuel? do return 1 end; ensure note 2; break; end end",
        "begin; case 1 when 1 then return 2 else return 3 end; ensure note 4; raise A; end",
        "begin; case 1; in 1 then return 2; else return 3 end; ensure note 4; raise A; end",
        "begin; note((return 1 if fuel?), &(return 2 if fuel?)); ensure note 4; raise A; end",
        "begin; case (return 1 if fuel?) when 1 then return 2 end; ensure note 4; raise A; end",
    ],
)
def test_a_jump_that_cruby_cannot_abandon_is_refused(source):
    assert list(our_answers(PREAMBLE, [f"def run\n{source}\nend\n$fuel = 6\nrun"])) == [REFUSED]


def test_other_jumps_are_abandoned_as_in_cruby(cruby):
    abandoned = "begin; return [7, raise(A)]; rescue; 2; end"
    sources = [
        f"x = {abandoned}",
        f"@x ||= if fuel? then {abandoned} end",
        f"case 1 in Integer then fuel? && {abandoned} end",
        "[0, (begin; return note(7); rescue; 2; end)]",
        "[0, (case 1 when 1 then return raise(A) end)]",
        "begin; [0, (return [7, raise(A)] if fuel?)]; rescue; 2; end",
        "while fuel? do begin; return 1; ensure note 2; next; end end",
        "begin; while fuel? do return 1 end; ensure raise A; end",
    ]
    assert_agree(compare(cruby, PREAMBLE, [f"def run\n{source}\nend\n$fuel = 6\nrun" for source in sources]))


def functions(function):
    yield function
    for instruction in function.code:
        for inner in (getattr(instruction, "function", None), getattr(instruction, "block", None)):
            if isinstance(inner, op.Function):
                yield from functions(inner)


def assert_well_formed(function):
    """The conventions that bytecode.py states, and that no temporary is read before it is written."""
    code = function.code
    loops = [range(pc, instruction.end) for pc, instruction in enumerate(code) if isinstance(instruction, op.LoopHead)]
    jumps = [(pc, each.target) for pc, each in enumerate(code) if isinstance(each, op.Jump | op.Branch)]
    for pc, target in jumps:
        assert target > pc or (isinstance(code[target], op.LoopHead) and pc < code[target].end)
    for loop in loops:
        assert (loop[-1], loop.start) in jumps
        assert all(other.stop <= loop.stop for other in loops if other.start in loop)
        entries = [*jumps, *((handler.start, handler.target) for handler in function.handlers)]
        assert all(pc in loop for pc, target in entries if target in loop[1:])
    for pc, instruction in enumerate(code):
        assert isinstance(instruction, op.Padding) == (pc > 0 and code[pc - 1].size == 2)
        assert isinstance(instruction, op.Move) or instruction.dst is None or instruction.dst >= function.local_count
        assert all(slot < function.slot_count for slot in (*instruction.reads(), instruction.dst or 0))
    assert liveness(function).before[0] >> function.local_count == 0


@given(generators)
def test_bytecode_keeps_its_conventions(random):
    for function in functions(compile_program(case(random), "-").main):
        assert_well_formed(function)
