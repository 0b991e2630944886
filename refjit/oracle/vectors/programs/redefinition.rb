# A callee redefines a method and a constant that its suspended callers have already used.
SCALE = 2
def offset = 0.5

def meddle(now)
  return unless now

  Object.send(:remove_const, :SCALE)
  Object.const_set(:SCALE, 2.5)
  Object.define_method(:offset) { 10 }
end

def sample(i)
  before = i * SCALE + offset
  meddle(i == 90)
  after = i * SCALE + offset
  after - before
end

p (0...100).sum { |i| sample(i) }
