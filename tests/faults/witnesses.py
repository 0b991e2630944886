"""For each fault that `check` must catch: a program that shows it, and the mismatch that it is to be reported as.

for witness in WITNESSES.values():
    with witness.planted():
        assert witness.is_shown_by(witness.finding())
"""

from attrs import evolve, frozen

from refjit.compiler.settings import EAGER, Settings
from refjit.differential.check import check
from tests.corpus import sample_programs
from tests.faults.registry import Fault, faults, patched
from tests.faults.scopes import WITHOUT_VERIFIER
from tests.runtime.test_invariants import REDEFINES_AN_OPERATOR, TRACES_MID_LOOP


@frozen
class Witness:
    fault: Fault
    source: str
    settings: Settings
    isa: str
    kinds: tuple[str, ...]  # of mismatch: first this program's, then those that other programs may show the fault as
    where: str  # the frame and the local that differ, in this program

    @property
    def patches(self):
        """The metadata verifier is switched off where it would refuse the code before `check` could run it."""
        return (*self.fault.patches, *[WITHOUT_VERIFIER] * ("M" in self.fault.marks))

    def planted(self):
        return patched(*self.patches)

    def finding(self, **options):
        """What `check` reports, with or without the fault. `options` are passed on to it."""
        options = {"isas": [self.isa], "settings": self.settings, "resume_runs": 0, **options}
        (report,) = check(self.source, "witness.rb", **options)
        return report.finding

    def is_shown_by(self, finding):
        return bool(finding) and (finding.kind, f"{finding.frame} {finding.local}".strip()) == (
            self.kinds[0],
            self.where,
        )


SAMPLES = {program.name.removeprefix("deopt/"): program.source for program in sample_programs("deopt")}
REAL_CALLS = {"specialize_depth": 0, "cold_paths": True}

