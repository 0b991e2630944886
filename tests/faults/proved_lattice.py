"""Faults in the lattice's rules, each with the obligations that refute it."""

from tests.faults.registry import Patch, plant

JOIN_CLAIMS = "refjit.lattice.join:join_claims"
BRIDGE = "refjit.lattice.bridge:bridge"

plant(
    "constants_equal_by_value",
    Patch(
        JOIN_CLAIMS,
        "    match left, right:",
        """\
    from refjit.abi.words import bits_float

    numbers = [claim for claim in (left, right) if isinstance(claim, Constant) and claim.kind.name in "INTEGER FLOAT"]
    values = [bits_float(claim.payload) if claim.kind.name == "FLOAT" else claim.payload for claim in numbers]
    if len(values) == 2 and values[0] == values[1]:
        return left
    match left, right:""",
    ),
    refuted_by="join.join_admits_both_edges",
)
plant(
    "shared_register_differs",
    Patch("refjit.lattice.join:join", "origin_of(right[slot], slot)", "None"),
    Patch(BRIDGE, "origins.setdefault(new.location, origin) != origin", "False"),
    refuted_by=("join.join_admits_both_edges", "bridge.bridge_preserves_values"),
)
plant(
    "clobbering_bridge",
    Patch(BRIDGE, "*parallel_move(moves), *loads]", "*fills.values()]"),
    refuted_by=("bridge.bridge_preserves_values", "bridge.bridge_preserves_4_values"),
)
plant(
    "fixnum_mirror_unboxed",
    Patch(
        "refjit.lattice.bridge:_guard",
        "if is_subtype(known, wanted):",
        "if is_subtype(known, wanted) or (isinstance(old, Mirrored) and isinstance(new, Unboxed)):",
    ),
    Patch(
        JOIN_CLAIMS,
        "    type = join_types(",
        "        case (Mirrored(), Unboxed()) | (Unboxed(), Mirrored()):\n"
        "            return Unboxed(UNPLACED)\n"
        "    type = join_types(",
    ),
    refuted_by=("bridge.bridge_preserves_values", "join.join_admits_both_edges"),
)
plant(
    "bignum_as_fixnum",
    Patch("refjit.lattice.claims:type_of", "FIXNUM if fits_fixnum(claim.payload) else VALUE", "FIXNUM"),
    refuted_by="join.join_admits_both_edges",
)
plant(
    "no_surrender_write",
    Patch(BRIDGE, "stores += store(slot, old)", "stores += [] if isinstance(old, Constant) else store(slot, old)"),
    refuted_by="join.both_edges_reach_the_join",
)
plant(
    "parked_not_widened",
    Patch("refjit.lattice.overlay:widen", "else GIVEN_UP", "else before"),
    refuted_by="overlay.resuming_describes_the_return",
)
plant(
    "home_reissued",
    Patch(
        "refjit.lattice.homes:Ledger.home",
        "Home(len(self.issued))",
        "Home(min(len(self.issued), 2))",  # the latest home is taken to be vacant again
    ),
    refuted_by="chain.homes_are_never_issued_twice",
)
plant(
    "fixpoint_innermost_only",
    Patch("refjit.lattice.state:equiv_states", "for o in left.owners()", "for o in [len(left.frames) - 1]"),
    refuted_by="lattice.fixpoint_has_a_bridge",
)
