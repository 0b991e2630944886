# Real calls: every chain is several units deep, each with Floats in its save area.
def integrate(low, high, depth)
  middle = (low + high) * 0.5
  return (high - low) * middle * middle if depth == 0

  integrate(low, middle, depth - 1) + integrate(middle, high, depth - 1)
end

total = 0.0
40.times { |i| total += integrate(0.0, i + 1.0, 7) }
p total
