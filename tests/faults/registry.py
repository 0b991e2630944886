"""Real ways to get this design wrong, and what must catch each.

P: an obligation is refuted. D: the differential checker finds it. M: the metadata verifier rejects it.
V: `verify FILE` refutes an instruction of its witness, or a table that its run fills.

Any module of this package that is not a test says how to plant some of them, with `plant` or `inexpressible`.
A fault counts as caught only by its expected outcome: `refuted_by` for P, `rejected_by` for M, `complaint` for V, and
its entry in `witnesses` for D. A time-out is never one, nor is an exception that the entry does not name.
"""

import importlib
import pkgutil

from attrs import Factory, define

from refjit.abi.metadata.violations import Rule
from tests.faults.registry_patching import Patch, patched

__all__ = ["FAULTS", "Patch", "faults", "inexpressible", "patched", "plant"]

_TABLE = {
    "chain": [
        ("lazy_write_back", "PD", "A suspended unit is converted only when it is returned to"),
        ("return_to_exit_handler", "D", "A return address points at the frame's own exit, skipping the result store"),
        ("two_unit_continuation", "PD", "The continuation takes every call site for a two-unit send"),
        ("second_replay", "PD", "A converted frame still leads to its replay stub, so a second walk replays it"),
        ("restore_from_parked", "D", "A caller is restored from parked claims that its block has since changed"),
        ("error_exit_stays_local", "D", "An error exit writes back its own frame, but not its inlined callers"),
        ("unregistered_yield", "D", "A yield site has no replay stub, so the walk leaves its unit compiled"),
        ("write_back_after_store", "D", "The write-back runs after the offending non-Float store"),
        ("save_area_by_number", "PD", "Floats are saved by rank, but replayed by register number"),
        ("rest_before_literals", "D", "A deferred rest Array is allocated before the literals are stored"),
        ("constant_field_not_stored", "D", "A virtual object's constant field is read from a word that never got it"),
        ("spills_released_early", "D", "The spill area is given up before boxing calls out"),
    ],
    "lattice": [
        ("constants_equal_by_value", "PD", "C(0.0) with C(-0.0), or C(1) with C(1.0), joins to a constant"),
        ("shared_register_differs", "PD", "Two slots keep one register though they differ on one edge"),
        ("clobbering_bridge", "PD", "A bridge moves slot by slot, clobbering a live register"),
        ("fixnum_mirror_unboxed", "PD", "Sf(Fixnum) bridges to F"),
        ("bignum_as_fixnum", "PD", "A Bignum joined with a fixnum reads as Fixnum"),
        ("constant_not_stored", "PD", "A bridge from C to S does not store the constant"),
        ("no_surrender_write", "D", "A return path gives up a kept constant without storing it"),
        ("parked_not_widened", "PD", "A callee's widening does not reach the parked frame"),
        ("resume_from_parked", "D", "The caller resumes from the claims that it was parked with"),
        ("resume_from_callee_view", "PD", "The caller resumes with a constant that only one return has"),
        ("nested_view_published", "D", "A nested callee's view of a frame replaces the one that it will resume from"),
        ("home_reissued", "PD", "A spill home that is vacant in one frame's view is issued again"),
        ("fixpoint_innermost_only", "PD", "The loop fixpoint compares only the innermost frame"),
        ("narrowed_through_rescue", "D", "A return type is narrowed through a callee that rescues"),
    ],
    "words": [
        ("negative_zero_boxed_as_zero", "PD", "Boxing turns -0.0 into 0.0"),
        ("excluded_flonum", "PD", "2**-255 is boxed as a flonum"),
        ("compare_through_f64", "PD", "An Integer and a Float are compared as two f64"),
        ("nan_branch", "PD", "A float comparison takes the wrong branch on NaN, on one ISA"),
        ("overflow_missed", "PD", "Fixnum overflow is missed"),
        ("overflow_destroys_operand", "PD", "Fixnum overflow destroys an operand before the exit"),
    ],
    "invariants": [
        ("unbound_miss_label", "PD", "A guard's miss label is unbound, so the guard always passes"),
        ("unbound_chain_miss", "PD", "A class guard's miss falls through, so a body runs for every class of self"),
        ("discarded_body_stays_linked", "PDV", "The guard chain still leads to a body that was evicted"),
        ("stale_site_cache", "PD", "A site cache's row outlives a redefinition"),
        ("cached_row_ignores_arity", "PDV", "A site cache holds a method that takes another number of arguments"),
        ("salvage_changed_method", "D", "Salvage accepts a changed method"),
        ("salvage_changed_constant", "D", "Salvage accepts a changed constant"),
        ("version_immediate", "D", "The version is an immediate, so salvage never works (seen in the counters)"),
        ("eviction_leaves_frames", "D", "Redefining an operator evicts code but leaves running frames"),
        ("captured_ancestor_on_stack", "D", "A captured ancestor is addressed at its old stack slot"),
        ("no_capture_not_reproved", "D", "No-capture is never re-proved for outer frames (seen in the counters)"),
        ("raw_float_in_slot", "D", "A raw f64 sits in a scanned slot"),
        ("constant_not_a_root", "D", "An embedded constant is not a GC root"),
        ("ivar_past_table", "D", "An ivar is stored past a table that was not grown"),
        ("silent_under_tracepoint", "D", "A folded or frameless call stays silent once TracePoint is enabled"),
    ],
    "scopes": [
        ("undescribed_caller", "MD", "An undescribed caller scope resumes as an empty frame"),
        ("only_innermost_resumable", "M", "Only the innermost scope is tested for resumability"),
        ("virtual_built_twice", "MD", "A virtual object live in two scopes is built twice"),
        ("points_keyed_by_pc", "D", "Deopt points are keyed by pc without the scope"),
        ("caller_reexecutes", "MD", "A caller scope re-executes its call"),
    ],
    "model": [
        ("subclass_lookup_stays_cached", "D", "A definition leaves the cached lookups of subclasses, in both tiers"),
        ("mixin_not_reported", "D", "Mixing a module in tells neither the inline caches nor the JIT"),
        ("constant_stays_cached", "D", "Assigning a constant leaves the inline caches of both interpreters"),
    ],
    "corners": [
        ("frozen_array_written", "DV", "Array#[]= does not test whether the Array is frozen"),
        ("break_skips_ensure", "DV", "A break jumps over the ensure clause of an inlined callee"),
        ("self_class_stale_across_call", "DV", "The class of self is still trusted after a call, which may extend it"),
        ("save_area_of_eight", "DV", "A call's save area has eight words, so a ninth live Float overwrites the first"),
        ("sqrt_keeps_negative_zero", "DV", "Math.sqrt(-0.0) is -0.0, as on the processor, and not Ruby's 0.0"),
        ("singleton_taken_for_class", "DV", "An object's singleton class is taken for its superclass"),
        ("splatted_operand_moves", "D", "An intrinsic materializes the virtual Array that holds its own arguments"),
    ],
}


