# Integer and Float work on arrays: a sieve, a matrix product and an escape-time count.
def sieve(limit)
  composite = Array.new(limit + 1, false)
  count = 0
  2.upto(limit) do |n|
    next if composite[n]
    count += 1
    (n * n).step(limit, n) { |multiple| composite[multiple] = true }
  end
  count
end

def product(a, b, size)
  Array.new(size) do |i|
    Array.new(size) do |j|
      sum = 0.0
      for k in 0...size
        sum += a[i][k] * b[k][j]
      end
      sum
    end
  end
end

def escapes(size)
  (0...size).sum do |row|
    (0...size).count do |column|
      cr, ci = 2.0 * column / size - 1.5, 2.0 * row / size - 1.0
      zr = zi = 0.0
      steps = 0
      loop do
        zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
        steps += 1
        break if steps == 100 || zr * zr + zi * zi > 4.0
      end
      steps < 100
    end
  end
end

matrix = Array.new(300) { |i| Array.new(300) { |j| (i - j) * 0.01 } }
p sieve(3_000_000), product(matrix, matrix, 300)[7][11].round(6), escapes(700)
