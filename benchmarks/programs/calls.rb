# Recursion, lambdas and a method made by define_method.
def fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

class Scale
  define_method(:apply) { |x| x * 3 + 1 }
end

def fold(count, step)
  value = 0
  count.times { |i| value = step.call(value, i) % 1_000_003 }
  value
end

scale = Scale.new
puts fib(35)
puts fold(10_000_000, ->(value, i) { scale.apply(value) + i })
