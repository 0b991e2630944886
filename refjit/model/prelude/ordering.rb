# Sorting, and finding the least and the greatest.

class Array
  def sort
    return __merge_sort { |a, b| yield(a, b).__sign(a, b) } if block_given?
    order = __native_order(false)
    order ? __values_at(*order) : __merge_sort { |a, b| a.__compare(b) }
  end

  def sort!(&block)
    __check_unfrozen
    __replace(__sort(&block))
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

  # The `count` items with the least keys (`sign` -1) or the greatest (1). CRuby leaves ties in no simple order.
  def __extremes(count, sign, keys)
    order = (0...__size).__integers.__merge_sort { |i, j| 0 - sign * yield(keys[i], keys[j]) }.__take(count + 1)
    order.__drop(1).__each_indexed do |j, before|
      i = order[before]
      tied = yield(keys[i], keys[j]) == 0 && !self[i].__same_or_eql?(self[j])
      __refuse("the order of ties among the least or greatest few") if tied
    end
    __values_at(*order.__take(count))
  end

  def min(count = nil, &block) = nil.__equal?(count) ? __extreme(-1, &block) : __few(count, -1, &block)

  def max(count = nil, &block) = nil.__equal?(count) ? __extreme(1, &block) : __few(count, 1, &block)

  def minmax(&block) = block_given? ? __least_and_greatest(&block) : [__min, __max]

  def __extreme(sign)
    return __each_folded(self[0], 1) { |best, item| yield(item, best).__sign(item, best) == sign ? item : best } if block_given?
    __native_extreme(sign) || __each_folded(self[0], 1) { |best, item| best.__compare(item) + sign == 0 ? item : best }
  end
end

module Enumerable
  def sort(&block) = __listed.__sort(&block)

  def sort_by(&block)
    return __to_enum(:sort_by) unless block_given?
    items, keys = __items_and_keys(&block)
    items.__values_at(*keys.__order_of_keys)
  end

  def __items_and_keys(&block)
    items, keys = [], []
    each do |*values|
      keys << __hand_over(values, &block)
      items << __item(values)
    end
    [items, keys]
  end

  def __ordering(a, b) = block_given? ? yield(a, b).__sign(a, b) : a.__compare(b)

  def min(count = nil, &block) = nil.__equal?(count) ? __best(-1, &block) : __few(count, -1, &block)

  def max(count = nil, &block) = nil.__equal?(count) ? __best(1, &block) : __few(count, 1, &block)

  def __best(sign, &block)
    best = started = nil
    each do |*values|
      item = __item(values)
      best = item if started ? __ordering(item, best, &block) == sign : true
      started = true
    end
    best
  end

  def __few_count(count)
    count = count.__as_index
    raise ArgumentError, "negative size (#{count})" if count < 0
    count
  end

  def __few(count, sign, &block)
    return [] if (count = __few_count(count)) == 0
    items = Array === self ? __plain_copy : __listed
    items.__extremes(count, sign, items) { |a, b| __ordering(a, b, &block) }
  end

  def min_by(count = (omitted = true; nil), &block)
    block_given? ? __best_by(count, -1, &block) : __to_enum(:min_by, *(omitted ? [] : [count]))
  end

  def max_by(count = (omitted = true; nil), &block)
    block_given? ? __best_by(count, 1, &block) : __to_enum(:max_by, *(omitted ? [] : [count]))
  end

  def __best_by(count, sign, &block)
    unless nil.__equal?(count)
      return [] if (count = __few_count(count)) == 0
      items, keys = __items_and_keys(&block)
      return items.__extremes(count, sign, keys) { |a, b| a.__compare(b) }
    end
    best = best_key = started = nil
    each do |*values|
      key = __hand_over(values, &block)
      best, best_key = __item(values), key if started ? key.__compare(best_key) == sign : true
      started = true
    end
    best
  end

  def minmax(&block) = __least_and_greatest(&block)

  def __least_and_greatest(&block) = __listed.__bounds { |a, b| __ordering(a, b, &block) }

  def minmax_by(&block)
    return __to_enum(:minmax_by) unless block_given?
    items, keys = __items_and_keys(&block)
    (0...items.__size).__integers.__bounds { |i, j| keys[i].__compare(keys[j]) }.__map { |index| index && items[index] }
  end
end

class Array
  # The least and the greatest, by three comparisons for every two items.
  def __bounds
    least = greatest = nil
    index = 0
    while index < __size
      low = high = self[index]
      order = index + 1 < __size ? yield(low, self[index + 1]) : 0
      high = self[index + 1] if order < 0
      low = self[index + 1] if order > 0
      least = low if index == 0 || yield(low, least) < 0
      greatest = high if index == 0 || yield(high, greatest) > 0
      index += 2
    end
    [least, greatest]
  end
end
