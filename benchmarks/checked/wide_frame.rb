# While loops in a wide frame, with Floats too small for a flonum.
def orbit(steps)
  x = 1.0e-200
  y = 0.0
  vx = -0.0
  vy = 1.0e-200
  low = high = 0.0
  a = b = c = d = 0.25
  i = 0
  while i < steps
    j = 0
    while j < 8
      vx -= x * 0.01
      vy -= y * 0.01
      x += vx * 0.01
      y += vy * 0.01
      a, b, c, d = b, c, d, a + 0.5
      j += 1
    end
    low = x if x < low
    high = y if y > high
    i += 1
  end
  low + high + a
end

sum = 0.0
100.times { sum += orbit(30) }
p sum
