"""Faults in choosing code by the receiver's class."""

from tests.faults.registry import Patch, plant

DISPATCH = "refjit.codegen.class_dispatch"

plant(
    "unbound_chain_miss",
    Patch(f"{DISPATCH}:guard_receiver", "A, receiver, miss)", "A, receiver, unbound := Label()); code.emit(unbound)"),
    refuted_by={"invalidation.a_body_is_entered_only_with_its_class": "though self is of another class"},
)
plant(
    "discarded_body_stays_linked",
    Patch("refjit.runtime.entry_table:EntryTable.discard", "self._link(entry.frames[0].context)", "pass"),
    refuted_by={"invalidation.the_guard_chain_ends_in_the_interpreter": "the chain is wrong"},
    complaint="the guard chain of bump leads to code that is not a live body",
)
plant(
    "stale_site_cache",
    Patch(f"{DISPATCH}:find_row", "(CacheField.VERSION, shared(StateField.CLASS_VERSION)),", ""),
    refuted_by={"invalidation.a_site_cache_hits_only_a_current_row": "of another class or version"},
)
plant(
    "cached_row_ignores_arity",
    Patch(
        "refjit.compiler.lookups:cached_target",
        "count == body.function.parameters.plain_count",
        "body.function.parameters.plain_count is not None",
    ),
    refuted_by={"compiler.site_caches_hold_the_interpreters_answer": "the interpreter does otherwise"},
    complaint=r"the site cache at witness.rb:3:\d+ serves Late otherwise than the interpreter does",
)