FLOAT_IN_A_HIGH_REGISTER = """
def keep(x)
  dropped = x * 1.5
  kept = x * 2.5
  dropped = nil
  x.to_s
  kept
end
9.times { |i| p keep(i) }
"""
MERGES = """
def pick(flag, x)
  zero = flag ? 0.0 : -0.0
  big = flag ? 1 : 1 << 70
  a = b = x * 1.5
  b = 2.5 if flag
  n = 7
  x.times { n = 0.5 if flag }
  c = flag ? x : x * 0.5
  c = x if x * 0.25 > 99
  [zero, big + 1, a, b, n, c]
end
12.times { |i| p pick(i.odd?, i % 3) }
"""
MIRRORS = """
def pick(flag, n)
  x = n + 1
  1.times { }
  half = x * 0.5
  x = half if flag
  x
end
12.times { |i| p pick(i.odd?, i) }
"""
EDGE_NUMBERS = """
def mix(n, x) = [n == x, n < x, x * 1.0, n + n]
12.times { |i| p mix(i < 8 ? i : 2**53 + 1, i < 8 ? 0.5 : 2.0**53), mix(i < 10 ? 1 : 2**61, 2.0**-255) }
"""
INLINED_SCOPES = """\
class Counter
  attr_accessor :count
  def initialize = @count = 1.5
end
def bump(counter, by) = counter.count += by
def work(first, second)
  counter = Counter.new
  bump(counter, first)
  bump(counter, second)
  counter.count
end
3.times { work(1, 2) }
p work(1, 0.25)
"""
CALL_UNDER_AN_OUTER_FLOAT = """
def sum(n)
  total = n * 0.5
  2.times { |i| part = i + 0.25; i.to_s; total += part }
  total
end
9.times { |i| p sum(i) }
"""
COUNTS_IN_A_BLOCK = """
def repeat(n)
  yield while (n -= 1) > 0
end
def count(n)
  total = last = 0
  repeat(n) { total, last = last, 1 }
  total
end
6.times { |i| p count(i + 3) }
"""
RETURNS_EARLY = """
def maybe(flag)
  return if flag
  yield
end
def count(flag)
  found = 7
  maybe(flag) { found = 8 }
  found
end
12.times { |i| p count(i.odd?) }
"""
COUNTS_DOWN = """
def down(n)
  return if n < 1
  n.downto(1) { yield }
end
def steps(n)
  count = 0
  down(n) { count += 1 }
  count
end
12.times { |i| p steps(i % 3) }
"""
FLOAT_AFTER_INTEGERS = """
def bump(x) = x + 1
12.times { |i| p bump(i < 8 ? i : 0.5) }
"""
REDEFINES_A_READER = """
class Box
  attr_reader :a, :b
  def initialize = (@a, @b = 1, 2)
  alias pick a
end
def pick(box) = box.pick
box = Box.new
12.times { |i| Box.alias_method :pick, i < 8 ? :a : :b; p pick(box) }
"""
INHERITS_A_METHOD = """
class Base; def rate = 1; def cost = rate + 1; end
class Heir < Base; def rate = 5; end
def ask(one) = (cost = one.cost)
both = [Base.new, Heir.new]
12.times { |i| p ask(both[i % 2]) }
"""
EVICTS_A_CALLEE = """
def bump(x) = (bumped = x + 1)
def ask(x) = bump(x)
6.times { p ask(1) }
class Integer; def +(other) = 9; end
p ask(1)
"""
REDEFINES_UNDER_A_CACHE = """
kinds = Array.new(5) { Class.new { attr_reader :a, :b; alias pick a; def initialize = (@a, @b = 1, 2) }.new }
def ask(one) = (picked = one.pick)
30.times { |i| kinds[0].class.alias_method :pick, :b if i == 25; p ask(kinds[i % 5]) }
"""
MEETS_ANOTHER_ARITY_LATE = """
kinds = Array.new(5) { Class.new { def pick(x) = x }.new }
def ask(one) = (picked = one.pick(1))
30.times { |i| ask(kinds[i % 5]) }
class Late; def pick = 7; end
4.times { p((ask(Late.new) rescue :error)) }
"""
WRITES_TO_A_CAPTURED_FRAME = """
def twice = (yield; yield)
def count
  total = 0
  read = -> { total }
  3.times { twice { total += 1 } }
  read.call
end
6.times { p count }
"""
GROWS_IVARS = """
class Bag
  def fill = (@a, @b, @c, @d, @e, @f, @g, @h, @i = 1, 2, 3, 4, 5, 6, 7, 8, 9)
end
bags = Array.new(8) { Bag.new }
bags.each { |bag| bag.fill }
"""
CHANGES_LOOKUPS = """
class Base; def rate = 1; end
class Heir < Base; end
module Cheap; def rate = 3; end
def ask(one) = (rate = one.rate)
heir = Heir.new
p ask(heir)
class Base; def rate = 2; end
6.times { p ask(heir) }
Heir.include(Cheap)
6.times { p ask(heir) }
"""
REASSIGNS_A_CONSTANT = """
def limit = (limit = LIMIT)
[1, 2].each { |value| Object.const_set(:LIMIT, value); p limit }
"""
FREEZES_AN_ARRAY = """
def put(items, value) = items[0] = value
items = [0]
12.times { |i| items.freeze if i == 8; p((put(items, i) rescue $!.class)) }
"""
BREAKS_THROUGH_AN_ENSURE = """
$left = 0
def guarded
  yield
ensure
  $left += 1
end
def leave = guarded { break 1 }
12.times { leave }
p $left
"""
EXTENDS_SELF = """
module Loud; def volume = 2; end
class Voice
  def volume = 1
  def change(manner)
    before = volume
    extend(manner)
    before + volume
  end
end
12.times { p Voice.new.change(Loud) }
"""
TEN_FLOATS_ACROSS_A_CALL = f"""
def keep(x)
  {"; ".join(f"v{index} = x + {index}.5" for index in range(10))}
  x.to_s
  {" + ".join(f"v{index}" for index in range(10))}
end
9.times {{ |i| p keep(i * 1.0) }}
"""
ROOT_OF_NEGATIVE_ZERO = """
def root(x) = (result = Math.sqrt(x))
12.times { |i| p root(i < 8 ? i + 0.5 : -0.0) }
"""
TESTS_A_SINGLETON_CLASS = """
class Plain; end
def member?(group, one) = (answer = group === one)
group, other = Plain.new.singleton_class, Plain.new
12.times { p member?(group, other) }
"""
SPLATS_ITS_OWN_ITEM = """
def pick(i)
  key = [i % 2]
  table = [key, :other]
  table[*key]
end
12.times { |i| p pick(i) }
"""

