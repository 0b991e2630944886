# Enumerable: gathering items into Hashes, runs and slices.

module Enumerable
  def group_by(&block)
    return __to_enum(:group_by) unless block_given?
    groups = {}
    each { |*values| (groups[__hand_over(values, &block)] ||= []).__append_item(values) }
    groups
  end

  def tally(counts = {})
    counts = counts.__as_hash
    counts.__check_unfrozen
    each do |*values|
      item = counts.__resolved(__item(values))
      count = counts.__fetch(item, 0)
      raise TypeError, "wrong argument type #{count.__type_name} (expected Integer)" unless count.__integer?
      __refuse("tally onto a negative count") if count < 0
      counts.__store_uncopied(item, count + 1)
      nil
    end
    counts
  end

  def uniq
    seen = {}
    each { |*values| seen.__add_unless_present(block_given? ? yield(*values) : __item(values), __item(values)) }
    seen.__values
  end

  def to_h(*arguments)
    result = {}
    each(*arguments) { |*values| result.__add_pair(block_given? ? yield(*values) : __item(values)) }
    result
  end

  def to_set(*arguments, &block)
    __refuse("to_set with arguments") unless arguments.__empty?
    ::Set.new(self, &block) # CRuby looks this name up each time
  end

  def each_slice(count, &block)
    size = count.__as_index
    raise ArgumentError, "invalid slice size" if size <= 0
    return __to_enum(:each_slice, count) unless block_given?
    size = __at_most_size(size).__as_capacity
    return __each_reused_slice(size, &block) if __sees_reuse?(&block)
    slice = []
    each do |*values|
      next if (slice << __item(values)).__size != size
      full, slice = slice, []
      yield full
    end
    yield slice unless slice.__empty?
    self
  end

  def each_cons(count, &block)
    size = count.__as_index
    raise ArgumentError, "invalid size" if size <= 0
    return __to_enum(:each_cons, count) unless block_given?
    return self if __at_most_size(size) < size
    size.__as_capacity
    return __each_reused_window(size, &block) if __sees_reuse?(&block)
    window = []
    each do |*values|
      window.__shift if window.__size == size
      yield window.__plain_copy if (window << __item(values)).__size == size
    end
    self
  end

  def __each_reused_slice(size)
    slice = []
    each do |*values|
      next if (slice << __item(values)).__size != size
      result = yield slice
      slice.__clear
      result
    end
    yield slice unless slice.__empty?
    self
  end

  def __each_reused_window(size)
    window = []
    each do |*values|
      window.__shift if window.__size == size
      yield window if (window << __item(values)).__size == size
    end
    self
  end

  # CRuby trusts `size`, where there is one. A core method's Enumerator can be trusted without asking.
  def __at_most_size(count)
    size = Enumerator === self && count <= 0x7fff_ffff && __size_may_be_refused? ? nil : __probe(:size)
    size.__integer? && size >= 0 && size < count ? size : count
  end

  def __size_may_be_refused?
    :core.__equal?(__sizer) && (Enumerator::Lazy === self || !(Array === __receiver || Hash === __receiver))
  end

  def slice_when(&boundary)
    raise ArgumentError, "tried to create Proc object without a block" unless boundary
    __runs { |before, after| boundary.call(before, after) }
  end

  def chunk_while(&joined)
    raise ArgumentError, "tried to create Proc object without a block" unless joined
    __runs { |before, after| !joined.call(before, after) }
  end

  def __runs(&boundary)
    Enumerator.new do |yielder|
      run = nil
      each do |*values|
        item = __item(values)
        if run && boundary.__call(run[-1], item)
          yielder << run
          run = nil
        end
        (run ||= []).__append_item(values)
      end
      yielder << run if run
      nil
    end
  end

  def chunk(&categorize)
    return __to_enum(:chunk) unless categorize
    Enumerator.new do |yielder|
      key = run = nil
      each do |*values|
        item = __item(values)
        category = categorize.call(item)
        __refuse("chunk with a reserved key") if Symbol === category && category.__start_with?("_")
        next run.__append_item(values) if run && key.__same_or_equal?(category)
        yielder << [key, run] if run
        key, run = category, (nil.__equal?(category) ? nil : [item])
        nil
      end
      yielder << [key, run] if run
      nil
    end
  end
end
