TOP = :top
module Outer
  SHADOW = :outer
  class Base; SHADOW = :base; INHERITED = 1; end
  class Derived < Base
    def self.read = [SHADOW, INHERITED, TOP, Module.nesting]
    def missing = Missing
  end
  HIDDEN = 1
  private_constant :HIDDEN
  def self.hidden = HIDDEN
end
class Outer::Derived
  def self.flat = SHADOW
end
p Outer::Derived.read, Outer::Derived.flat, Outer.hidden
try { Outer::Derived.new.missing }
try { Outer::Base::TOP }
try { Outer::TOP }
try { Outer::HIDDEN }
try { Outer.const_get(:HIDDEN) }
try { [Outer.const_get(:TOP), Outer.const_get("Base::SHADOW"), Object.const_get("::Outer::Base")] }
try { Outer.const_get(:TOP, false) }
try { Outer.const_get(:lower) }
try { Outer.const_get("Base::TOP") }
try { Outer.const_get("") }
try { Outer.const_set("a", 1) }
try { [Outer.const_defined?(:TOP), Outer.const_defined?(:TOP, false), Outer.const_defined?("No::No"), Object.const_defined?(:File)] }
try { Outer.constants.sort }
try { Outer::Derived.constants.sort }
try { Outer.send(:remove_const, :SHADOW); Outer::Derived.read }
try { Outer.send(:remove_const, :SHADOW) }
try { Outer.send(:remove_const, :lower) }
try { 3::A }
try { nil::A }
try { Outer::Base.class_eval { INHERITED } }
try { Outer::Base.class_eval("INHERITED") }
try { Outer::Base.new.instance_eval("INHERITED") }
try { Outer::Base.class_eval { LEXICAL = 1 }; Object.const_defined?(:LEXICAL, false) }

class Counter
  @@count = 1
  @own = 2
  def self.count = @@count
end
class SubCounter < Counter; end
try { [SubCounter.class_variable_get(:@@count), SubCounter.class_variable_set("@@count", 5), Counter.count] }
try { [SubCounter.class_variables, SubCounter.class_variables(false), Counter.instance_variables] }
try { [Counter.class_variable_defined?(:@@count), Counter.class_variable_defined?(:@@none)] }
try { Counter.class_variable_get(:@@none) }
try { Counter.class_variable_get(:@none) }

class Point
  def initialize(order) = order.each { |name| instance_variable_set(name, name.size) }
end
first, second = Point.new(%i[@x @yy @zzz]), Point.new(%i[@zzz @x])
p first.instance_variables, second.instance_variables, second.dup.instance_variables
p first.remove_instance_variable(:@x), first.instance_variable_defined?(:@x), first.instance_variable_get(:@x)
first.instance_variable_set(:@x, first)
p first.instance_variables, first.inspect.split(" ").drop(1).values_at(0, 1, 3)
try { first.instance_variable_get(:x) }
try { first.instance_variable_set("@1", 1) }
try { 1.instance_variable_set(:@a, 1) }
try { :a.instance_variables }
try { [1].freeze.instance_variable_set(:@a, 1) }
def first.inspect = "first"
try { first.freeze.instance_variable_set(:@a, 1) }
try { first.extend(Comparable) }
try { [1.dup, nil.clone, :a.frozen?, 1.0.frozen?, first.frozen?, second.frozen?] }
try { 1.clone(freeze: false) }
try { second.clone(freeze: 1) }
try { [first.object_id == first.object_id, first.object_id == second.object_id, 3.object_id, nil.object_id, true.object_id, false.object_id] }
try { [1.equal?(1), 1.5.equal?(1.5), 1.equal?(1.0), "a".equal?("a"), first === first, first <=> first, first <=> 1, first != first] }
try { [1.is_a?(Comparable), 1.instance_of?(Numeric), first.instance_of?(Point), Point === first, self, 2.then { it + 1 }] }
try { 1.is_a?(1) }
try { [$unset, ($VERBOSE = nil), $0 == __FILE__] }
STDOUT.sync = true
$stdout.puts "a", [1]
p $stdout.write("b", 1, "\n"), ($stdout << 2 << "\n").equal?(STDOUT), STDOUT.print("c\n"), STDOUT.flush

module Front; ORDER = :front; end
class Back; ORDER = :back; prepend Front; end
p Back::ORDER, Class.new(Back)::ORDER

class Agreeable; def ==(other) = true; end
p [1 != :a, 1 != nil, 1 != 1.0, :a != :a, nil != false, 1 != Agreeable.new, Agreeable.new != 1, "a" != "a"]
