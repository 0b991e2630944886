"""Derived call sites as statements, so that they meet their surprises deep in a chain and among live Floats."""

from refjit.differential.generator.environment import SIMPLE, Environment
from refjit.differential.generator.features import CALLEES
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.sites.cases import RESULT, Case, Row, numbered, report
from refjit.differential.generator.sites.drawing import draw_case
from refjit.differential.generator.text import commas, lines

_SITE_WORK = 10


def _has_room(env: Environment) -> bool:
    has_callees = not env.program.features.isdisjoint(CALLEES)
    return has_callees and env.untraced and env.repeats <= 3 and env.affords(1)


@SIMPLE.rule(weight=14, when=_has_room)
def derived_site(env: Environment) -> str:
    program = env.program
    case = draw_case(program, len(program.late_rounds))
    usual, *rows = case.rows
    late = dict(zip(program.late_rounds, rows, strict=False))
    changes = (f"{row.before} if {env.round} == {round}" for round, row in late.items() if row.before)
    operands = [_operand(env, name, index, usual, late) for index, name in enumerate(case.names)]
    plans, assignments = (lines(*(operand[part] for operand in operands)) for part in (0, 1))
    text = lines(
        *changes, assignments, f"{RESULT} = ({case.expression} rescue $!.class)", _report(case, program.options.silent)
    )
    number = program.number("site")
    program.definitions.append(numbered(lines(case.setup(plans, text), plans), number))
    program.work += env.repeats * _SITE_WORK
    kind = env.any_kind()
    kept = env.store(f"({kind.name.title()} === {numbered(RESULT, number)} ? {numbered(RESULT, number)} : 1)", kind)
    return lines(numbered(text, number), kept if kind is Kind.FLOAT or env.choose.chance(50) else "")


def _operand(env: Environment, name: str, index: int, usual: Row, late: dict[int, Row]) -> tuple[str, str]:
    """The definition of its plan, and its assignment. Behind a branch, the usual value is a literal at the site."""
    first = usual.values[index]
    surprises = {round: row.values[index] for round, row in late.items() if row.values[index] != first}
    if not surprises or env.choose.chance(25):
        branches = "".join(f"{env.round} == {round} ? ({value}) : " for round, value in surprises.items())
        return "", f"{name} = {branches}({first})"
    plan = name.upper()
    entries = (f"{plan}[{round}] = {value}" for round, value in surprises.items())
    return lines(f"{plan} = [{first}] * {env.program.rounds}", *entries), f"{name} = {plan}[{env.round}]"


def _report(case: Case, silent: bool) -> str:
    """Shows no more than its vaguest row may."""
    view = max((row.view for row in case.rows), key=len)
    return report(f"([{commas(case.shown)}]{view} rescue $!.class)", silent=silent)
