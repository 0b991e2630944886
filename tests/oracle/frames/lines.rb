# Calls that Ruby makes by itself, and calls that span lines: each leaves its caller at a certain line.
def see(*a, **k)
  a.first
end
class K
  def ===(o) = see(true)
  def self.===(o) = see(true)
  def +(o) = see(self)
  def [](i) = see(1)
  def []=(i, v); see; end
  def x = see(self)
  def x=(v); see; end
  def each; see; yield 1; end
  def to_s = see("s")
  def to_a = see([1])
  def to_ary = see([1, 2])
  def to_hash = see({a: 1})
  def to_proc = see(proc {})
  def hash = see(1)
  def ! = see(1)
  def ==(o) = see(true)
  def -@ = see(1)
  def deconstruct = see([1])
  def self.inherited(c) = see
  def self.const_missing(c) = see(1)
  def self.method_added(c) = see
end
k = K.new
k.
  x
k
  .x
  .x(
  )
see(1,
  2)
k +
  k +
  k
k[
  1]
k[
  1] =
  3
k.x =
  3
k.x +=
  3
k[1] +=
  3
k.x ||=
  3
for q in
  k do
  see
end
"a
#{k}
b"
<<A
x
#{k}
A
[1,
 *k]
a, b =
  k
see(1,
  **k)
see(1,
  &k)
h = { 1 => 2,
  k => 3 }
k !=
  1
case 1
when 2,
  k then 1
end
case k
in Integer then 1
in [z] then 2
end
case 1
in String then 1
in K then 2
end
begin
  raise "x"
rescue TypeError,
  K
  see
end
class L <
  K
  see
  class << self
    see
  end
  def z; end
end
K::
  Foo
[1].
  each do
  see
end
[1].each do |x|
  see
end.each { see }
def y
  yield 1,
    2
end
y { see }
def opt(a,
  b = see,
  c: see)
  c
end
opt 1
see if
  see(1)
-> {
  see
}.(
)
