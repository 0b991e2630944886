shapes = ["", "a", "a,", "a, b", "a = 1", "a, b = 1", "*a", "a, *b, c", "k:", "k: 1", "a, k:", "a, k: 1", "a = 1, k:",
          "*a, k:", "**o", "a, **o", "(a, b), c", "a, &b", "k: 1, j:", "*, **, &", "**nil"]
shapes.each do |shape|
  callables = [eval("proc { |#{shape}| }"), eval("lambda { |#{shape}| }")]
  callables << method(eval("def shaped(#{shape}); end")) unless shape.end_with?(",")
  puts "#{shape}: #{callables.map { [it.arity, it.parameters] }}"
end

def capture(&block) = block
def orphan = proc { return 1 }
def breaker = capture { break 1 }
def lambda_returns = [-> { return 1 }.call, lambda { break 2 }.call, proc { next 3 }.call]
def given = [block_given?, proc { block_given? }.call]
try { orphan.call }
try { breaker.call }
try { [lambda_returns, given, given {}] }
try { [proc { |a, b| [a, b] }.call([1, 2]), proc { |a| a }[1, 2], proc { |a| a }.yield, proc { it } === 4] }
try { ->(a, b) {}.call([1, 2]) }
try { [proc {}.lambda?, capture(&-> {}).lambda?, lambda(&-> {}).lambda?, Proc.new { 1 }.call] }
try { lambda(&proc {}) }
try { proc }
try { Proc.new }
try { block = proc {}; [capture(&block).equal?(block), block == block.dup, block == proc {}, block.dup.equal?(block)] }
try { add = ->(a, b, c) { a + b + c }; [add.curry[1][2][3], add.curry[1, 2][3], add.curry.lambda?, add.curry.arity] }
try { [proc { |a, b| [a, b] }.curry[1][2], ->(*a) { a }.curry(2)[1][2], proc { |a, b| }.curry.lambda?, -> { 1 }.curry.call] }
try { double = ->(x) { x * 2 }; [(double >> :succ.to_proc)[3], (double << 1.method(:+))[3], (proc { it } >> double).lambda?] }
try { proc {} >> 1 }
try { [:upcase.to_proc.call("a"), :+.to_proc.call(1, 2), :a.to_proc.arity, :a.to_proc.lambda?] }
try { :a.to_proc.call }
try { [1].each(&:puts) }

class Shape
  attr_accessor :size
  def area(scale = 1, unit: :m) = [scale, unit, (yield if block_given?)]
  alias surface area
end
class Square < Shape
  def area(*) = [:square, super]
end
area = Square.new.method(:area)
try { [area.call(2), area.name, area.owner, area.receiver.class, area.super_method.owner, area.super_method.super_method] }
try { surface = Square.new.method(:surface); [surface.name, surface.original_name, surface.call(1, unit: :cm) { 3 }] }
try { [area == area.receiver.method(:area), area == Square.new.method(:area), area.unbind == Square.instance_method(:area)] }
try { [Shape.instance_method(:area).bind(Square.new).call, Shape.instance_method(:area).bind_call(Square.new, 5)] }
try { area.unbind.bind(Shape.new) }
try { %i[size size=].map { Shape.instance_method(it).then { |m| [m.arity, m.parameters] } } }
try { [1.method(:+).arity, [].method(:push).arity, method(:puts).owner, [1, 2].map(&10.method(:*)), 1.method(:+).to_proc.arity] }
try { 1.method(:absent) }
try { Shape.method(:absent) }
try { Shape.instance_method(:absent) }
try { Kernel.instance_method(:class).bind_call(BasicObject.new) }
try { Square.remove_method(:area); area.call }

try { Shape.new.instance_eval { |object| @size = 3; [size, object == self] } }
try { 5.instance_exec(1, k: 2) { |a, k:| self + a + k } }
try { shape = Shape.new; shape.instance_eval { def own = 1 }; [shape.own, Shape.new.respond_to?(:own)] }
try { Shape.instance_eval { def made = 1 }; Shape.class_eval { def made = 2 }; [Shape.made, Shape.new.made] }
try { Shape.class_eval("def text = __method__; private; def shut; end"); [Shape.new.text, Shape.new.respond_to?(:shut)] }
try { Shape.class_exec(4) { |n| define_method(:n) { n } }; Shape.new.n }
try { 1.instance_eval { def x; end } }
try { instance_eval }
try { instance_eval(1) {} }
try { instance_exec }
try { [1.instance_eval { break 2 }, 3.instance_eval("self + 1")] }

def scope(a, b = 2) = (c = 3; binding)
held = scope(1)
try { [held.local_variables, held.local_variable_get(:c), held.receiver, held.local_variable_defined?(:d)] }
try { held.local_variable_set(:a, 10); held.local_variable_set(:d, 4); held.eval("e = a + d"); [eval("e", held), held.local_variables] }
try { x = 1; eval("x += 1; y = 5"); [x, defined?(y), proc {}.binding.local_variable_get(:x)] }
def evaluates = (eval("return block_given?"); :not_reached)
try { evaluates { :from_eval } }
try { [eval("[__FILE__, __LINE__]", nil, "name", 7), eval("__method__")] }
try { eval(1) }
try { eval("1", 1) }

class Spreads
  def initialize(items) = @items = items
  def to_ary = @items
end
class Pretends
  def method_missing(name) = name == :to_ary ? [3, 4] : super
end
try { [Spreads.new([1, 2]), Pretends.new].map { |a, b| [a, b] } }
try { proc { |a, *rest| [a.class, rest] }.call(Spreads.new(nil)) }
try { [Spreads.new([1, 2])].each { |a, b| break b } }
try { [Spreads.new(1)].each { |a, b| } }
try { [Shape.singleton_method(:made).call, { 1.method(:+) => 1 }[1.method(:+)], :a.object_id == :a.object_id] }

def target(*values, **options) = [values, options]
def positional(*values) = values
ruby2_keywords def relay(*values) = [target(*values), target(*values, 0), target(values.last), target(*positional(*values))]
try { [relay(1, a: 2), relay({ a: 2 }), relay(**{})] }
try { proc { |*values| target(*values) }.ruby2_keywords.call(a: 1) }
