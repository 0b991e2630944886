# A product leaves the Fixnum range two calls deep, with operands live in every frame.
def square(x)
  x * x
end

def energy(mass, speed)
  half = mass * 0.5
  squared = square(speed)
  if squared > 2**62
    return [half, squared]
  end
  half * squared
end

sum = 0.0
100.times { |i| sum += energy(3, i) }
p sum, energy(3, 2**32 + 1)
