"""Missed invalidations in the model, which both tiers share."""

from tests.faults.registry import Patch, plant

HIERARCHY = "refjit.model.objects.hierarchy"

plant("subclass_lookup_stays_cached", Patch(f"{HIERARCHY}:set_definition", "in descendants(module)", "in [module]"))
plant("mixin_not_reported", Patch(f"{HIERARCHY}:mix_in", "    world.methods_changed()\n", ""))
plant(
    "constant_stays_cached",
    Patch("refjit.model.objects.world:World.constant_changed", "self.constant_sites.clear()", "pass"),
)
