# A block updates a Float of its method, and stores a String there once the loop is hot.
def measure(spoil)
  total = 0.0
  3.times do |i|
    total += i * 0.5
    if spoil && i == 2
      total = "spoiled at #{total}"
    end
  end
  total
end

100.times { measure(false) }
p measure(false), measure(true)
