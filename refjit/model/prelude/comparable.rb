# Comparable, over any `<=>`.

class BasicObject
  # The receiver is what `left <=> right` gave.
  def __sign(left, right)
    left.__comparison_failed(right) if nil.__equal?(self)
    __integer? ? (self > 0 ? 1 : self < 0 ? -1 : 0) : (self.>(0) ? 1 : self.<(0) ? -1 : 0)
  end
end

module Comparable
  def <(other) = __compare(other) < 0
  def <=(other) = __compare(other) <= 0
  def >(other) = __compare(other) > 0
  def >=(other) = __compare(other) >= 0
  def between?(low, high) = __compare(low) >= 0 && __compare(high) <= 0

  def ==(other)
    return true if __equal?(other)
    order = __unless_recursive(:==, other, nil) { self.<=>(other) }
    nil.__equal?(order) ? false : order.__sign(self, other) == 0
  end

  def clamp(low, high = (by_range = true; nil))
    if by_range
      __refuse("clamp by an object that may act as a Range") if !low.__is_a?(Range) && low.__answers?(:begin)
      __raise(TypeError, "wrong argument type #{low.__type_name} (expected Range)") unless low.__is_a?(Range)
      __raise(ArgumentError, "cannot clamp with an exclusive range") if low.__exclude_end? && !low.__end.__nil?
      low, high = low.__begin, low.__end
    end
    unless low.__nil? || high.__nil? || low.__compare(high) <= 0
      __raise(ArgumentError, "min argument must be less than or equal to max argument")
    end
    order = low.__nil? ? 1 : __compare(low)
    return low if order < 0
    order == 0 || high.__nil? || __compare(high) <= 0 ? self : high
  end
end
