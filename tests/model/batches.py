"""Running many small cases in one CRuby process and one interpreter, and comparing what each prints."""

import random
from functools import cache

from hypothesis import settings
from hypothesis import strategies as st

from refjit.model.boot import new_world, start
from refjit.model.errors import BadInput, Unsupported
from refjit.model.interpreter.instructions import run_until
from refjit.model.interpreter.unwinding import Finished
from refjit.model.run import out_of_steps
from refjit.model.syntax import compile_program

# A whole batch comes from one seed. Cases are small, and the shortest that disagrees is reported, so none is shrunk.
generators = st.integers(0, 2**64).map(random.Random)

SYNTAX_ERROR = "syntax error\n"
REFUSED = "refused\n"
_MARK = "\n=====\n"
_compiled_preamble = cache(compile_program)


class CRubyCrashed(Exception):
    pass


class Interpreter:
    """Runs one program after another in the same world, starting with the preamble."""

    def __init__(self, preamble="", max_steps=10_000_000):
        self._output = []
        self._world = new_world(self._output.append)
        self._max_steps = max_steps
        assert self._run(_compiled_preamble(preamble, "-")) == ""

    def run(self, source):
        """What it prints, and then the report of an uncaught exception."""
        return self._run(compile_program(source, "-"))

    def _run(self, program):
        self._output.clear()
        start(self._world, program)
        try:
            run_until(self._world, self._world.clock + self._max_steps)
        except Finished as finished:
            return "".join(self._output) + finished.error
        raise out_of_steps(self._max_steps)


def batch(case, random, size):
    """A deep run has forty times the batches, at half the size."""
    return [case(random) for _ in range(size if settings().derandomize else size // 2)]


def _wrapped(case):
    return f'begin\np(-> do\n{case}\nend.call)\nrescue Exception\nputs "#{{$!.class}}: #{{$!.message}}"\nend\n'


def _separated(programs):
    return "".join(f'{program}\nprint "{_MARK}"\n' for program in programs)


def cruby_answers(cruby, preamble, cases):
    evaluated = (
        f"begin; eval(<<'CASE', TOPLEVEL_BINDING.dup); rescue SyntaxError; puts 'syntax error'; end\n"
        f"{_wrapped(case)}CASE"
        for case in cases
    )
    result = cruby(f"{preamble}\n{_separated(evaluated)}")
    if "[BUG]" in result.stderr:
        raise CRubyCrashed
    assert result.returncode == 0, result.stderr
    return result.stdout.split(_MARK)[:-1]


def our_answers(preamble, cases):
    interpreter = Interpreter(preamble)
    for case in cases:
        try:
            yield interpreter.run(_wrapped(case))
        except BadInput:
            yield SYNTAX_ERROR
        except Unsupported:
            yield REFUSED
            interpreter = Interpreter(preamble)  # a refusal runs no `ensure`, so the world may be in any state


def compare(cruby, preamble, cases):
    """Each case, with CRuby's answer and ours."""
    expected = cruby_answers(cruby, preamble, cases)
    return list(zip(cases, expected, our_answers(preamble, cases), strict=True))


def assert_agree(results):
    wrong = [(case, expected, got) for case, expected, got in results if expected != got]
    assert results
    if wrong:
        case, expected, got = min(wrong, key=lambda result: len(result[0]))
        raise AssertionError(
            f"{len(wrong)} of {len(results)} differ, such as:\n{case}\nCRuby:\n{expected}refjit:\n{got}"
        )
