# Array: finding and comparing items, and treating Arrays as sets.

class Array
  def ==(other)
    return true if __equal?(other)
    return __pairwise?(:==, other) { |mine, theirs| mine.__same_or_equal?(theirs) } if Array === other
    other.__answers?(:to_ary) && other.__same_or_equal?(self) ? true : false
  end

  def eql?(other)
    __equal?(other) || (Array === other && __pairwise?(:eql?, other) { |mine, theirs| mine.__same_or_eql?(theirs) })
  end

  def __pairwise?(purpose, other)
    return false if __size != other.__size
    __unless_recursive(purpose, other, true) do
      index = 0
      index += 1 while index < __size && yield(self[index], other[index])
      index >= __size && __size == other.__size
    end
  end

  def hash
    codes = __unless_recursive(:hash, nil, nil) { __map { |item| item.__hash_as_key } }
    codes ? codes.__mixed : __refuse("the hash of a recursive collection")
  end

  def <=>(other)
    return nil unless (other = other.__try_array)
    return 0 if __equal?(other)
    __unless_recursive(:<=>, other, nil) do
      index = 0
      while index < __size && index < other.__size
        order = self[index].<=>(other[index])
        return order unless 0.__equal?(order)
        index += 1
      end
    end
    __size <=> other.__size
  end

  def fetch(index, default = (omitted = true))
    position = index.__as_index
    return self[position] if position < __size && position >= 0 - __size
    return yield index if block_given?
    raise IndexError, "index #{position} outside of array bounds: #{0 - __size}...#{__size}" if omitted
    default
  end

  def fetch_values(*indices, &block) = indices.__map { |index| fetch(index, &block) }

  def dig(index, *keys) = __at(index).__dig_further(keys)

  def include?(wanted) = __index(wanted) ? true : false

  def index(wanted = (omitted = true))
    return __to_enum(:index) if omitted && !block_given?
    index = 0
    while index < __size
      return index if omitted ? yield(self[index]) : self[index].__same_or_equal?(wanted)
      index += 1
    end
  end

  def find_index(*wanted, &block)
    block_given? || wanted.__size > 0 ? __index(*wanted, &block) : __to_enum(:find_index)
  end

  def rindex(wanted = (omitted = true))
    return __to_enum(:rindex) if omitted && !block_given?
    index = __size
    while index > 0
      index -= 1
      return index if omitted ? yield(self[index]) : self[index].__same_or_equal?(wanted)
      index = __size if index > __size
    end
  end

  def find(*arguments)
    return __to_enum(:find, *arguments) unless block_given?
    fallback = __optional(arguments)
    __each { |item| return item if yield item }
    fallback&.call
  end

  def detect(*fallback, &block) = block_given? ? __find(*fallback, &block) : __to_enum(:detect, *fallback)

  def rfind(*arguments)
    return __to_enum(:rfind, *arguments) unless block_given?
    fallback = __optional(arguments)
    __reverse_each { |item| return item if yield item }
    fallback&.call
  end

  def assoc(key) = __find_row(0, key)

  def rassoc(value) = __find_row(1, value)

  def __find_row(column, wanted)
    __each do |item|
      row = item.__try_array
      return row if row && row.__size > column && row[column].__same_or_equal?(wanted)
    end
    nil
  end

  def bsearch(&block)
    return __to_enum(:bsearch) unless block_given?
    index = __bsearch_index(&block)
    self[index] if index
  end

  def bsearch_index
    return __to_enum(:bsearch_index) unless block_given?
    low, high, found = 0, __size, nil
    while low < high
      middle = (low + high) / 2
      verdict = yield self[middle]
      direction = __search_direction(verdict)
      return middle if direction == 0
      found = middle if true.__equal?(verdict)
      direction < 0 ? high = middle : low = middle + 1
    end
    found && low
  end

  def count(wanted = (omitted = true))
    return __size if omitted && !block_given?
    count = 0
    __each { |item| count += 1 if omitted ? yield(item) : item.__same_or_equal?(wanted) }
    count
  end

  def all?(pattern = (omitted = true))
    __each { |item| return false unless omitted ? (block_given? ? yield(item) : item) : pattern.===(item) }
    true
  end

  def any?(pattern = (omitted = true))
    __each { |item| return true if omitted ? (block_given? ? yield(item) : item) : pattern.===(item) }
    false
  end

  def none?(*pattern, &block) = !__any?(*pattern, &block)

  def one?(pattern = (omitted = true))
    count = 0
    __each do |item|
      count += 1 if omitted ? (block_given? ? yield(item) : item) : pattern.===(item)
      return false if count > 1
    end
    count == 1
  end

  def delete(unwanted)
    found = nil
    kept = __reject { |item| found = [item] if item.__same_or_equal?(unwanted) }
    return (yield unwanted if block_given?) unless found
    __replace(kept)
    found[0]
  end

  def uniq
    return __plain_copy if __size < 2
    seen = {}
    __each { |item| seen.__add_unless_present(block_given? ? yield(item) : item, item) }
    seen.__values
  end

  def uniq!(&block)
    __check_unfrozen
    unique = __uniq(&block)
    __replace(unique) unless unique.__size == __size
  end

  # CRuby searches a short Array with `eql?` alone, and makes a table of a longer one.
  def __searchable(short)
    short ? self : __to_h { |item| [item, true] }
  end

  def __holds?(wanted) = __any? { |item| wanted.__same_or_eql?(item) }

  def -(other)
    other = other.__as_array
    unwanted = other.__searchable(__size <= 16 || other.__size <= 16)
    __reject { |item| unwanted.__holds?(item) }
  end

  def &(other)
    other = other.__as_array
    return [] if other.__empty?
    short = __size <= 16 && other.__size <= 16
    wanted = other.__searchable(short)
    __select { |item| wanted.__holds?(item) }.__distinct(short)
  end

  def |(other) = __union(other)

  def __distinct(short)
    return __uniq unless short
    result = []
    __each { |item| result << item unless result.__holds?(item) }
    result
  end

  def union(*others)
    all = __plain_copy.__concat(*others)
    all.__distinct(all.__size <= 16)
  end

  def difference(*others) = others.__each_folded(__plain_copy, 0) { |rest, other| rest - other }

  def intersection(*others) = others.__each_folded(__plain_copy, 0) { |rest, other| rest & other }

  def intersect?(other) = (self & other).__size > 0
end

module Enumerable
  # Which way a binary search goes on: -1 for down, 1 for up, 0 if it has arrived.
  def __search_direction(verdict)
    return 1 unless verdict
    return -1 if true.__equal?(verdict)
    return verdict.__compare(0) if Numeric === verdict
    raise TypeError, "wrong argument type #{verdict.__class_name} (must be numeric, true, false or nil)"
  end
end
