# Procs over captured frames, called under an ensure.
def counter(step)
  count = 0.0
  ->(x) { count += x * step }
end

def guarded(value)
  yield value
ensure
  $calls += 1
end

def apply(n, &block)
  total = 0.0
  n.times { |i| total += guarded(i) { |v| block.call(v) } }
  total
end

$calls = 0
sum = 0.0
100.times do |pass|
  add = counter(pass * 0.5)
  sum += apply(40) { |v| add.call(v) }
end
p sum, $calls
