class Struct
  def self.new(*names, keyword_init: nil, &body)
    title = names.__shift unless names[0].__is_a?(Symbol)
    __refuse "this class name for a Struct" unless title.__equal?(nil) || __fresh_title?(title)
    __define_members(names, keyword_init.__equal?(nil) ? nil : keyword_init ? true : false, title, &body)
  end

  def self.__fresh_title?(title)
    spelled = title.__is_a?(String) && ("A".."Z").__cover?(title.__chr) && !title.__include?(":")
    spelled && !__const_defined?(title, false)
  end

  def initialize(*values, **keywords)
    members = __class.__members
    by_keyword = __class.__keyword_init
    if by_keyword || (by_keyword.__equal?(nil) && values.__empty? && !keywords.__empty?)
      keywords = values.__pop if values.__size == 1 && keywords.__empty? && values[0].__is_a?(Hash)
      return __fill_by_name(keywords) if values.__empty?
      given = values.__size + (keywords.__empty? ? 0 : 1)
      __raise ArgumentError, "wrong number of arguments (given #{given}, expected 0)"
    end
    values << keywords unless keywords.__empty?
    __raise ArgumentError, "struct size differs" if values.__size > members.__size
    __fill(values)
  end

  def __fill_by_name(keywords)
    members = __class.__members
    __refuse "a Struct's keyword that is no Symbol" unless keywords.__keys.__all? { |key| key.__is_a?(Symbol) }
    unknown = keywords.__keys - members
    __raise ArgumentError, "unknown keywords: #{unknown.__join(", ")}" unless unknown.__empty?
    __fill(members.__map { |name| keywords.__fetch(name, nil) })
  end

  def initialize_copy(original)
    __raise TypeError, "initialize_copy should take same class object" unless original.__instance_of?(__class)
    __fill(original.__values) unless __equal?(original)
    self
  end

  def members = __class.__member_list
  def size = __class.__members.__size
  alias length size

  def [](key) = __at(__index(key))

  def []=(key, value)
    __store(__index(key), value)
  end

  def __index(key)
    if key.__is_a?(Symbol) || key.__is_a?(String)
      index = __class.__members.__index(key.__to_sym)
      return index || __raise(NameError.__new("no member '#{key}' in struct", key, receiver: self))
    end
    __refuse "this index into a Struct" unless key.__summable? && key.__abs < 2**31
    key = key.__to_i
    return key < 0 ? key + __size : key if -__size <= key && key < __size
    __raise IndexError, "offset #{key} too #{key < 0 ? "small" : "large"} for struct(size:#{__size})"
  end

  def dig(key, *rest)
    __refuse "digging for what a Struct lacks" unless __class.__members.__include?(key) || key.__is_a?(Integer)
    value = key.__is_a?(Integer) ? __values[key] : __at(__index(key))
    rest.__empty? ? value : [value].__dig(0, *rest)
  end

  def each
    return __to_enum(:each) unless block_given?
    __class.__members.__each_index { |index| yield __at(index) }
    self
  end

  def each_pair
    return __to_enum(:each_pair) unless block_given?
    __class.__members.__each_with_index { |name, index| yield [name, __at(index)] }
    self
  end

  def select(&block)
    block_given? ? __values.__select(&block) : __to_enum(__callee__)
  end
  alias filter select

  def values_at(*indices)
    __refuse "this form of Struct#values_at" unless indices.__all? { |index| index.__is_a?(Integer) }
    indices.__map { |index| __at(__index(index)) }
  end

  def to_h(&block) = __members_to_h(&block)
  def deconstruct_keys(keys, &block) = keys.__equal?(nil) ? __members_to_h(&block) : __members_among(keys)
  def ==(other) = __members_match?(other, :==) { |mine, theirs| mine.__same_or_equal?(theirs) }
  def eql?(other) = __members_match?(other, :eql?) { |mine, theirs| mine.__same_or_eql?(theirs) }
  def hash = [__class, *__values].__hash
  def inspect = __inspect_members("struct")
  alias to_s inspect
end

