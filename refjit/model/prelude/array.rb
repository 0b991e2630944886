# Array: construction and iteration. Each loop reads the size afresh, since its block may change the Array.

class Array
  def initialize(size = 0, item = (unfilled = true; nil))
    short = size.__integer? && size > 0 && size <= 16 && __empty?
    if short && !block_given? # compiled code can push, but has to call out to fill
      self << item while __size < size
      return self
    end
    if unfilled && !size.__integer?
      __check_unfrozen
      source = size.__try_array
      return __replace(source) if source
    end
    return __refill(size, item) unless block_given?
    __check_unfrozen
    size = __size_argument(size) unless short
    __refuse("initializing an Array again from a block") unless __empty?
    index = 0
    while index < size
      self[index] = yield index
      index += 1
    end
    self
  end

  def self.try_convert(value) = value.__try_array

  def each
    return __to_enum(:each) unless block_given?
    index = 0
    while index < __size
      yield self[index]
      index += 1
    end
    self
  end

  def each_index
    return __to_enum(:each_index) unless block_given?
    index = 0
    while index < __size
      yield index
      index += 1
    end
    self
  end

  # shown as each
  def __each_indexed
    index = 0
    while index < __size
      yield self[index], index
      index += 1
    end
    self
  end

  # shown as each
  def __each_folded(result, index)
    while index < __size
      result = yield result, self[index]
      index += 1
    end
    result
  end

  def reverse_each
    return __to_enum(:reverse_each) unless block_given?
    index = __size
    while index > 0
      index -= 1
      yield self[index]
      index = __size if index > __size
    end
    self
  end

  def cycle(*arguments, &block)
    count = __optional(arguments)
    return __to_enum(:cycle, *arguments) unless block_given?
    count = count.__as_index unless nil.__equal?(count)
    __each(&block) while __size > 0 && (count ? (count -= 1) >= 0 : true)
    nil
  end

  def map
    return __to_enum(:map) unless block_given?
    result = []
    index = 0
    while index < __size
      result << (yield self[index])
      index += 1
    end
    result
  end

  def collect(&block) = block_given? ? __map(&block) : __to_enum(:collect)

  def map!
    return __to_enum(:map!) unless block_given?
    __check_unfrozen
    __each_index { |index| self[index] = yield self[index] }
  end

  def collect!(&block) = block_given? ? __map!(&block) : __to_enum(:collect!)

  def select
    return __to_enum(:select) unless block_given?
    result = []
    index = 0
    while index < __size
      result << self[index] if yield self[index]
      index += 1
    end
    result
  end

  def filter(&block) = block_given? ? __select(&block) : __to_enum(:filter)

  def reject
    return __to_enum(:reject) unless block_given?
    result = []
    __each { |item| result << item unless yield item }
    result
  end

  # If the block breaks off, the items already turned down are still removed.
  def select!
    return __to_enum(:select!) unless block_given?
    __check_unfrozen
    seen = kept = 0
    begin
      while seen < __size
        item = self[seen]
        if yield item
          self[kept] = item if kept < seen
          kept += 1
        end
        seen += 1
      end
    ensure
      __slice!(kept, seen - kept) if kept < seen && kept < __size
    end
    self if kept < seen
  end

  def filter!(&block) = block_given? ? __select!(&block) : __to_enum(:filter!)

  def keep_if(&block) = block_given? ? __select!(&block) || self : __to_enum(:keep_if)

  def reject!
    return __to_enum(:reject!) unless block_given?
    __select! { |item| !yield(item) }
  end

  def delete_if(&block) = block_given? ? __reject!(&block) || self : __to_enum(:delete_if)

  def take_while
    return __to_enum(:take_while) unless block_given?
    __first(__index { |item| !yield(item) } || __size)
  end

  def drop_while
    return __to_enum(:drop_while) unless block_given?
    __drop(__index { |item| !yield(item) } || __size)
  end

  def fill(*arguments)
    block_given? ? __check_count(arguments.__size, 0, 2) : __check_count(arguments.__size, 1, 3)
    return __fill_with(arguments.__shift, *__fill_span(*arguments)) unless block_given?
    index, stop = __fill_span(*arguments)
    while index < stop
      item = __unless_frozen(yield index)
      break if index >= __size
      self[index] = item
      index += 1
    end
    self
  end

  # Integers are added exactly, then Floats with compensation, and from the first other value on by its own `+`.
  def sum(total = 0)
    lost = total.__summable? ? 0 : nil
    exact = 0
    index = 0
    while index < __size
      item = block_given? ? yield(self[index]) : self[index]
      index += 1
      next exact += item if exact && lost && item.__integer?
      if exact
        total += exact if exact != 0
        exact = nil
        next index -= 1 if total.__float? # CRuby reads this item again, and its block sees it twice
      end
      if lost && item.__summable?
        lost += total.__lost_in_adding(item)
        total += item
      else
        lost = nil
        total = total.+(item)
      end
    end
    return total unless lost
    return total + lost unless exact
    exact == 0 ? total : total + exact
  end

  def zip(*others, &block)
    count = __size
    columns = others.__map { |other| other.__try_array || __first_items(other, count) }
    rows = []
    __each_index do |index|
      row = [self[index]].__concat(columns.__map { |column| column[index] })
      block_given? ? (__takes_several?(&block) ? yield(*row) : yield(row)) : rows << row
    end
    rows unless block_given?
  end

  def __first_items(source, count)
    return [] if count == 0
    unless source.__answers?(:each)
      raise TypeError, "wrong argument type #{source.__class_name} (must respond to :each)"
    end
    items = []
    source.each { |*values| break if (items << __item(values)).__size == count }
    items
  end

  def to_h(&block)
    result = {}
    __each_index do |index|
      item = block_given? ? self[index].__yield_loosely(&block) : self[index]
      pair = item.__try_array
      raise TypeError, "wrong element type #{item.__class_name} at #{index} (expected array)" unless pair
      raise ArgumentError, "wrong array length at #{index} (expected 2, was #{pair.__size})" if pair.__size != 2
      result[pair[0]] = pair[1]
    end
    result
  end

  def reverse! = __replace(__reverse)

  def rotate!(count = 1) = __replace(__rotate(count))

  def compact! = __select! { |item| !nil.__equal?(item) }

  def flatten!(depth = nil)
    __check_unfrozen
    depth = depth.__as_index unless nil.__equal?(depth)
    flat = __flatten(depth)
    __replace(flat) if !0.__equal?(depth) && __any? { |item| Array === item }
  end

  def inspect
    __unless_recursive(:inspect, nil, "[...]") { "[#{__map { |item| item.__inspected }.__join_strings(", ")}]" }
  end
  alias to_s inspect

  def join(separator = nil)
    return "" if __empty?
    separator = separator.__convert(:to_str, String) unless nil.__equal?(separator) || String === separator
    joined = __unless_recursive(:join, nil, nil) do
      __map { |item| item.__joinable(separator) }.__join_strings(separator)
    end
    joined || raise(ArgumentError, "recursive array join")
  end
end

class BasicObject
  def __joinable(separator)
    return self if String === self
    __refuse("joining through to_str") if __answers?(:to_str)
    nested = __try_array
    nested ? nested.__join(separator) : __as_string
  end
end
