"""What a check gives: the counts of one run, and its mismatch if it had one."""

import shlex
from collections import Counter

from attrs import Factory, frozen

from refjit.differential.checker.mismatch import Mismatch
from refjit.differential.checker.options import MAX_STEPS, settings_options
from refjit.differential.checker.resume import Resuming
from refjit.differential.coverage import Case
from refjit.model.errors import LimitReached, RefjitError
from refjit.model.interpreter.backtrace import program_position
from refjit.model.program import Program
from refjit.runtime.notation import notation_for
from refjit.runtime.statistics import Statistics
from refjit.runtime.tracing import chain_text, frame_name


@frozen
class Finding:
    """A mismatch, or an internal error of the JIT."""

    kind: str
    file: str  # that `line` is in
    line: int
    isa: str
    when: str  # such as "after forced deopt 412"
    reason: str  # of the deopt point, if there was one
    chain: str
    frame: str
    local: str
    interpreter: str
    machine: str
    claim: str
    replay: str
    number: int | None  # of the probe, for `--at`
    program: str  # the file that was run
    step: int
    at_stop: bool = False  # found by the last comparison of a run that was cut short

    def steps_to_repeat(self, max_steps: int) -> int:
        """A step limit for another run that is to find this, in place of the one that the check had."""
        return self.step if self.at_stop else max(max_steps, 2 * self.step)

    def __str__(self) -> str:
        about = ", ".join(filter(None, (self.isa, self.reason and f"{self.reason} point")))
        values = [self.frame, self.local, f"interpreter {self.interpreter}", f"machine {self.machine}"]
        values += [f"claim {self.claim}"] * bool(self.claim)
        return "\n".join(
            [
                f"{self.file}:{self.line}: mismatch ({self.kind}) {self.when} ({about})",
                f"  chain   {self.chain}",
                f"  differs {'   '.join(filter(None, values))}",
                f"  replay  {self.replay}",
            ]
        )


@frozen
class CheckReport:
    file: str
    isa: str
    checked: int  # dynamic deopts compared
    resumed: int  # distinct exits and replay stubs that were run for real
    not_resumed: int  # those that only a probe ran
    deepest_chain: int
    with_unboxed_outer: int  # checked deopts in which a suspended frame, inlined or not, held an unboxed Float
    replayed: int  # those that ran a replay stub
    replayed_with_unboxed: int  # those in which a replay stub boxed a Float
    steps: int
    complete: bool  # the program ran to its end
    seconds: float
    finding: Finding | None
    statistics: Statistics
    exercised: Counter[Case] = Factory(Counter)
    error: str | None = None  # the report of the uncaught exception that ended the program, in both tiers alike
    stopped_by: RefjitError | None = None  # a refusal or a limit

    @property
    def ok(self) -> bool:
        """There was no mismatch. `status` also says whether that is a verdict."""
        return self.finding is None

    @property
    def status(self) -> int:
        if self.finding:
            return 1
        if self.stopped_by:
            return self.stopped_by.status
        return 0 if self.checked else LimitReached.status


def finding_of(mismatch: Mismatch, run: Resuming, program: Program) -> Finding:
    innermost, point = run.reference.frame, run.blamed and run.blamed.point
    frame, local, claim = innermost, mismatch.path, ""
    while mismatch.depth is not None and frame.caller is not None and frame.depth > mismatch.depth:
        frame = frame.caller
    if mismatch.slot is not None:
        names = frame.context.function.local_names
        local = [names[mismatch.slot] if mismatch.slot < len(names) else f"s{mismatch.slot}", *local]
        inside = innermost.depth - frame.depth
        if point and run.probing and inside < len(point.state.frames):
            claim = notation_for(run.machine.heap.names).show(point.state.frames[-1 - inside].claims[mismatch.slot])
    number, position = run.number if run.probing else None, program_position(innermost)
    return Finding(
        mismatch.kind,
        position.file,
        position.line,
        run.isa,
        f"after forced deopt {number}" if number else run.occasion,
        point.reason.value if point else "",
        chain_text(innermost),
        "" if mismatch.depth is None else frame_name(frame.context),
        " ".join(filter(None, local)),
        mismatch.interpreter,
        mismatch.machine,
        claim,
        shlex.join(_replay(run, program, number)),
        number,
        program.file,
        run.reference.clock,
        run.stopping,
    )


def _replay(run: Resuming, program: Program, number: int | None) -> list[str]:
    """It has no time limit, so that it fails on a slower machine too."""
    options, step = run.options, run.reference.clock
    enough = 2 * max(step, run.deep_frames)
    only = options.only if isinstance(options.only, set) and len(options.only) == 1 else ()
    numbers = {
        "--resume-every": options.resume_every,
        "--resume-runs": run.resume_runs if run.resuming else None,  # or `explain` would fork none
        "--max-steps": step if run.stopping else enough if enough > MAX_STEPS else None,
        "--visits": None if number else options.visits,
        "--at": number or next(iter(only), None),
    }
    command = ["refjit", "check", program.file, "--isa", run.isa, *settings_options(options.settings)]
    command += [word for option, value in numbers.items() if value for word in (option, str(value))]
    return [*command, "--", *program.argv] if program.argv else command