class Data
  def self.define(*names, &body)
    __define_members(names, nil, nil, &body)
  end

  # shown as new
  def self.__construct(*values, **keywords)
    members = __members
    unless values.__empty?
      __check_count(values.__size + 1, 0, 0) unless keywords.__empty?
      if values.__size > members.__size
        expected = members.__empty? ? "0" : members.__size == 1 ? "0..1" : "0..#{members.__size}"
        __raise ArgumentError, "wrong number of arguments (given #{values.__size}, expected #{expected})"
      end
      keywords = members.__first(values.__size).__zip(values).__to_h
    end
    data = __allocate
    data.__send__(:initialize, **keywords)
    data
  end

  def initialize(*values, **keywords)
    __check_frozen
    __refuse "Data#initialize without Symbol keywords" unless values.__empty? && keywords.__keys.__all?(Symbol)
    members = __class.__members
    __complain("missing", members - keywords.__keys) if keywords.__size < members.__size
    __complain("unknown", keywords.__keys - members)
    __fill(members.__map { |name| keywords[name] })
    __freeze
    nil
  end

  def __complain(problem, names)
    return if names.__empty?
    listed = names.__map { |name| name.__inspect }.__join(", ")
    __raise ArgumentError, "#{problem} keyword#{"s" if names.__size > 1}: #{listed}"
  end

  def initialize_copy(original)
    __refuse "Data#initialize_copy of another class" unless original.__instance_of?(__class)
    __fill(original.__values) unless __equal?(original)
    __freeze
  end

  def with(**changes)
    changes.__empty? ? self : __class.__construct(**__members_to_h.__merge(changes))
  end

  def members = __class.__member_list
  def to_h(&block) = __members_to_h(&block)
  def deconstruct_keys(keys, &block) = keys.__equal?(nil) ? __members_to_h(&block) : __members_among(keys)
  def ==(other) = __members_match?(other, :==) { |mine, theirs| mine.__same_or_equal?(theirs) }
  def eql?(other) = __members_match?(other, :eql?) { |mine, theirs| mine.__same_or_eql?(theirs) }
  def hash = [__class, *__values].__hash
  def inspect = __inspect_members("data")
  alias to_s inspect
end

# What Struct and Data share.
class Class
  def __define_members(names, keyword_init, title, &body)
    members = []
    names.__each do |name|
      spelled = name.__is_a?(Symbol) || name.__is_a?(String)
      __refuse "a member named through to_str" if !spelled && name.__answers?(:to_str)
      __raise TypeError, "#{name.__inspected} is not a symbol nor a string" unless spelled
      __reject_writer(name.__to_sym)
      __raise ArgumentError, "duplicate member: #{name}" if members.__include?(name.__to_sym)
      members << name.__to_sym
    end
    made = __subclass(members, keyword_init)
    __const_set(title, made) if title
    __send__(:inherited, made)
    made.__module_exec(made, &body) if block_given?
    made
  end
end

module Kernel
  def __members_to_h(&block)
    pairs = __class.__members.__zip(__values).__to_h
    block_given? ? pairs.__to_h(&block) : pairs
  end

  def __members_among(keys)
    pairs = __members_to_h
    __refuse "these keys for deconstruct_keys" unless keys.__is_a?(Array) && keys.__all?(Symbol)
    keys.__size > pairs.__size ? {} : pairs.__slice(*keys.__take_while { |key| pairs.__key?(key) })
  end

  def __members_match?(other, question)
    return true if __equal?(other)
    return false unless other.__instance_of?(__class)
    __unless_recursive(question, other, true) do
      __values.__zip(other.__values).__all? { |mine, theirs| yield mine, theirs }
    end
  end

  def __inspect_members(kind)
    name = __class.__to_s
    named = !name.__start_with?("#")
    __unless_recursive(:inspect, nil, "#<#{kind} #{name}:...>") do
      fields = __class.__members.__zip(__values).__map { |key, value| "#{key.__member_label}=#{value.__inspected}" }
      "#<#{kind} #{name if named}#{" " if named && !fields.__empty?}#{fields.__join(", ")}>"
    end
  end
end
