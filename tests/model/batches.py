"""Running many small cases in one CRuby process and one interpreter, and comparing what each prints."""

import random

from hypothesis import settings
from hypothesis import strategies as st

from refjit.model.errors import BadInput, Unsupported
from refjit.model.run import interpret
from refjit.model.syntax import compile_program

# A whole batch comes from one seed. Cases are small, and the shortest that disagrees is reported, so none is shrunk.
generators = st.integers(0, 2**64).map(random.Random)

SYNTAX_ERROR = "syntax error\n"
REFUSED = "refused\n"
_MARK = "\n=====\n"


class CRubyCrashed(Exception):
    pass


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


def _runnable(case):
    try:
        compile_program(_wrapped(case), "-")
    except BadInput:
        return "puts 'syntax error'"
    except Unsupported:
        return "puts 'refused'"
    return _wrapped(case)


def our_answers(preamble, cases):
    try:
        outcome = interpret(f"{preamble}\n{_separated(map(_runnable, cases))}")
    except Unsupported:
        return [REFUSED] if len(cases) == 1 else [our_answers(preamble, [case])[0] for case in cases]
    assert outcome.status == 0, outcome.error
    return outcome.output.split(_MARK)[:-1]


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
