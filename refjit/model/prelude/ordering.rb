# Sorting, and finding the least and the greatest.

class Array
  def sort
    return __merge_sort { |a, b| yield(a, b).__sign(a, b) } if block_given?
    order = __native_order(false)
    order ? __values_at(*order) : __merge_sort { |a, b| a.__compare(b) }
  end

  def sort!(&block)
    __check_unfrozen
    __replace(__unless_frozen(__sort(&block)))
  end

  def sort_by!(&block)
    return __to_enum(:sort_by!) unless block_given?
    __check_unfrozen
    __size > 1 ? __replace(__sort_by(&block)) : self
  end

  # CRuby sorts with the C library's qsort_r. This is glibc's, comparison for comparison.
  def __merge_sort(&order)
    return __plain_copy if __size < 2
    half = __size / 2
    left, right = __take(half), __drop(half)
    left, right = left.__merge_sort(&order), right.__merge_sort(&order)
    merged = []
    i = j = 0
    while i < half && j < right.__size
      if yield(left[i], right[j]) <= 0
        merged << left[i]
        i += 1
      else
        merged << right[j]
        j += 1
      end
    end
    merged.__concat(left.__drop(i), right.__drop(j))
  end

  # The indices of these keys, in the order that sorts them.
  def __order_of_keys
    __native_order(true) || (0...__size).__integers.__merge_sort { |i, j| self[i].__compare(self[j]) }
  end

  def min(count = nil, &block) = nil.__equal?(count) ? __extreme(-1, &block) : __few(count, -1, false, &block)

  def max(count = nil, &block) = nil.__equal?(count) ? __extreme(1, &block) : __few(count, 1, false, &block)

  def minmax(&block) = block_given? ? super : [__min, __max]

  # The least item if `sign` is -1, the greatest if it is 1.
  def __extreme(sign, &block) = (!block_given? && __native_extreme(sign)) || __extreme_by_asking(sign, &block)

  def __extreme_by_asking(sign)
    best, index = self[0], 0
    while (index += 1) < __size
      item = self[index]
      best = item if sign == (block_given? ? yield(item, best).__sign(item, best) : __compare_with_best(item, best))
    end
    best
  end

  # CRuby asks the best so far, unless the Array is a literal. For core values it has several ways to fail.
  def __compare_with_best(item, best)
    literal = __literal_receiver?
    order = literal ? item.<=>(best) : best.<=>(item)
    __refuse("min or max of items that cannot be compared") if nil.__equal?(order)
    literal ? order.__sign(item, best) : 0 - order.__sign(best, item)
  end

  # Keeps the least `count` items by quickselect, and gives the last pivot. Its swaps decide the order of ties.
  def __keep_least(count)
    return if __size <= count
    left, right = 0, __size - 1
    while true
      __swap((left + right) / 2, right)
      index = below = left
      pivots = 1
      while index <= right - pivots
        order = yield self[index], self[right]
        next __swap(index, right - (pivots += 1) + 1) if order == 0
        __swap(index, (below += 1) - 1) if order < 0
        index += 1
      end
      pivots.__times { |moved| __swap(below + moved, right - moved) if below + moved < right - moved }
      break if below <= count && count <= below + pivots
      count < below ? right = below - 1 : left = below + pivots
    end
    pivot = self[below]
    __pop(__size - count)
    pivot
  end

  def __swap(i, j) = (self[i], self[j] = self[j], self[i])
end

# With `by`, the block of these helpers gives an item's key. Otherwise it compares two items, if there is a block.
module Enumerable
  def sort(&block) = __listed.__sort(&block)

  def sort_by(&block)
    return __to_enum(:sort_by) unless block_given?
    items, keys = [], []
    each do |*values|
      keys << __hand_over(values, &block)
      items.__append_item(values)
    end
    items.__values_at(*keys.__order_of_keys)
  end

  def min(count = nil, &block) = __best(count, -1, false, &block)

  def max(count = nil, &block) = __best(count, 1, false, &block)

  def minmax(&block) = __bounds(false, &block)

  def min_by(*arguments, &block)
    count = __optional(arguments)
    block_given? ? __best(count, -1, true, &block) : __to_enum(:min_by, *arguments)
  end

  def max_by(*arguments, &block)
    count = __optional(arguments)
    block_given? ? __best(count, 1, true, &block) : __to_enum(:max_by, *arguments)
  end

  def minmax_by(&block) = block_given? ? __bounds(true, &block) : __to_enum(:minmax_by)

  # An entry is a key and its item.
  def __entry_for(values, by, &block) = [by ? __hand_over(values, &block) : __item(values), __item(values)]

  def __compare_entries(first, second, by)
    a, b = first[0], second[0]
    block_given? && !by ? yield(a, b).__sign(a, b) : a.__compare(b)
  end

  def __best(count, sign, by, &block)
    return __few(count, sign, by, &block) unless nil.__equal?(count)
    best = nil
    each do |*values|
      entry = __entry_for(values, by, &block)
      best = entry if !best || __compare_entries(entry, best, by, &block) == sign
      nil
    end
    best && best[1]
  end

  def __few(count, sign, by, &block)
    count = count.__as_index
    raise ArgumentError, "negative size (#{count})" if count < 0
    return [] if count == 0
    buffer = count * (by ? 8 : 4)
    raise ArgumentError, "too big size" if buffer.__bit_length > 63
    buffer.__as_capacity
    chosen, limit = [], nil
    rank = ->(a, b) { 0 - sign * __compare_entries(a, b, by, &block) }
    visit = __proc do |*values|
      entry = __entry_for(values, by, &block)
      next if limit && rank.__call(entry, limit) >= 0
      limit = chosen.__keep_least(count, &rank) if (chosen << entry).__size == 4 * count
      nil
    end
    Array === self && !by ? __each(&visit) : each(&visit)
    chosen.__keep_least(count, &rank)
    items = chosen.__merge_sort { |a, b| __compare_entries(a, b, by, &block) }.__map { |entry| entry[1] }
    sign > 0 ? items.__reverse : items
  end

  # The least and the greatest, by three comparisons for every two items.
  def __bounds(by, &block)
    bounds, waiting = [], nil
    each do |*values|
      entry = __entry_for(values, by, &block)
      if waiting
        order = __compare_entries(waiting, entry, by, &block)
        __widen(bounds, order > 0 ? entry : waiting, order < 0 ? entry : waiting, by, &block)
      end
      waiting = waiting ? nil : entry
      nil
    end
    __widen(bounds, waiting, waiting, by, &block) if waiting
    bounds.__empty? ? [nil, nil] : [bounds[0][1], bounds[1][1]]
  end

  def __widen(bounds, low, high, by, &block)
    return bounds.__push(low, high) if bounds.__empty?
    bounds[0] = low if __compare_entries(low, bounds[0], by, &block) < 0
    bounds[1] = high if __compare_entries(high, bounds[1], by, &block) > 0
  end
end
