# Blocks over arrays, with a store to the heap in every pass and an exception now and then.
def smooth(rows)
  weight = 0.0
  rows.each do |row|
    row.each_with_index do |value, i|
      weight += value * 0.125
      row[i] = value * 0.5 + 1.0
    end
  end
  raise ArgumentError, "heavy" if weight > 20.0
  weight
end

rows = Array.new(8) { |r| Array.new(8) { |c| r + c * 0.5 } }
total = 0.0
120.times do |pass|
  rows[0][0] = 200.0 if pass % 10 == 0
  total += smooth(rows)
rescue ArgumentError
  total -= 1.0
end
p total
