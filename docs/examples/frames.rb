def sum(n)
  total = 0.0
  n.times do |i|
    total += i * 0.5
  end
  total
end
40.times { sum(3) }
p sum(4)
