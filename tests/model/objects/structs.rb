Pair = Struct.new(:left, :right) do
  def sum = left + right
end
Named = Struct.new(:a, :b, keyword_init: true)
class Scaled < Pair
  def initialize(n) = super(n, n * 2)
end
pair = Pair.new(1, 2)
p pair, Pair.new(1), Pair[3, 4].sum, Pair.new(right: 5), Scaled.new(2), Named.new(a: 1), Named.new({ b: 2 }), Named
p Struct.new(:a).new(1), Pair.members, pair.to_a, pair.to_h, pair.to_h { |k, v| [v, k] }, pair.size, Pair.ancestors.first(3)
p pair[0], pair[-1], pair[:right], pair["left"], pair.values_at(1, 0), pair.select(&:even?), pair.map { it * 2 }
p pair == Pair.new(1, 2.0), pair.eql?(Pair.new(1, 2.0)), pair.hash == Pair.new(1, 2).hash, { pair => 1 }[Pair.new(1, 2)]
p Pair.new([5]).dig(:left, 0), pair.each_pair.to_a, pair.instance_variables, Named.keyword_init?, Pair.keyword_init?
copy = pair.dup
copy.left = copy
copy[1] = 9
p copy, pair
try { Pair.new(1, 2, 3) }
try { Pair.new(other: 1) }
try { Named.new(1) }
try { pair[2] }
try { pair[-3] }
try { pair[:other] }
try { pair.freeze.left = 1 }
try { Struct.new(:a, :a) }
try { Struct.new(:a, :b=) }
try { Struct.new(:a, "B=", :a) }
try { Data.define(:a, :a, :b=) }
try { Struct.new(:a, 1) }
try { left, right = *pair; [left, right] }
try { case pair; in [a, b] then a + b; end }
try { case pair; in { right: } then right; end }

Coord = Data.define(:x, :y) do
  def initialize(x:, y: 0) = super
end
Strict = Data.define(:x, :y)
coord = Coord.new(1)
p coord, Coord.new(y: 2, x: 1), Coord[1, 2], coord.with(y: 5), coord.to_h, coord.frozen?, Coord.members, Data.define.new
p coord == Coord.new(1, 0), coord.eql?(Coord.new(1.0, 0)), { coord => 1 }[Coord.new(1)], coord.dup.frozen?, coord.dup
try { Strict.new(1) }
try { Strict.new }
try { Strict.new(1, 2, 3) }
try { Strict.new(x: 1, y: 2, z: 3) }
try { coord.x = 1 }
try { coord.with(1) }
try { coord.instance_variable_set(:@a, 1) }
try { case coord; in { x:, y: } then [x, y]; end }
try { Data.new }
