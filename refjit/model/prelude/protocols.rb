# What the collections ask of the values in them.

class BasicObject
  def __compare(other) = self.<=>(other).__sign(self, other)

  def __array_from(conversion) = __try_conversion(conversion, Array)

  # An instance of `target`, or nil.
  def __try_conversion(name, target)
    return self if target === self
    result = __probe(name)
    nil.__equal?(result) ? nil : __converted(result, name, target)
  end

  # Of a primitive's receiver and arguments, the one at `index` is not yet a `target`.
  def __convert_and_restart(primitive, operands, keywords, index, name, target, optional, &block)
    operand, last = operands[index], operands[-1]
    operands[index] = optional ? operand.__try_conversion(name, target) : operand.__convert(name, target)
    __refuse("a #{name} that declines to convert") unless operands[index]
    result = operands.__shift.__restart(primitive, keywords, *operands, &block)
    # A setter answers with what it was given, and not with what that was converted to.
    primitive.__equal?(:[]=) || primitive.__equal?(:setbyte) ? last : result
  end

  # Runs the block, unless it is already running for this purpose on the same two objects.
  def __unless_recursive(purpose, other, answer)
    return answer unless __begin_visit(purpose, other)
    begin
      yield
    ensure
      __end_visit(purpose, other)
    end
  end

  # For a method that has called the program since it checked. CRuby raises late there, or writes regardless.
  def __unless_frozen(value) = __frozen? ? __refuse("freezing a collection while it is being changed") : value

  def __dig_further(keys)
    return self if keys.__empty? || nil.__equal?(self)
    raise TypeError, "#{__class_name} does not have #dig method" unless __answers?(:dig)
    dig(*keys)
  end

  # Several values that were yielded together count as one Array.
  def __item(values) = values.__size > 1 ? values : values[0]

  def __hand_over(values, &block)
    return yield values[0] if values.__size == 1
    values.__empty? ? yield : values.__yield_loosely(&block)
  end

  # The one optional argument of a method that, without a block, accepts any.
  def __optional(arguments)
    __check_count(arguments.__size, 0, 1)
    arguments[0]
  end

  # The argument of a method that looks at it only if there is one, and then wants no more.
  def __only(arguments)
    __check_count(arguments.__size, 1, 1)
    arguments[0]
  end

  def __summable? = false
end

class String
  def self.try_convert(value) = value.__try_conversion(:to_str, String)

  def __equal_if_convertible(other)
    claimed = other.__overrides?(:respond_to?) ? other.respond_to?(:to_str) : other.__responds?(:to_str)
    claimed && other.==(self) ? true : false
  end
end

module Kernel
  def Array(value)
    value.__try_array || value.__array_from(:to_a) || [value]
  end
end

# A sum of Floats carries along what rounding lost, as Kahan and Babuska's does.
class Float
  def __summable? = true

  def __lost_in_adding(other)
    other = other.__to_f
    return 0.0 unless __finite? && other.__finite?
    sum = self + other
    __abs >= other.__abs ? (self - sum) + other : (other - sum) + self
  end
end

class Integer
  def self.try_convert(value) = value.__try_conversion(:to_int, Integer)

  def __summable? = true

  def __lost_in_adding(other) = other.__integer? ? 0 : __to_f.__lost_in_adding(other)
end
