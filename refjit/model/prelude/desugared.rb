# The helpers that the front end calls for syntax that has no instruction of its own, where they call the program.

class BasicObject
  # Calls an optional conversion method, or gives `absent` if there is none.
  def __probe(name, absent = nil)
    return absent if __overrides?(:respond_to?) && !__asked_about?(name)
    return __call_method(name) if __has_method?(name)
    return absent if __overrides?(:respond_to_missing?) && !__call_method(:respond_to_missing?, name, true)
    return absent unless __overrides?(:method_missing)
    begin
      __call_method(name)
    rescue NoMethodError => error
      raise if __overrides?(:respond_to_missing?) || !error.name.__equal?(name)
      absent
    end
  end

  # For `defined?`, which probes even for this.
  def __claims?(name, include_all)
    __asked_about?(:respond_to_missing?) && __call_method(:respond_to_missing?, name, include_all)
  end

  def __convert(name, target)
    result = __probe(name, absent = [])
    raise TypeError, "no implicit conversion of #{__type_name} into #{target}" if result.__equal?(absent)
    __converted(result, name, target)
  end

  def __asked_about?(name)
    __method(:respond_to?).__arity == 1 ? respond_to?(name) : respond_to?(name, true)
  end

  def __items_through(name)
    items = __probe(name)
    items.__equal?(nil) ? [self] : __converted(items, name, Array)
  end

  def __new_items_through(name) = __items_through(name).__to_new_a

  def __through_to_hash = __convert(:to_hash, Hash)

  def __through_to_proc = __convert(:to_proc, Proc)

  def __converted(result, name, target)
    return result if result.__is_a?(target)
    raise TypeError, "can't convert #{__class_name} to #{target} (#{__class_name}##{name} gives #{result.__class_name})"
  end

  def __rescues?(error)
    raise TypeError, "class or module required for rescue clause" unless __is_a?(Module)
    __case_equal(error)
  end

  # For an array pattern: the items, or false.
  def __deconstructed
    return false unless respond_to?(:deconstruct)
    items = deconstruct
    items.__is_a?(Array) ? items : raise(TypeError, "deconstruct must return Array")
  end

  def __deconstructed_keys(keys)
    return false unless respond_to?(:deconstruct_keys)
    entries = deconstruct_keys(keys)
    entries.__is_a?(Hash) ? entries : raise(TypeError, "deconstruct_keys must return Hash")
  end

  # A lone pattern gives its reason: a format, and the values for it.
  def __match_failed(reason)
    raise NoMatchingPatternError, __inspected unless reason
    message = "#{__inspected}: #{__format(*reason)}"
    raise NoMatchingPatternError, message unless reason[0].__start_with?("key")
    raise NoMatchingPatternKeyError, message
  end
end

class Array
  def __any_true?
    index = 0
    index += 1 while index < __size && !self[index]
    index < __size
  end

  def __any_case?(subject)
    index = 0
    index += 1 while index < __size && !self[index].__case_equal(subject)
    index < __size
  end

  def __any_rescues?(error)
    index = 0
    index += 1 while index < __size && !self[index].__rescues?(error)
    index < __size
  end
end

class String
  def __frozen_literal = __original?(:freeze) ? __dedup : freeze
end
