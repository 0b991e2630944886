def sum(values)
  total = 0.0
  values.each { |value| total += value }
  total
end

p sum([1.5]), sum([2.5]), sum([3.5])
p sum([4.5, 5])
