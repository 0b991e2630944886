"""Faults in the lattice's rules, each with the obligation that refutes it."""

from tests.faults.registry import Patch, plant

plant(
    "clobbering_bridge",
    Patch(
        "refjit.lattice.bridge:bridge",
        "*parallel_move(moves), *loads]",
        "*fills.values()]",
    ),
    refuted_by="bridge.bridge_preserves_values",
)