@define
class Fault:
    name: str
    area: str
    marks: str
    summary: str
    patches: tuple[Patch, ...] = ()
    refuted_by: dict[str, str] = Factory(dict)  # by `family.obligation`: a regex for its counterexample's last line
    rejected_by: Rule | None = None  # of the metadata verifier
    complaint: str = ""  # of `verify FILE`: a regex for what its counterexample says is wrong
    why_inexpressible: str = ""

    def planted(self):
        """A context in which the real code has this fault."""
        assert self.patches, f"{self.name} cannot be planted: {self.why_inexpressible or 'it has no patch'}"
        return patched(*self.patches)


FAULTS = {name: Fault(name, area, marks, summary) for area, rows in _TABLE.items() for name, marks, summary in rows}


def plant(name, *patches, refuted_by=(), rejected_by=None, complaint=""):
    assert not FAULTS[name].patches, f"{name} is planted twice"
    FAULTS[name].patches = patches
    FAULTS[name].refuted_by = dict(refuted_by)
    FAULTS[name].rejected_by = rejected_by
    FAULTS[name].complaint = complaint


def inexpressible(name, why):
    FAULTS[name].why_inexpressible = why


def faults(mark=""):
    """The faults with this mark, by name."""
    for module in pkgutil.iter_modules(importlib.import_module(__package__).__path__):
        if not module.name.startswith(("test_", "conftest", "witnesses")):
            importlib.import_module(f"{__package__}.{module.name}")
    return {name: fault for name, fault in FAULTS.items() if mark in fault.marks}
