# Operands that an intrinsic folds, or leaves to the generic path.
def virtual_ends(x) = [[].first, [].last, [x, 2].last, [x].first]
def odd_indices(items, at) = (items[at] = items[at]; items[0.5] = 7; items)
def range_of(low, high) = (low..high)
def compares(x, other) = [x == other, 1.5 == other]
def folded = [0.zero?, 3.even?, 3.odd?, 3.to_f, (2**70).even?, (2**70).to_f]
def converts(n, x) = [n.to_i, n.to_f, x.to_f, x.to_i, x.floor, x.ceil]
def extremes(a, b) = [[a, b].max, [a, b].min]
def listed(n) = [(1..n).to_a, (1..n).last(1), "text".freeze]
def unused(x) = ([x, x]; x; nil)
def special = ($VERBOSE = $VERBOSE; $never_assigned)

6.times do |i|
  p virtual_ends(i), odd_indices([1, 2, 3], 1..2), range_of(0.5, i), compares(i, nil), folded
  p converts(i - 3, i * 0.75 - 2), extremes(i, 3), listed(i), unused(i), special
end

def powers(n, x) = [n**2, x**2, n**3, (Math.sqrt(nil) rescue $!.class), 4_611_686_018_427_387_904 + n]
def removes(items) = (items.delete_at(1); items.pop; items)
6.times { |i| p powers(i, i + 0.5), removes([i, 2, 3].dup) }

# The original `==`, under a `!=`, is written in Ruby.
def differs(a, b) = a != b
6.times { |i| p differs([i], [3]), differs({ a: i }, { a: 3 }) }
