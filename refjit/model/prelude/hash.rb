# Hash: what yields, compares values, or needs the program's own `hash` and `eql?`.

class Hash
  def initialize(default = (omitted = true; nil), capacity: 0, &block)
    __check_count(1, 0, 0) if block && !omitted
    __refuse("a capacity for which CRuby may have no memory") if capacity.__as_index > 1 << 26
    block ? self.__default_proc = block : self.__default = default
    self
  end

  def self.[](*items)
    table = __real.__allocate
    if items.__size == 1 && Hash === items[0]
      table.__update(items[0])
    elsif items.__size == 1 && (pairs = items[0].__try_array)
      pairs.__each_index do |index|
        pair = pairs[index].__try_array
        raise ArgumentError, "wrong element type #{pairs[index].__class_name} at #{index} (expected array)" unless pair
        raise ArgumentError, "invalid number of elements (#{pair.__size} for 1..2)" if pair.__empty? || pair.__size > 2
        table[pair[0]] = pair[1]
      end
    else
      __refuse("Hash[] through to_hash") if items.__size == 1 && items[0].__answers?(:to_hash)
      raise ArgumentError, "odd number of arguments for Hash" if items.__size % 2 == 1
      table.__store(*items.__shift(2)) until items.__empty?
    end
    table
  end

  def self.try_convert(value) = value.__try_conversion(:to_hash, Hash)

  def __resolve_and_call(name, key, *arguments)
    code = [own = key.__is_a?(String) ? key.__hash_as_key : key.hash].__mixed
    __new_builtin_keys.__each { |other| __note_hash(other.__call_original(:hash)) }
    __refuse("a key that has the hash of a built-in one in the same Hash") if __builtin_hash?(own)
    twin = __keys_hashed(code).__find { |stored| key.__same_or_eql?(stored) }
    __call_original(name, __resolved_key(key, code, twin), *arguments)
  end

  def __splat(other) = nil.__equal?(other) ? self : __update(other)

  def __holds?(key) = __key?(key)

  def __gives_pairs? = __original?(:each)

  def __first_item = __original?(:each) ? __first_pair : __first_of_each

  def __add_pair(item)
    pair = item.__try_array
    raise TypeError, "wrong element type #{item.__type_name} (expected array)" unless pair
    raise ArgumentError, "element has wrong array length (expected 2, was #{pair.__size})" if pair.__size != 2
    self[pair[0]] = pair[1]
    self
  end

  # Yields each entry that is still there when its turn comes, with the cursor that can change it.
  def __walk
    cursor = __cursor
    while (pair = __advance(cursor))
      yield pair[0], pair[1], cursor
    end
    self
  end

  # No key can be added while the block runs.
  def __holding_keys
    __lock_keys
    yield
  end

  def each = block_given? ? __walk { |key, value| yield [key, value] } : __to_enum(:each)

  def each_pair(&block) = block_given? ? __each(&block) : __to_enum(:each_pair)

  def each_key = block_given? ? __walk { |key, _| yield key } : __to_enum(:each_key)

  def each_value = block_given? ? __walk { |_, value| yield value } : __to_enum(:each_value)

  def fetch(key, default = (omitted = true))
    entry = __entry(key)
    return entry[1] if entry
    return yield key if block_given?
    return default unless omitted
    shown = begin
      key.__inspected
    rescue Exception
      key.__tag
    end
    shown = "#{shown[0, 62]}..." if shown.__size > 65
    raise KeyError.new("key not found: #{shown}", receiver: self, key: key)
  end

  def fetch_values(*keys, &block) = keys.__map { |key| __fetch(key, &block) }

  def values_at(*keys) = keys.__map { |key| self[key] }

  def dig(key, *keys) = self[key].__dig_further(keys)

  def key(wanted) = __rassoc(wanted)&.__first

  def value?(wanted) = __rassoc(wanted) ? true : false
  alias has_value? value?

  # CRuby searches by `==`. If the Hash has ever had room for more than 8 entries, it first looks the key up, and then
  # answers with the key as given.
  def assoc(wanted)
    may_look_up = !__compare_by_identity? && !__small?
    entry = may_look_up && __entry(wanted)
    return [wanted, entry[1]] if entry && __size > 8
    __walk do |key, value|
      next unless wanted.__same_or_equal?(key)
      ambiguous = if wanted.__is_a?(Integer) || wanted.__float?
        entry && (!wanted.__same_or_eql?(key) || (wanted.__float? && wanted == 0))
      else
        may_look_up && !wanted.__equal?(key)
      end
      return ambiguous ? __refuse("Hash#assoc where the answer depends on how large the Hash has been") : [key, value]
    end
    nil
  end

  def rassoc(wanted)
    __walk { |key, value| return [key, value] if value.__same_or_equal?(wanted) }
    nil
  end

  def any?(pattern = (omitted = true))
    return __size > 0 if omitted && !block_given?
    __walk { |key, value| return true if omitted ? yield([key, value]) : pattern.===([key, value]) }
    false
  end

  def delete(key)
    entry = __remove(key)
    entry ? entry[1] : (yield key if block_given?)
  end

  def select!
    return __to_enum(:select!) unless block_given?
    __check_unfrozen
    size = __size
    __walk { |key, value, cursor| __remove_current(cursor) unless yield key, value }
    self if __size != size
  end

  def filter!(&block) = block_given? ? __select!(&block) : __to_enum(:filter!)

  def keep_if(&block) = block_given? ? __select!(&block) || self : __to_enum(:keep_if)

  def select(&block) = block_given? ? __plain_copy.__keep_if(&block) : __to_enum(:select)

  def filter(&block) = block_given? ? __select(&block) : __to_enum(:filter)

  def reject! = block_given? ? __select! { |key, value| !yield(key, value) } : __to_enum(:reject!)

  def delete_if(&block) = block_given? ? __reject!(&block) || self : __to_enum(:delete_if)

  def reject(&block) = block_given? ? __plain_copy.__delete_if(&block) : __to_enum(:reject)

  def compact! = __reject! { |_, value| nil.__equal?(value) }

  def compact = __copy_with_class.__delete_if { |_, value| nil.__equal?(value) }

  def slice(*keys)
    result = __compare_by_identity? ? {}.__compare_by_identity : {}
    keys.__each { |key| (entry = __entry(key)) && result[key] = entry[1] }
    result
  end

  def except(*keys)
    result = __plain_copy
    keys.__each { |key| result.__remove(key) }
    result
  end

  def update(*others)
    __check_unfrozen
    others.__each do |other|
      other.__as_hash.__walk do |key, value|
        if block_given? && (entry = __entry(key))
          size = __size
          value = __unless_frozen(__holding_keys { yield entry[0], entry[1], value })
          __refuse("removing a key from the block of Hash#update") if __size < size # CRuby writes to the old slot
        end
        self[key] = value
      end
    end
    self
  end
  alias merge! update

  def merge(*others, &block) = __copy_with_class.__update(*others, &block)

  def transform_values!
    return __to_enum(:transform_values!) unless block_given?
    __check_unfrozen
    __walk { |_, value, cursor| __store_current(cursor, yield(value)) }
  end

  def transform_values(&block) = block_given? ? __plain_copy.__transform_values!(&block) : __to_enum(:transform_values)

  def transform_keys(renames = (omitted = true; {}), &block)
    return __to_enum(:transform_keys) if omitted && !block_given?
    renames = renames.__as_hash
    result = {}
    __walk { |key, value| result[renames.__renamed(key, &block)] = value }
    result
  end

  def transform_keys!(renames = (omitted = true; {}), &block)
    return __to_enum(:transform_keys!) if omitted && !block_given?
    renames = renames.__as_hash
    __check_unfrozen
    added = {} # even where the receiver compares by identity
    __pairs.__each do |key, value|
      renamed = __unless_frozen(renames.__renamed(key, &block))
      __remove(key) unless added.__key?(key)
      self[renamed] = added[renamed] = value
    end
    self
  end

  def __renamed(key) = __fetch(key) { block_given? ? yield(key) : key }

  def invert = __pairs.__to_h { |key, value| [value, key] }

  def flatten(depth = 1) = (depth = depth.__as_index) == 0 ? __pairs : __pairs.__flatten(depth)

  def rehash
    raise "rehash during iteration" if __iterating?
    pairs = __pairs
    __clear
    pairs.__each { |key, value| self[key] = value }
    self
  end

  def to_h
    return __instance_of?(Hash) ? self : {}.__replace(self) unless block_given?
    result = {}
    __walk { |key, value| result.__add_pair(yield(key, value)) }
    result
  end

  def to_proc
    table = self
    ->(key) { table[key] }
  end

  def ==(other)
    return __same_entries?(:==, other) { |mine, theirs| mine.__same_or_equal?(theirs) } if Hash === other
    other.__answers?(:to_hash) && other.__same_or_equal?(self) ? true : false
  end

  def eql?(other)
    return __same_entries?(:eql?, other) { |mine, theirs| mine.__same_or_eql?(theirs) } if Hash === other
    other.__answers?(:to_hash) && other.__same_or_eql?(self) ? true : false
  end

  def __same_entries?(purpose, other, &same)
    return true if __equal?(other) || (__empty? && other.__empty?)
    return false unless __size == other.__size && __compare_by_identity?.__equal?(other.__compare_by_identity?)
    __unless_recursive(purpose, other, true) { __within?(other, &same) }
  end

  def __within?(other)
    __walk { |key, value| return false unless (entry = other.__entry(key)) && yield(value, entry[1]) }
    true
  end

  def <=(other)
    other = other.__as_hash
    __size <= other.__size && __within?(other) { |mine, theirs| mine.__same_or_equal?(theirs) }
  end

  def <(other) = __size < (other = other.__as_hash).__size && self <= other

  def >=(other) = other.__as_hash <= self

  def >(other) = other.__as_hash < self

  def hash
    codes = __unless_recursive(:hash, nil, nil) { __pairs.__map { |pair| pair.__hash } }
    codes ? [codes.__sum, 0].__mixed : __refuse("the hash of a recursive collection")
  end

  def inspect
    __unless_recursive(:inspect, nil, "{...}") do
      parts = []
      __walk { |key, value| parts << "#{__inspect_key(key)}#{value.__inspected}" }
      "{#{parts.__join_strings(", ")}}"
    end
  end
  alias to_s inspect

  def __inspect_key(key)
    return "#{key.__inspected} => " unless Symbol === key
    key.__plain_key? ? "#{key.__to_s}: " : "#{key.__to_s.__inspect}: "
  end
end
