"""Small programs, each of which leaves compiled code in its own way."""

from pathlib import Path

OCCLUSION = (Path(__file__).parents[2] / "examples/occlusion.rb").read_text()

# At the one deopt, `sum` is 9.0: 18 steps of 0.5 came before the Integer.
OUTER_FLOAT = """\
def total(steps)
  sum = 0.0
  2.times do |row|
    10.times do |column|
      sum += steps[row * 10 + column]
    end
  end
  sum
end
steps = [0.5] * 20
total(steps)
total(steps)
steps[18] = 7
total(steps)
"""

# Each level waits in a call with its own `half` unboxed.
RECURSION = """\
def descend(n, last)
  half = n * 0.5
  (n == 0 ? last + 1 : descend(n - 1, last)) + half
end
descend(1, 1); descend(1, 1)
descend(40, 1.5)
"""

VIRTUAL = """\
def sum(x, y)
  pair = [x * 2.0, 3]
  same = pair
  y + 1 + pair[0] + same[1]
end
sum(1.0, 1); sum(1.0, 1); sum(1.0, 1)
sum(4.0, 0.5)
"""

UNWINDING = """\
def divide(x, y)
  scaled = x * 1.5
  Integer(y) + scaled
rescue ArgumentError
  scaled
end
divide(1.0, "1"); divide(1.0, "1"); divide(1.0, "1")
divide(3.0, "one")
"""

REDEFINITION = """\
def scale(x, name)
  y = x * 3.0
  Float.alias_method(name, :-)
  y * 2.0
end
scale(1.0, :minus); scale(1.0, :minus); scale(1.0, :minus)
scale(2.5, :*)
"""

# The block overwrites a constant that its caller was parked with.
OVERWRITTEN = """\
def twice = (yield; yield)
def settle(fee)
  balance = 23.0
  twice do
    balance -= 1.5
    fee + 1
  end
  balance
end
5.times { settle(1) }
"""

MARKUP = "</script><img src=x onerror=alert(1)><!--<script>$style ${data} &amp; \u2028 é"
HOSTILE_FILE = f"{MARKUP}\x1b[2J.rb"
HOSTILE = f"""\
# {MARKUP} \x1b[2J \x0c
def greet(n)
  text = '</script><img src=x>'
  tag = :'</script><b>'
  clear = '\x1b[2J'
  n * 1.5 + n
end
6.times {{ |n| greet(n) }}
"""


def long_program(methods):
    """Ten lines for each method, all of them hot."""
    return "".join(
        f"""\
def wave{k}(n)
  sum = {k}.0
  n.times do |i|
    pair = [i * 0.5, sum]
    sum += i.even? ? pair[0] : -0.25
  end
  sum
end
puts wave{k}(8)
puts wave{k}(9)
"""
        for k in range(methods)
    )


# `twice` waits in a real call, with a Float and objects that only its replay stub can rebuild.
OBJECTS = """\
class Point
  attr_reader :x
  def initialize(x, y, z, w, tags)
    @x = x; @y = y; @z = z; @w = w; @tags = tags
  end
end
def step(n, by) = n == 0 ? by + 1 : step(n - 1, by)
def twice(length, by)
  total = length * 2.0
  point = Point.new(total, 2, :"a, b", by, [length * 0.5, nil])
  step(2, by) + point.x + total
end
6.times { twice(1.5, 1) }
twice(4.0, 0.5)
"""

# The two arms of the `if` meet with different claims, and one arm's bridge is out of line.
BRIDGES = """\
def wander(n)
  tag = :"a, b"
  sum = 0.0
  i = 0
  while i < n
    if i.even?
      sum = 1.5
    else
      sum += 0.25
    end
    i += 1
  end
  [tag, sum]
end
wander(2); wander(2); wander(2)
"""

# With the planted fault `frozen_array_written`, the code of line 3 is wrong for an Array that this run never gives it.
STORES = """\
def put(items, n)
  n += 1
  items[0] = n
end
put([1], 1); put([1], 2); put([1], 3)
"""

MISSPELT = "100.times { |i| misspelt(i) }\n"
