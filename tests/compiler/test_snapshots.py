"""A few lines of Ruby, and what the compiler makes of them.

After a deliberate change, rewrite the expectations and then read the diff:

    pytest tests/compiler/test_snapshots.py --inline-snapshot=fix
"""

from textwrap import dedent

from inline_snapshot import snapshot

from refjit.compiler.settings import Settings
from refjit.explain.explanation import explain_program


class Compiled:
    """The method `test`, compiled whole once the interpreter has run these calls."""

    def __init__(self, method, *calls):
        self.source = [*dedent(method).strip().split("\n"), *calls, *calls]
        settings = Settings(call_threshold=len(calls), loop_threshold=1000)
        explanation = explain_program("\n".join(self.source), isas=["x86_64"], settings=settings)
        assert explanation.finding is None
        [unit] = [unit for unit in explanation.units if unit.name == "test"]
        self.listing = explanation.listing(unit)

    def _on(self, text, step):
        return step.line is not None and text in self.source[step.line - 1]

    def claims(self, text):
        """For the line with this text: each instruction, with the frames of `test` and of its own scope before it."""
        states = [(step, state) for step in self.listing.steps if self._on(text, step) for state in step.states]
        return _lines(
            f"{step.text:24}{self._chain(state.frames[:1] + state.frames[1:][-1:])}" for step, state in states
        )

    def _chain(self, frames):
        return " | ".join(self.listing.frames[index].text for index in frames)

    def lir(self, text):
        """The code in line for the line with this text."""
        blocks = [block for block in self.listing.blocks if block.step is not None and not block.out_of_line]
        return _lines(
            row.lir for block in blocks if self._on(text, self.listing.steps[block.step]) for row in block.rows
        )

    def bridges(self, kind):
        """Of the frame of `test`."""
        bridges = [bridge for step in self.listing.steps for bridge in step.arrivals + step.departures]
        return _lines(
            f"from [{', '.join(slot.source for slot in bridge.slots)}]\n"
            f"to   [{', '.join(slot.target for slot in bridge.slots)}]\n"
            f"by   {'; '.join(bridge.steps) or 'no code'}"
            for bridge in bridges
            if (bridge.kind, bridge.owner) == (kind, "test")
        )


def _lines(lines):
    return "".join(f"{line}\n" for line in lines)


def test_an_outer_float_stays_in_its_home():
    compiled = Compiled(
        """
        def test(n)
          sum = 0.0
          n.times do
            sum += 0.5
          end
          sum
        end
        """,
        "test(3)",
    )
    assert compiled.claims("sum += 0.5") == snapshot("""\
s1 = ^sum               [S(Value), S(Fixnum), F(h0), V] linked | [R(r0,Value), V, V]
s2 = 0.5                [S(Value), S(Fixnum), F(h0), V] linked | [R(r0,Value), F(f0), V]
s1 = s1 + s2            [S(Value), S(Fixnum), F(h0), V] linked | [R(r0,Value), F(f0), C(0.5)]
^sum = s1               [S(Value), S(Fixnum), F(h0), V] linked | [R(r0,Value), F(f0), V]
return s1               [S(Value), S(Fixnum), F(h0), V] linked | [R(r0,Value), F(f0), V]
""")
    assert compiled.lir("sum += 0.5") == snapshot("""\
FloatLoad f14, [spill]
FloatMove f0, f14
FloatFromBits f15, 0x3fe0000000000000
FloatCompute add, f0, f0, f15
FloatStore [spill], f0
; deopt point (return)
""")


def test_a_return_path_surrenders_a_constant_that_another_has_overwritten():
    compiled = Compiled(
        """
        def once = yield
        def test(flag)
          x = 1
          once do
            next unless flag
            x = flag
            nil
          end
          x
        end
        """,
        "test(nil)",
        "test(:set)",
    )
    assert compiled.bridges("return") == snapshot("""\
from [S(Class(main)), S(Value), C(1), V]
to   [S(Class(main)), S(Value), S(Value), V]
by   x = 1
""")


def test_a_loop_adopts_a_boxed_float_once_on_entry():
    compiled = Compiled(
        """
        def test(x, n)
          while n > 0
            x = x * 0.5
            n -= 1
          end
          x
        end
        """,
        "test(8.0, 3)",
    )
    assert compiled.bridges("adoption") == snapshot("""\
from [S(Value), S(Value), S(Value), V]
to   [S(Value), Sf(f0,Float), S(Value), V]
by   guard x Float; f0 = unbox x
""")
    assert compiled.lir("x = x * 0.5") == snapshot("""\
FloatFromBits f15, 0x3fe0000000000000
FloatCompute mul, f1, f0, f15
""")


def test_a_back_edge_rotates_floats_by_a_parallel_move():
    compiled = Compiled(
        """
        def test(x, n)
          a, b, c = x + 1.0, x + 2.0, x + 3.0
          while n > 0
            a, b, c = b, c, a
            n -= 1
          end
          a - b * c
        end
        """,
        "test(0.5, 4)",
    )
    assert compiled.bridges("back edge") == snapshot("""\
from [S(Value), Sf(f0,Float), R(r0,Fixnum), F(f2), F(f3), F(f1), V, V, V]
to   [S(Value), Sf(f0,Float), S(Value), F(f1), F(f2), F(f3), V, V, V]
by   n = r0; swap f3 f1; swap f2 f1
""")


def test_a_constant_argument_folds_through_a_callee():
    compiled = Compiled(
        """
        def double(x) = x + x
        def test
          answer = double(21) - 2
        end
        """,
        "test",
    )
    assert compiled.claims("double(21)") == snapshot("""\
s2 = 21                 [S(Class(main)), C(nil), V, V] linked
s2 = self.double(s2)    [S(Class(main)), C(nil), C(21), V] linked
s3 = 2                  [S(Class(main)), C(nil), C(42), V] linked
s2 = s2 - s3            [S(Class(main)), C(nil), C(42), C(2)] linked
answer = s2             [S(Class(main)), C(nil), C(40), V] linked
return s2               [S(Class(main)), C(40), C(40), V] linked
""")
