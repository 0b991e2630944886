# Every kind of value, parameter and scope.
S = Struct.new(:a, :b)
D = Data.define(:x)
class Sub < Array; end
class Str < String; end
module M; @v = 1.5; @@shared = 2; end
def pass(&blk) = inner(&blk)
def both(&blk)
  inner(&blk)
  blk
end
def used(&blk)
  blk = nil
  inner { }
end
def anon(*, **, &) = inner(*, **, &)
def fwd(...) = inner(...)
def inner
  x = 1
end
def destructure((a, b), _, _, *r, k: 2, **o)
  x = 1
end
pass { }; pass; both { }; both(&:x); both(&method(:inner)); used { }; anon { }; fwd { }
destructure([1, 2], 3, 4, 5, z: 1)
nums = [0.0, -0.0, 0.0 / 0, 1 / 0.0, 1e300, 5e-324, 2**70, -3, 1e16]
texts = ["a\"\\\n\0é😀", "f".freeze, :"a b", :é, 1.to_s, nil.to_s, :a.to_s, Integer.name]
cyc = []; cyc << cyc
h = { "k" => cyc, [1] => nil, 1.5 => true }
objs = [S.new(1, cyc), D.new(x: 2), Sub[1], (1..), (1.0...2.0), M, Class.new, Class.new.new, S, binding, method(:pass)]
more = [RuntimeError.new("x"), [1].each, Set[1], Object.new.singleton_class, $stdout, Hash.new(3), Comparable, 1.step(3)]
procs = [:a.to_proc, proc {}, -> {}, proc {} >> proc {}, proc { |a, b| }.curry, h.to_proc]
def mk
  n = 0
  -> { n += 1
    n }
end
mk.()
[[1, 2]].each { _1 + _2 }
[1].each { it
  [2].each { it } }
[1].each { |x; nums| nums }
[1].each do |x, &b|
  x
end
for i, j in [[1, 2]]
  i
end
Object.new.instance_eval { @a = 1
  2 }
Class.new { define_method(:z) { |q|
  q } }.new.z(1)
eval("w = 1; inner")
BasicObject.new.instance_eval do
  1
end
begin
  Integer("z")
rescue => e
  [1].each do
    e
  end
ensure
  inner
end
é = 1
p é
__END__
foo
