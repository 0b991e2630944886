# Counting loops, the `coerce` protocol, and what Numeric builds from the operators of its subclasses.

class BasicObject
  def __integer? = false
  def __fixnum? = false
  def __float? = false
end

class Integer
  def __integer? = true
  def __fixnum? = self >= -0x4000_0000_0000_0000 && self <= 0x3fff_ffff_ffff_ffff

  def times
    return __to_enum(:times) unless block_given?
    i = 0
    while i.<(self)
      yield i
      i = i.succ
    end
    self
  end

  def upto(limit, &block)
    return __to_enum(:upto, limit) unless block_given?
    return __count_until(:>, limit, :+, 1, &block) unless __counts_to?(limit)
    i = self
    while i <= limit
      yield i
      i += 1
    end
    self
  end

  def downto(limit, &block)
    return __to_enum(:downto, limit) unless block_given?
    return __count_until(:<, limit, :-, 1, &block) unless __counts_to?(limit)
    i = self
    while i >= limit
      yield i
      i -= 1
    end
    self
  end

  def integer? = true
  def denominator = 1
  def gcdlcm(other) = [__gcd(other), __lcm(other)]
  def ceildiv(other) = div(0.-(other)).-@
  def remainder(other) = other.__integer? ? __remainder_of_integer(other) : __remainder_by_modulo(other)
  def coerce(other) = other.__integer? ? [other, self] : [__strict_float(other), __to_f]
end

class Float
  def __float? = true

  def positive? = self > 0.0
  def negative? = self < 0.0
  def coerce(other) = [__strict_float(other), self]
  def quo(other) = self./(other)
  alias fdiv quo
end

class Numeric
  def step(limit = (no_limit = true; nil), unit = (no_unit = true; 1),
           to: (no_to = true; limit), by: (no_by = true; unit), &block)
    __raise(ArgumentError, "to is given twice") unless no_limit || no_to
    __raise(ArgumentError, "step is given twice") unless no_unit || no_by
    __refuse("stepping by anything but an Integer or a Float") unless by.__integer? || by.__float?
    __raise(ArgumentError, "step can't be 0") if by == 0
    unless block_given?
      __refuse("a sequence that ends at no number") unless to.__nil? || to.__is_a?(Numeric)
      arguments = no_limit ? [] : no_unit ? [limit] : [limit, unit]
      return __to_enum(:step, *arguments, **(no_by ? {} : { by: }), **(no_to ? {} : { to: }))
    end
    rising = by.>(0)
    return __step_otherwise(to, by, rising, &block) unless __counts_to?(to) && by.__fixnum?
    i = self
    if rising
      while i <= to
        yield i
        i += by
      end
    else
      while i >= to
        yield i
        i += by
      end
    end
    self
  end

  def __step_otherwise(limit, unit, rising, &block)
    endless = rising ? Float::INFINITY : -Float::INFINITY
    limit = endless if limit.__nil?
    return __step_endlessly(unit, &block) if limit.__eql?(endless) && __fixnum? && unit.__fixnum?
    return __step_in_floats(limit, unit, false, &block) if __float? || limit.__float? || unit.__float?
    __count_until(rising ? :> : :<, limit, :+, unit, &block)
  end

  # Past the fixnums, CRuby counts by calling `+` and `>`, which the program may have redefined.
  def __counts_to?(limit) = __fixnum? && limit.__fixnum?

  def __step_endlessly(unit)
    i = self
    while i.__fixnum?
      yield i
      i += unit
    end
    __refuse("an endless step past 62 bits, where CRuby wraps around")
  end

  # Each value is computed from the start, so errors do not add up.
  def __step_in_floats(limit, unit, exclusive)
    count = __float_steps(limit, unit, exclusive)
    start, limit, unit = __to_f, limit.__to_f, unit.__to_f
    i = 0.0
    while i < count
      value = unit.__finite? ? i * unit + start : start
      value = limit if !exclusive && (unit >= 0.0 ? limit < value : value < limit)
      yield value
      i += 1.0
    end
    self
  end

  def __count_until(beyond, limit, advance, unit)
    i = self
    until i.__send__(beyond, limit)
      yield i
      i = i.__send__(advance, unit)
    end
    self
  end

  def __coerced_pair(other, optional)
    pair = other.__send__(:coerce, self)
    return pair if (optional && pair.__nil?) || (pair.__is_a?(Array) && pair.__size == 2)
    __raise(TypeError, "coerce must return [x, y]")
  end

  def __coerced(name, other)
    left, right = __coerced_pair(other, false)
    left.__send__(name, right)
  end

  def __coerced_order(other, name = :<=>)
    pair = __coerced_pair(other, true)
    pair && pair[0].__send__(name, pair[1])
  end

  def __coerced_relation(name, other)
    result = __coerced_order(other, name)
    result.__nil? ? __comparison_failed(other) : result
  end

  def __equal_in_reverse(other) = other.==(self) ? true : false

  def __remainder_by_modulo(other)
    __refuse("remainder through coerce") unless other.__integer? || other.__float?
    rest = self.%(other)
    return rest if rest == 0 || !((self.<(0) && other.>(0)) || (self.>(0) && other.<(0)))
    other.__float? && other.__infinite? ? self : rest.-(other)
  end

  def remainder(other) = __remainder_by_modulo(other)

  def div(other)
    __raise(ZeroDivisionError, "divided by 0") if 0.__same_or_equal?(other)
    self./(other).floor
  end

  def coerce(other) = other.__class.__equal?(__class) ? [other, self] : [__strict_float(other), __strict_float(self)]
  def <=>(other) = __same_or_equal?(other) ? 0 : nil
  def +@ = self
  def real = self
  def imaginary = 0
  alias imag imaginary
  def real? = true
  def integer? = false
  def finite? = true
  def infinite? = nil
  def zero? = __same_or_equal?(0) ? true : false
  def nonzero? = zero? ? nil : self
  def positive? = self.>(0) ? true : false
  def negative? = self.<(0) ? true : false
  def abs2 = self.*(self)
  def to_int = to_i
  def abs = self.<(0) ? self.-@ : self
  alias magnitude abs

  def -@
    zero, number = 0.__coerced_pair(self, false)
    zero.-(number)
  end
end
