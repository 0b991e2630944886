# Rare ways into and out of a frame.
$left = 0
def guarded
  yield
ensure
  $left += 1
end
def through_ensure = guarded { break 1 }
def from_lambda(x) = -> { break x + 1; 0 }.call
LEAVES = ->(x) { break x * 2; 0 }

def looping_default(n, sum = (i = 0; i += 1 while i < n; i), other = n) = sum + other

def in_binding(x) = binding.eval("x + 1") + binding.eval("y = x; y * 2")

def once(x)
  while true
    x = [x]
    break if x
  end
  x
end

# A number that is an Integer on one edge and a Float on the other.
def mixed(flag, n)
  x = n + 1
  1.times { }
  half = x * 0.5
  x = half if flag
  [x + 1, x.abs]
end

def either(flag, x, y)
  if flag
    first = x * 0.5
  else
    x = y
    x.to_s
    first = x * 0.5
  end
  first + x.abs
end

def unknown_keyword(a: 1) = a
def misspelt = (unknown_keyword(b: 1) rescue $!.message)

10.times do |i|
  p through_ensure, from_lambda(i), LEAVES.call(i), looping_default(9), in_binding(i), once(i), mixed(i.odd?, i), misspelt
end
p $left
10.times { |i| p either(i.odd?, i, i + 0.5) }
