# Locals trade places round a loop, which takes a parallel move with a cycle.
def rotate(turns)
  a, b, c = 1.5, 2.5, 3.5
  while turns > 0
    a, b, c = b, c, a
    if turns == 7
      b = b.to_i
    end
    turns -= 1
  end
  [a, b, c]
end

100.times { rotate(4) }
p rotate(4), rotate(9)