# A wrong value may steer a branch or a call before any frame holds it.
WRONG_VALUE = ("value", "not a value", "position", "chain")
WRONG_WORD = ("not a value", "value", "position", "chain")
WRONG_PATH = ("position", "chain", "value")
UNCONVERTED = ("unconverted",)

WITNESSES = {}


def witness(name, source, kinds, where, isa="x86_64", **settings):
    WITNESSES[name] = Witness(faults("D")[name], source, evolve(EAGER, **settings), isa, kinds, where)


witness("lazy_write_back", SAMPLES["recursion_with_live_floats"], UNCONVERTED, "")
witness("return_to_exit_handler", SAMPLES["recursion_with_live_floats"], UNCONVERTED, "block in descend")
witness("two_unit_continuation", SAMPLES["ensure_ends_at_operator"], WRONG_PATH, "top_up", **REAL_CALLS)
witness("second_replay", SAMPLES["second_deopt_after_outer_write"], UNCONVERTED, "halve", **REAL_CALLS)
witness("restore_from_parked", SAMPLES["float_two_blocks_deep"], WRONG_VALUE, "coverage covered")
witness("error_exit_stays_local", SAMPLES["block_rescue_changes_result"], WRONG_VALUE, "block in <main> result")
witness("unregistered_yield", SAMPLES["float_two_blocks_deep"], UNCONVERTED, "", **REAL_CALLS)
witness("write_back_after_store", SAMPLES["non_float_stored_late"], WRONG_VALUE, "last_reading latest")
witness("save_area_by_number", FLOAT_IN_A_HIGH_REGISTER, WRONG_VALUE, "keep kept")
witness("constant_field_not_stored", SAMPLES["forward_all_arguments"], WRONG_VALUE, "paint s9")

witness("constants_equal_by_value", MERGES, WRONG_VALUE, "pick zero")
witness("shared_register_differs", MERGES, WRONG_VALUE, "pick a")
witness("clobbering_bridge", SAMPLES["floats_rotate_in_loop"], WRONG_VALUE, "juggle x")
witness("fixnum_mirror_unboxed", MIRRORS, WRONG_VALUE, "pick x")
witness("bignum_as_fixnum", MERGES, WRONG_VALUE, "pick s9 [1]")
witness("constant_not_stored", MERGES, WRONG_VALUE, "Integer#times i")
witness("no_surrender_write", RETURNS_EARLY, WRONG_WORD, "count found")
witness("parked_not_widened", SAMPLES["break_and_next_in_nested_blocks"], WRONG_VALUE, "score points")
witness("resume_from_parked", RETURNS_EARLY, WRONG_VALUE, "count found")
witness("resume_from_callee_view", COUNTS_DOWN, WRONG_VALUE, "steps count")
witness("nested_view_published", RETURNS_EARLY, WRONG_VALUE, "count found")
witness("home_reissued", CALL_UNDER_AN_OUTER_FLOAT, WRONG_VALUE, "sum total")
witness("fixpoint_innermost_only", COUNTS_IN_A_BLOCK, WRONG_VALUE, "count last")

