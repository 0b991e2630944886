module A; def who = [:a, *(defined?(super) ? super : [])]; end
module B; def who = [:b, *super]; end
module C; include A; def who = [:c, *super]; end
class Base; def who = [:base]; end
class Mid < Base; include C; prepend B; def who = [:mid, *super]; end
class Leaf < Mid; include A; prepend B; end
p Leaf.ancestors, Leaf.new.who

# Included first below and then above, a module is an ancestor twice.
module Twice; def who = [:twice, *super]; end
Leaf.include Twice
Mid.include Twice
p Leaf.ancestors, Leaf.new.who

# What a module gains later reaches those that already have it.
module Late; def who = [:late, *super]; end
module Early; def who = [:early, *super]; end
C.include Late
C.prepend Early
p C.ancestors, Leaf.ancestors, Leaf.new.who
B.include Late
p Leaf.ancestors, Leaf.new.who

object = Leaf.new
object.extend(Module.new { def who = [:extended, *super] })
def object.who = [:own, *super]
p object.who, object.singleton_methods, object.clone.who.first(3), object.dup.who.first(2)

try { A.include C }
try { A.prepend A }
try { Base.include Mid }
try { Base.include 1 }
try { Base.include }
try { [Leaf < Base, Base < Leaf, Leaf <= Leaf, Leaf < Leaf, A > C, Base < String, Base <=> Leaf, Base <=> 1] }
try { Base < 1 }
try { [Leaf.include?(A), A.include?(A), Leaf.included_modules, Leaf.superclass, BasicObject.superclass] }
try { Base.subclasses }
try { [Leaf.singleton_class, Leaf.singleton_class.superclass, A.singleton_class.superclass] }
try { Leaf.singleton_class.ancestors }
try { [nil.singleton_class, Leaf.singleton_class.attached_object, Leaf.singleton_class.singleton_class?] }
try { 1.singleton_class }
try { Leaf.singleton_class.new }
try { Leaf.attached_object }
try { Class.new(Leaf.singleton_class) }
try { Class.new(Class) }
try { Class.new(3) }
try { Class.new(A) }
try { Class.new(nil) }
try { eval "class Leaf < Base; end" }
try { eval "class Other < 3; end" }
try { Integer.new }
try { Integer.allocate }
try { Object.new(1) }
try { Comparable.new }
try { Class.new(Base) { def self.kind = :made; def who = [:anonymous, *super] }.then { [it.name, it.kind, it.new.who] } }
try { Named = Class.new; Alias = Named; [Alias.name, Alias.name.frozen?] }
try { outer = Module.new; outer.const_set(:Inner, Class.new); Outer = outer; Outer::Inner }

class Mixin < Module
  def initialize(name) = define_method(name) { name }
end
try { Class.new { include Mixin.new(:made) }.new.made }
try { Mixin.new(:x).class }

class Blank < BasicObject
  def answer = yield(@state = 1)
  def string = String
  def top = ::String
end
try { Blank.new.answer { it + 1 } }
try { Blank.new.string }
try { Blank.new.top }
try { Blank.new.inspect }
try { [Blank.new == 1, !Blank.new, Blank.new != 1, Blank.new.instance_eval { 3 }] }
