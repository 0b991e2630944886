# An object that need not be allocated is held by two frames, and escapes in a cycle on a rare branch.
class Link
  attr_accessor :weight, :other

  def initialize(weight)
    @weight = weight
  end
end

def weigh(link, same, keep)
  link.weight += 0.25
  if keep
    link.other = same
    $kept = link
  end
  same.weight
end

def make(weight, keep)
  link = Link.new(weight)
  weigh(link, link, keep) + link.weight
end

100.times { |i| make(i * 1.0, false) }
p make(2.0, true), $kept.other.equal?($kept)