witness("negative_zero_boxed_as_zero", SAMPLES["special_floats_survive"], WRONG_VALUE, "carry scaled")
witness("excluded_flonum", "def keep(x) = (kept = x * 4.0)\n6.times { keep(2.0**-257) }", WRONG_VALUE, "keep kept")
witness("compare_through_f64", EDGE_NUMBERS, WRONG_VALUE, "mix s3")
witness("nan_branch", SAMPLES["nan_comparisons"], WRONG_VALUE, "as_values s3 [0]", isa="aarch64")
witness("overflow_missed", EDGE_NUMBERS, WRONG_VALUE, "mix s3 [3]")
witness("overflow_destroys_operand", SAMPLES["overflow_keeps_operands"], WRONG_VALUE, "invoice net")

witness("unbound_miss_label", FLOAT_AFTER_INTEGERS, WRONG_WORD, "bump s2")
witness(
    "unbound_chain_miss",
    INHERITS_A_METHOD,
    (*WRONG_VALUE, "aliasing"),
    "rate function",
    specialize_depth=0,
    loop_threshold=100,
)
witness("discarded_body_stays_linked", EVICTS_A_CALLEE, WRONG_PATH, "bump", specialize_depth=0, loop_threshold=100)
witness("stale_site_cache", REDEFINES_UNDER_A_CACHE, WRONG_VALUE, "ask picked", specialize_depth=0, loop_threshold=100)
witness(
    "cached_row_ignores_arity",
    MEETS_ANOTHER_ARITY_LATE,
    ("chain", "position", "value", "fact"),
    "",
    specialize_depth=0,
    loop_threshold=100,
)
witness("salvage_changed_method", REDEFINES_A_READER, (*WRONG_VALUE, "function"), "pick s2")
witness("salvage_changed_constant", SAMPLES["constant_folded_through_callee"], WRONG_VALUE, "border s2")
witness("eviction_leaves_frames", REDEFINES_AN_OPERATOR, WRONG_PATH, "add", cold_paths=True, loop_threshold=100)
witness("captured_ancestor_on_stack", WRITES_TO_A_CAPTURED_FRAME, WRONG_VALUE, "block (2 levels) in count s1")
witness("raw_float_in_slot", SAMPLES["callee_without_normal_return"], ("fault",), "", gc_stress=True)
witness(
    "constant_not_a_root",
    "def big(n) = [n, 1e300]\n12.times { |i| big(i).size.to_s }",
    WRONG_WORD,
    "big s2 [1]",
    gc_stress=True,
)
witness("ivar_past_table", GROWS_IVARS, ("aliasing", "overrun", *WRONG_VALUE), "#<Bag> class")  # of the next cell
witness("silent_under_tracepoint", TRACES_MID_LOOP, WRONG_PATH, "limit")

witness("undescribed_caller", INLINED_SCOPES, WRONG_VALUE, "block in <main> self")
witness("virtual_built_twice", INLINED_SCOPES, ("aliasing",), "initialize self")
witness("points_keyed_by_pc", INLINED_SCOPES, WRONG_PATH, "work")
witness("caller_reexecutes", INLINED_SCOPES, ("continuation",), "work")

witness("subclass_lookup_stays_cached", CHANGES_LOOKUPS, ("output", *WRONG_VALUE), "")
witness("mixin_not_reported", CHANGES_LOOKUPS, WRONG_VALUE, "rate function")
witness("constant_stays_cached", REASSIGNS_A_CONSTANT, ("output", *WRONG_VALUE), "")

witness("frozen_array_written", FREEZES_AN_ARRAY, WRONG_PATH, "put")
witness("break_skips_ensure", BREAKS_THROUGH_AN_ENSURE, WRONG_PATH, "leave")
witness("self_class_stale_across_call", EXTENDS_SELF, WRONG_VALUE, "volume function")
witness("save_area_of_eight", TEN_FLOATS_ACROSS_A_CALL, WRONG_VALUE, "keep v0")
witness("sqrt_keeps_negative_zero", ROOT_OF_NEGATIVE_ZERO, WRONG_VALUE, "root result")
witness("singleton_taken_for_class", TESTS_A_SINGLETON_CLASS, WRONG_VALUE, "member? answer")
witness("splatted_operand_moves", SPLATS_ITS_OWN_ITEM, ("KeyError in claims",), "")  # the fault is this very crash
