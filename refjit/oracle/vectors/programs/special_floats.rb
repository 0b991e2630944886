# Floats that do not fit a tagged word, or that equal another Float, wait across a call.
def pause(late)
  if late
    puts "late"
  end
end

def carry(one, late)
  negative_zero = one * -0.0
  tiny = one * 5e-324
  infinite = one / 0.0
  undefined = infinite - infinite
  pause(late)
  [negative_zero, tiny, infinite, undefined]
end

100.times { carry(1.0, false) }
p carry(1.0, true)
