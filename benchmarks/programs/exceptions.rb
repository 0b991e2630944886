# An exception in every tenth pass, through an ensure and under live Floats.
def risky(n)
  raise ArgumentError, "tenth" if n % 10 == 0
  n * 0.5
ensure
  $passes += 1
end

$passes = 0
total = 0.0
20_000.times do |n|
  total += risky(n)
rescue ArgumentError
  total -= 1.0
end
p total, $passes
