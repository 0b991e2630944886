"""Keeping the reference independent of the model's cache invalidation.

Both tiers run one model. If a definition failed to invalidate its lookup caches, both would go on with the old method
or constant, and agree. So the reference drops all its caches after any write to any module, whatever the model thinks
that write can affect. It does so at its next send or constant, when the instruction that wrote is complete.

Limit: dropping them visits every class, so after the first hundreds of writes it is put off until enough steps have
run to pay for it. A stale lookup that is used only in between is missed.
"""

from collections.abc import Hashable
from typing import Any

from refjit.model.objects.hierarchy import descendants
from refjit.model.objects.values import RModule, RObject
from refjit.model.objects.world import World

_FREE_VISITS = 100_000  # of classes
_STEPS_PER_VISIT = 20


def keep_lookups_fresh(world: World) -> None:
    world.modify = _Watcher(world).modify  # type: ignore[method-assign]  # `vars` would slow all its attributes


class _Watcher:
    def __init__(self, world: World) -> None:
        self.world = world
        self.visits = 0

    def modify(self, value: RObject, part: Hashable = None) -> None:
        world = self.world
        World.modify(world, value, part)
        if type(value) is RModule and type(world.call_sites) is not _Suspect:
            world.call_sites, world.constant_sites = _Suspect(self), _Suspect(self)

    def drop_if_due(self) -> bool:
        world = self.world
        if self.visits > _FREE_VISITS + world.clock // _STEPS_PER_VISIT:
            return False
        for cls in descendants(world.classes["BasicObject"]):
            self.visits += 1
            cls.found.clear()
            if type(cls.attached) is RModule:  # a module is no class's descendant, but its singleton class is
                cls.attached.found.clear()
        world.call_sites, world.constant_sites = {}, {}
        return True


class _Suspect(dict[Any, Any]):
    """Stands for an inline cache from a write until the caches are dropped, so that other lookups cost no more."""

    def __init__(self, watcher: _Watcher) -> None:
        self.watcher = watcher

    def get(self, site: Any, default: Any = None) -> Any:
        return default if self.watcher.drop_if_due() else super().get(site, default)
