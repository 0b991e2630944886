# Virtual objects in every chain, and a real one that is written on every pass.
class Vec
  attr_reader :x, :y

  def initialize(x, y)
    @x = x
    @y = y
  end

  def add(other) = Vec.new(x + other.x, y + other.y)
  def dot(other) = x * other.x + y * other.y
end

class Tally
  attr_reader :sum

  def initialize = @sum = 0.0
  def record(value) = @sum += value
end

tally = Tally.new
wind = Vec.new(0.5, -0.25)
60.times do |row|
  50.times { |column| tally.record(Vec.new(row * 1.0, column * 0.5).add(wind).dot(wind)) }
end
p tally.sum
