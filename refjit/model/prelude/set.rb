# Set, as the keys of a hidden Hash.

class Set
  def self.[](*items) = __real.__allocate.__start.__add_all(items)

  def initialize(items = nil)
    __check_unfrozen
    __start unless __table
    __each_of(items) { |item| __add(__unless_frozen(block_given? ? yield(item) : item)) } unless nil.__equal?(items)
    self
  end

  def __start
    __refuse("a subclass of Set") unless __instance_of?(Set)
    self.__table = {}
    self
  end

  # Stands for Set::SubclassCompatible#initialize, which does not call Set's own, even if the program has redefined that.
  def __initialize_subclass(items = nil) = nil.__equal?(items) ? nil : __refuse("a subclass of Set")

  def __members = __table || __refuse("a subclass of Set, or a Set that is not initialized")

  def initialize_copy(other)
    self.__table = other.__members.__plain_copy
    self
  end

  def __each_of(items, &block)
    return items.__each(&block) if Array === items || Set === items
    raise ArgumentError, "value must be enumerable" unless items.__answers?(:each)
    items.__answers?(:each_entry) ? items.each_entry { |item| yield item } : items.each { |item| yield item }
  end

  def __like(items) = Set.__allocate.__start.__add_all(items)

  def __as_set(other) = Set === other ? other : raise(ArgumentError, "value must be a set")

  def size = __members.__size
  alias length size

  def empty? = __members.__empty?

  def include?(item) = __members.__key?(item)
  alias member? include?
  alias === include?

  def to_a = __members.__keys

  def __items = __members.__keys

  def __first_item = __original?(:each) ? __members.__first_pair&.__first : __first_of_each

  def to_set(*arguments, &block) = block_given? || arguments.__size > 0 ? super : self

  def each(&block) = block_given? ? __members.__each_key(&block) && self : __to_enum(:each)

  def add(item)
    __check_unfrozen
    raise "can't add a new item into set during iteration" if __members.__iterating? && !__include?(item)
    __members.__add_unless_present(item, true)
    self
  end
  alias << add

  def add?(item) = __size == __add(item).__size ? nil : self

  def delete?(item)
    __check_unfrozen
    self if __members.__remove(item)
  end

  def delete(item) = __delete?(item) || self

  def clear
    __check_unfrozen
    __members.__clear
    self
  end

  def merge(*sources)
    __refuse("Set#merge of a Hash, or during iteration") if Hash === sources[-1] || __members.__iterating?
    __check_unfrozen
    sources.__each { |items| __add_all(items) }
    self
  end

  def subtract(items)
    __check_unfrozen
    __each_of(items) { |item| __delete(item) }
    self
  end

  def select!
    return __to_enum(:select!) unless block_given?
    __check_unfrozen
    self if __members.__select! { |item, _| yield item }
  end
  alias filter! select!

  def keep_if(&block) = block_given? ? __select!(&block) || self : __to_enum(:keep_if)

  def reject! = block_given? ? __select! { |item| !yield(item) } : __to_enum(:reject!)

  def delete_if(&block) = block_given? ? __reject!(&block) || self : __to_enum(:delete_if)

  def map!
    return __to_enum(:collect!) unless block_given?
    __refuse("Set#map! on a frozen Set, or during iteration") if __frozen? || __members.__iterating?
    mapped = __like([])
    __each { |item| mapped.__add(__unless_frozen(yield item)) }
    __clear.__add_all(mapped)
  end
  alias collect! map!

  def |(items) = __like(self).__add_all(items)
  alias + |
  alias union |

  def __add_all(items)
    __each_of(items) { |item| __add(__unless_frozen(item)) }
    self
  end

  def -(items) = __like(self).__subtract(items)
  alias difference -

  # The order is that of the smaller Set, or of the argument if they are alike in size.
  def &(items)
    common = []
    source, other = Set === items && __size < items.__size ? [self, items] : [items, self]
    __each_of(source) { |item| common << item if other.__include?(item) }
    __like(common)
  end
  alias intersection &

  def ^(items)
    result = __like(self)
    (Set === items ? items : __like(items)).__items.__each { |item| result.__delete?(item) || result.__add(item) }
    result
  end

  def subset?(other) = __size <= __as_set(other).__size && __members.__within?(other.__members) { true }
  alias <= subset?

  def superset?(other) = __as_set(other).__subset?(self)
  alias >= superset?

  def proper_subset?(other) = __size < __as_set(other).__size && __subset?(other)
  alias < proper_subset?

  def proper_superset?(other) = __as_set(other).__proper_subset?(self)
  alias > proper_superset?

  def intersect?(items)
    raise ArgumentError, "value must be enumerable" unless Enumerable === items
    return items.__intersect?(self) if Set === items && __size < items.__size
    return items.__members.__any? { |item, _| __include?(item) } if Set === items
    items.any?(self)
  end

  def disjoint?(items) = !__intersect?(items)

  def ==(other) = Set === other && __members == other.__members
  alias eql? ==

  def hash = __members.__hash

  def join(separator = nil) = __items.__join(separator)

  def inspect
    __refuse "inspect of a Set with a singleton class" if __has_singleton_class? # CRuby names that class, by address
    __unless_recursive(:inspect, nil, "Set[...]") { "Set#{__items.__inspect}" }
  end
  alias to_s inspect
end
