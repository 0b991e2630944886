# Collections while frames are captured, or hold a block that only their header knows.
def keep(&block) = ($kept = block; block.call)
def relay(n) = (n.times { |i| [i].to_s; yield [i] })

def captured(n)
  seen = [n]
  keep { seen += [n.to_s] }
  3.times { |i| seen += [i.to_s] }
  seen
end

def relayed(n)
  seen = []
  relay(n) { |item| seen << item.to_s }
  seen
end

NUMBERS = Array.new(2000, 1)
8.times { |i| p captured(i), relayed(3), $kept.call }
GC.stress = true
p captured(9)
GC.stress = false
p NUMBERS.sum
