"""The hooks by which a checker or a tracer watches a machine."""

from refjit.model.objects.frames import Frame
from refjit.runtime.installed import Installed, InstalledPoint
from refjit.runtime.memory.collector import Collection

NEVER = 1 << 62  # a step


class Monitor:
    """This one does nothing."""

    forcing = False  # whether compiled code gets a forcing branch at every deopt point
    watches_walk = False  # whether the CPU stops before each replay stub, for `replaying`

    def compiled(self, code: Installed) -> None:
        """A unit is ready to run. Nothing has been defined since the compiler made its lookups."""

    def entering(self, above: int) -> None:
        """The interpreter is handing over to the CPU. The stack from the address `above` upward is unused."""

    def at_point(self, point: InstalledPoint) -> bool:
        """Compiled code is stopped at a forcing branch. True makes it take the deopt and not come back."""
        return False

    def converting(self) -> None:
        """A lazy deopt is about to walk the chain."""

    def replaying(self, site: InstalledPoint) -> None:
        """The walk is about to run this call site's replay stub."""

    def deoptimized(self, reason: str, point: InstalledPoint | None, frame: Frame) -> None:
        """A deopt that was not forced has converted the chain up to `frame`. A lazy one has no point."""

    def interpreting(self) -> None:
        """The interpreter is about to run its first instruction since the CPU stopped."""

    def collected(self, collection: Collection) -> None:
        """A garbage collection has finished."""

    def tick(self, clock: int, interpreting: bool) -> int:
        """Comes between two interpreted instructions, or at a safepoint. Returns the step at which to come next."""
        return NEVER
