"""One machine lives through definitions, calls, events, collections and forced deopts, in any order."""

from collections import Counter
from contextlib import closing

import pytest
from attrs import evolve
from hypothesis import Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from refjit.codegen.backends import ISAS
from refjit.compiler.settings import EAGER
from refjit.differential.campaign.trials import MAX_STEPS, draw_settings
from refjit.differential.checker.lockstep import Lockstep
from refjit.differential.checker.mismatch import Mismatch
from refjit.differential.generator import Choices, Feature
from refjit.differential.generator.calls import call
from refjit.differential.generator.draft import Class
from refjit.differential.generator.environment import EVENT, Environment
from refjit.differential.generator.methods import define_method
from refjit.differential.generator.numbers import Kind
from refjit.differential.generator.program import new_draft
from refjit.differential.generator.text import clause, closed, lines
from refjit.model.syntax import compile_program
from refjit.runtime.memory.space import SPILL
from refjit.runtime.python_gc import rare_python_collections

STEPS = 100 * MAX_STEPS


class Session(Lockstep):
    """Runs one piece of source after another on the same machine and the same reference."""

    def __init__(self, isa, jit_settings):
        super().__init__(isa, jit_settings)
        self.machine.max_steps = STEPS
        self.countdown = []  # deopt points to pass before each forced deopt
        self.forced = 0

    def at_point(self, point):
        if not self.countdown:
            return False
        self.countdown[0] -= 1
        if self.countdown[0] >= 0:
            return False
        del self.countdown[0]
        self.forced += 1
        return True

    def run(self, source):
        # The last piece may have ended in compiled code, which then never gave its spill area back.
        self.words[SPILL] = self.space.stack_end
        end = super().run(compile_program(source, "session.rb"))
        assert (end.status, end.error) == (0, "")


class LiveMachine(RuleBasedStateMachine):
    def __init__(self, totals):
        super().__init__()
        self.totals = totals
        self.session = None

    @initialize(data=st.data(), isa=st.sampled_from(ISAS))
    def boot(self, data, isa):
        choose = Choices(lambda count: data.draw(st.integers(0, count - 1)))
        self.session = Session(isa, draw_settings(choose))
        draft = new_draft(choose)
        # Nothing here would switch a trace off again.
        self.draft = evolve(draft, features=draft.features - {Feature.TRACING})
        self.sent = {}  # of each definition, how many members the machine has been given
        self.callable = []
        self.define(3)

    def env(self):
        self.draft.work = 0
        return Environment(self.draft)

    def new_definitions(self):
        for index, definition in enumerate(self.draft.definitions):
            members = definition.members if isinstance(definition, Class) else []
            if index not in self.sent:
                yield str(definition)
            elif members[self.sent[index] :]:
                yield closed(f"class {definition.name}", *members[self.sent[index] :])
            self.sent[index] = len(members)

    def run(self, statement, rounds=(0,)):
        header = f"{list(rounds)}.each do |n|"
        loop = lines(clause(header, "$n = n", statement), closed("rescue => error", "p(error.class)"))
        source = lines(*self.new_definitions(), loop)
        note(source)
        self.session.run(source)

    def call_in(self, rounds):
        env = self.env()
        self.run(f"p({call(env, env.choose.pick(self.callable))})", rounds)

    @precondition(lambda self: len(self.callable) < 3)
    @rule(size=st.integers(0, 5))
    def define(self, size):
        self.callable.append(define_method(evolve(self.env(), size=size), Kind.FLOAT))
        self.call_in(range(self.draft.repetitions))

    @rule(rounds=st.lists(st.integers(0, 7), min_size=1, max_size=4))
    def call(self, rounds):
        self.call_in(rounds)

    @rule(gaps=st.lists(st.integers(0, 12), min_size=1, max_size=4), late=st.integers(0, 7))
    def call_with_forced_deopts(self, gaps, late):
        self.session.countdown += gaps
        self.call_in([0, 1, late])

    @precondition(lambda self: self.env().rules(EVENT))
    @rule()
    def invalidate(self):
        self.run(self.env().expand(EVENT))

    @rule()
    def collect(self):
        self.run("GC.start")

    def teardown(self):
        if self.session:
            counts = self.session.machine.statistics()
            self.totals.update(forced=self.session.forced, compiled=counts.compilations, collected=counts.collections)
            self.session.close()


def test_a_live_machine_keeps_agreeing_with_the_interpreter():
    totals = Counter()
    steps = settings(stateful_step_count=8, phases=[Phase.reuse, Phase.generate])
    with rare_python_collections():
        run_state_machine_as_test(lambda: LiveMachine(totals), settings=steps)
    assert min(totals["forced"], totals["compiled"], totals["collected"]) > 0


def test_a_session_notices_a_machine_that_has_gone_astray():
    with closing(Session("x86_64", EAGER)) as session:
        session.run("$total = 1.5")
        session.reference.set_ivar(session.reference.globals, "$total", 2.5)
        with pytest.raises(Mismatch):
            session.run("nil")
