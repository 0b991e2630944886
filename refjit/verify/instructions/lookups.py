"""Lookups on the interpreter's side. Each is the model's own, and the unit must have recorded that it relies on it."""

from collections.abc import Callable, Mapping

from refjit.abi.layout import ClassId, StateField
from refjit.codegen.lir import Mem
from refjit.compiler.lookups import Cacheable, cached_target
from refjit.compiler.unit import ConstantLookup, MethodLookup
from refjit.lattice.types import Instance
from refjit.model.bytecode import Instruction, Lookup, Send
from refjit.model.objects.frames import Context
from refjit.model.objects.lookup import find_callee, find_constant, find_refined, resolve
from refjit.model.objects.values import ABSENT, Method, RModule, Value
from refjit.verify.instructions.facts import interpreters_target
from refjit.verify.instructions.machine import Machine
from refjit.verify.instructions.paths import Violation
from refjit.verify.instructions.store import SymbolicWorld


class Lookups:
    """`machine` is at the end of its path, by which time it must have compared its version words."""

    def __init__(self, world: SymbolicWorld, machine: Machine) -> None:
        self.world = world
        self.machine = machine
        self.assumptions = world.subject.unit.assumptions

    def callee(self, cls: RModule, send: Send, context: Context) -> Method | None:
        method = find_callee(cls, send, context)
        self._require(cls, send.name, method, lambda recorded: [MethodLookup(cls, send, context)])
        if resolve(cls, send, context) != method:
            raise Violation(f"it binds a call of {send.name} that only the interpreter can make")
        return method

    def named(self, cls: RModule, name: str, refiners: tuple[RModule, ...] = ()) -> Method | None:
        """A lookup that a primitive makes."""

        def alike(recorded: Mapping[MethodLookup, Method | None]) -> list[MethodLookup]:
            return [
                each
                for each in recorded
                if each.cls is cls
                and (each.send.name, each.send.lookup, each.context.nesting.refiners) == (name, Lookup.SELF, refiners)
            ]

        method = find_refined(cls, name, refiners)
        self._require(cls, name, method, alike)
        return method

    def constant(self, context: Context, scope: RModule | None, name: str) -> Value:
        value, names = find_constant(context.nesting, scope, name), self.world.names
        recorded = self.assumptions.constants.get(ConstantLookup(context.nesting, scope, name), ABSENT)
        if value is ABSENT or names.constant(recorded) != names.constant(value):
            raise Violation(f"it relies on the constant {name}, which is not among its assumptions")
        self._require_version(self.assumptions.constant_version, StateField.CONSTANT_VERSION, f"the constant {name}")
        return value

    def site_cache(self, instruction: Instruction, context: Context) -> None:
        """The row that the runtime would fill is right for each class so far. The `compiler` family tries others."""
        assert isinstance(instruction, Cacheable)
        world = self.world.real
        for class_id, cls in list(enumerate(self.world.names.classes.things))[ClassId.FLOAT :]:
            target = cached_target(world, cls, Instance(class_id), instruction, context)
            if target is not None and target != interpreters_target(world, cls, instruction, context):
                raise Violation(f"its site cache would serve {world.name_of(cls)} otherwise than the interpreter does")

    def _require(
        self,
        cls: RModule,
        name: str,
        method: Method | None,
        lookups_in: Callable[[Mapping[MethodLookup, Method | None]], list[MethodLookup]],
    ) -> None:
        def is_in(recorded: Mapping[MethodLookup, Method | None]) -> bool:
            return any(lookup in recorded and recorded[lookup] == method for lookup in lookups_in(recorded))

        if is_in(self.assumptions.operators):
            return
        what = f"the lookup of {name} in {self.world.real.name_of(cls)}"
        if not is_in(self.assumptions.methods):
            raise Violation(f"it relies on {what}, which is not among its assumptions")
        self._require_version(self.assumptions.class_version, StateField.CLASS_VERSION, what)

    def _require_version(self, unit_word: Mem, field: StateField, what: str) -> None:
        is_current = self.machine.is_current(unit_word, field)
        self.world.path.demand(is_current, f"it relies on {what}, and has not checked the version since its last call")
