class Coin
  def value = 1
  def describe = "worth #{value}"
end
class Penny < Coin
  def value = super + 1
end
module Double
  refine(Coin) { def value = super * 2 }
  refine(Integer) do
    def +(other) = 42
    def coin = Coin.new.value
    def to_s = "refined"
  end
  refine(Comparable) { def tag = :comparable }
end
module Tenfold
  refine(Coin) { def value = super * 10 }
end
def before = [Coin.new.value, 1 + 1]

module Scoped
  using Tenfold
  def self.value = Coin.new.value
end
p Scoped.value, Coin.new.value

using Double
def after = [Coin.new.value, 1 + 1, 1.coin, "a".tag, Coin.new.describe, Penny.new.value]
p before, after
p [1].map(&:coin), 1.send(:coin), 1.public_send(:coin), 1.respond_to?(:coin), 1.method(:coin).call, [1, 2].sum
p eval("1 + 1"), Coin.new.instance_eval { value }
using Tenfold
p Coin.new.value, after, Double.refinements.map(&:target), Tenfold.refinements
