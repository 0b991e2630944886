# Virtual objects whose ivars come out of order, or that change places.
class Sparse
  attr_accessor :a, :b, :c
end
Sparse.new.then { |first| first.a = first.b = first.c = 0 }
Sparse.new.instance_variable_set(:@d, 1)
class Ordered
  attr_accessor :a, :b, :c
  def fill = (@a, @b, @c = 1, 2, 3)
end
Ordered.new.fill

def skips(x)
  one = Ordered.new
  before = one.b
  one.c = x
  [before, one.a, one.c, one.instance_variables]
end

def swaps(x, rounds)
  left, right = [x], [x + 1]
  rounds.times { left, right = right, left }
  left, right = right, left if x.odd?
  left[0] - right[0]
end

def shifts(items) = (items.shift; items.first)
def copies(n) = [n, n].dup.concat([1, 2].map { _1 }).first(3)
def no_keywords(**rest) = (rest if rest.empty?)

8.times { |i| p skips(i), swaps(i, i % 3), shifts([i, 2, 3].dup), copies(i), no_keywords }
