# Internal enumerators: a call that is waiting for its block. There are no fibers.

module Kernel
  def to_enum(*arguments, **keywords, &size)
    name = arguments.__empty? && keywords.__empty? ? :each : arguments.__shift
    __refuse("to_enum of a method that no Symbol names") unless Symbol === name
    __enumerator(Enumerator, name, arguments, keywords, size)
  end
  alias enum_for to_enum

  def __as_column = __refuse("zip with an enumeration that would need a fiber")
end

class BasicObject
  # What a core method answers when it is given no block.
  def __to_enum(name, *arguments, **keywords)
    __refuse("a lazy Enumerator's #{name} without a block") if Enumerator::Lazy === self
    stepping = (:step == name || :% == name) && Numeric === (Range === self ? __begin : self)
    __enumerator(stepping ? Enumerator::ArithmeticSequence : Enumerator, name, arguments, keywords, :core)
  end
end

class Enumerator
  def self.produce(*initial, **options, &successor)
    raise ArgumentError, "no block given" unless successor
    __refuse("Enumerator.produce in this form") unless options.__empty? && initial.__size <= 1
    produced = Enumerator.__allocate.__produce_by(Float::INFINITY) do |yielder|
      item = initial.__empty? ? successor.call(nil) : initial[0]
      begin
        item = successor.call(item) while yielder << item
      rescue StopIteration => stop
        stop.result
      end
    end
    produced.__set_field(:recurrence, [initial, successor])
    produced
  end

  def initialize(*arguments, &producer)
    raise ArgumentError, "tried to create Proc object without a block" unless producer
    size = __optional(arguments)
    __refuse("initializing an Enumerator again") if __name
    __refuse("this size for an Enumerator") unless nil.__equal?(size) || size.__summable? || Proc === size
    __produce_by(size.__float? && size != Float::INFINITY ? size.__to_i : size, &producer)
  end

  def __produce_by(size = nil, &producer)
    generator = Enumerator::Generator.__allocate
    generator.__producer = producer
    __record_call(generator, :each, [], {}, size)
  end

  def each(*more, &block)
    __refuse("Enumerator#each with arguments") unless more.__empty?
    block_given? ? __run(&block) : self
  end

  def __run(&block) = __receiver.__send__(__name, *__arguments, **__keywords, &block)

  # A Hash can give its first entry at once. Leaving its iteration early would cost compiled code a deopt.
  def __first_item
    return __first_of_each unless __original?(:each)
    return __field(:source).__first_item if Enumerator::Lazy === self && Hash === __field(:source)
    direct = Hash === __receiver && __receiver.__original?(__name) && __arguments.__empty? && __keywords.__empty?
    case direct && __name
    when :each, :each_pair then __receiver.__first_pair
    when :each_key then __receiver.__first_pair&.__first
    when :each_value then __receiver.__first_pair&.__last
    else __first_of_each
    end
  end

  def __gives_pairs?
    direct = :each == __name || :each_pair == __name || :find == __name || :detect == __name
    direct && Enumerable === __receiver && __receiver.__gives_pairs?
  end

  def __splits_pairs?(&block)
    case __name
    when :each, :each_pair then Enumerable === __receiver && __receiver.__splits_pairs?(&block)
    when :map, :collect, :find, :detect then __receiver.__original?(__name) && __receiver.__splits_pairs?(&block)
    else false
    end
  end

  def with_index(*arguments)
    offset = __optional(arguments)
    return __to_enum(:with_index, *arguments) unless block_given?
    index = nil.__equal?(offset) ? -1 : offset.__as_integer - 1
    __run { |*values| yield __item(values), index += 1 }
  end

  def each_with_index(&block) = block_given? ? __with_index(0, &block) : __to_enum(:each_with_index)

  def with_object(memo)
    return __to_enum(:with_object, memo) unless block_given?
    __run { |*values| yield __item(values), memo }
    memo
  end

  def each_with_object(memo, &block) = block_given? ? __with_object(memo, &block) : __to_enum(:each_with_object, memo)

  def size
    __refuse("the size of a lazy Enumerator") if __is_a?(Enumerator::Lazy)
    return __core_size(__receiver, *__arguments) if :core.__equal?(__sizer)
    Proc === __sizer ? __sizer.call(*__arguments, **__keywords) : __sizer
  end

  def __core_size(receiver, count = nil, *)
    case __name
    when :loop then Float::INFINITY
    when :times then [receiver, 0].__max
    when :upto, :downto
      __refuse("the size of this Enumerator") unless receiver.__integer? && count.__summable?
      receiver.__progress_size(count, :upto == __name ? 1 : -1, false)
    when :each_char then receiver.__size
    when :find, :detect, :rfind, :find_index, :index, :rindex, :bsearch, :bsearch_index then nil
    when :take_while, :drop_while, :step, :% then nil
    when :each_slice
      size = __size_of(receiver)
      size.__integer? ? (size + count.__as_index - 1) / count.__as_index : size
    when :each_cons then (size = __size_of(receiver)) && [size - count.__as_index + 1, 0].__max
    when :cycle
      __refuse("the size of this Enumerator") unless nil.__equal?(count) || count.__fixnum?
      return 0 if 0.__equal?(size = __size_of(receiver))
      rounds = nil.__equal?(count) ? Float::INFINITY : [count.__as_index, 0].__max
      size && size * rounds
    when :permutation, :combination, :repeated_permutation, :repeated_combination
      receiver.__choices(__name, __arguments.__empty? ? receiver.__size : count.__as_index)
    else
      odd = Enumerator::ArithmeticSequence === receiver || (Range === receiver && :reverse_each == __name)
      __refuse("the size of this Enumerator") if odd || !(Enumerable === receiver)
      __size_of(receiver)
    end
  end

  def __size_of(receiver)
    core = Array === receiver || Hash === receiver || Range === receiver || Set === receiver
    __refuse("the size of an Enumerator over a redefined `size`") if core && !receiver.__original?(:size)
    __refuse("the size of an Enumerator over a redefined `respond_to?`") if core && receiver.__overrides?(:respond_to?)
    receiver.__probe(:size)
  end

  def inspect
    __refuse("inspecting a lazy Enumerator") if Enumerator::Lazy === self
    __refuse("inspecting what Enumerator.produce gave") if __field(:recurrence)
    return "#<#{__class.__to_s}: uninitialized>" unless __name
    call = __unless_recursive(:inspect, nil, "...") { "#{__receiver.__inspected}:#{__call_text}" }
    "#<#{__class.__to_s}: #{call}>"
  end

  def __call_text
    arguments = __keywords.__empty? ? __arguments : __arguments + [__keywords]
    last = arguments[-1]
    named = Hash === last && last.__size > 0 && last.__keys.__all?(Symbol)
    parts = (named ? arguments[0...-1] : arguments).__map { |argument| argument.__inspected }
    last.__each { |key, value| parts << "#{key}: #{value}" } if named
    parts.__empty? ? __name.__to_s : "#{__name.__to_s}(#{parts.__join_strings(", ")})"
  end

  # Stepping from outside needs no fiber where the next item follows from its position, or from the one before.
  def peek
    self.__upcoming ||= __item_at(__position || 0)
    return __upcoming[0] unless __upcoming.__empty?
    stop = StopIteration.new("iteration reached an end")
    stop.__set_field(:result, Enumerator::ArithmeticSequence === self || :cycle == __name ? nil : __receiver)
    raise stop
  end

  def next
    item = __peek
    self.__upcoming = nil
    self.__position = (__position || 0) + 1
    item
  end

  def rewind
    __receiver.rewind if __receiver.__answers?(:rewind)
    self.__upcoming = self.__position = nil
    self
  end

  # The item as an Array of one, which is empty past the end.
  def __item_at(index)
    return [__produced_at(index, *__field(:recurrence))] if __field(:recurrence)
    plain = __receiver.__original?(__name) && __arguments.__all?(Integer)
    item = plain && __core_item_at(index, __receiver, *__arguments)
    item || __refuse("an external enumerator that would need a fiber")
  end

  def __produced_at(index, initial, successor)
    __refuse("an external enumerator that would need a fiber") if __field(:producing)
    __set_field(:producing, true)
    item = index > 0 ? successor.call(__field(:last)) : initial.__empty? ? successor.call(nil) : initial[0]
    __set_field(:producing, false)
    __set_field(:last, item)
  ensure
    __refuse("leaving the block of an external enumerator by an exception or a jump") if __field(:producing)
  end

  def __core_item_at(index, source, *arguments)
    listed = (Array === source || Range === source) && source.__original?(:each)
    case arguments.__empty? ? __name : [__name, arguments.__size]
    when :times then (0...source).__item_at(index) if source.__integer?
    when [:upto, 1] then (source..arguments[0]).__item_at(index) if source.__integer?
    when [:downto, 1] then (arguments[0]..source).__item_at(index).__map { source - index } if source.__integer?
    when :each then source.__item_at(index) if listed
    when :each_with_index then source.__item_at(index).__map { |item| [item, index] } if listed
    when :each_index then source.__item_at(index).__map { index } if Array === source
    when :cycle
      return unless Array === source
      following = index == 0 ? 0 : __field(:last) + 1
      source.__item_at(__set_field(:last, following < source.__size ? following : 0))
    when :each_char then (index == 0 ? __set_field(:chars, source.__all_chars) : __field(:chars)).__item_at(index)
    end
  end
end

class Enumerator::Generator
  def each(*arguments, &block)
    yielder = Enumerator::Yielder.__allocate
    yielder.__consumer = block
    __producer.__call(yielder, *arguments)
  end
end

class Enumerator::Yielder
  def initialize(&consumer)
    raise LocalJumpError, "no block given" unless consumer
    self.__consumer = consumer
    self
  end

  def yield(*values)
    __refuse("Enumerator::Yielder#yield into a lazy Enumerator") if __field(:lazy)
    __consumer.__call(*values)
  end

  def <<(value)
    __consumer.__call(value)
    self
  end

  def to_proc = __method(:yield).__to_lambda
end

class Enumerator::ArithmeticSequence
  def begin = Range === __receiver ? __receiver.__begin : __receiver

  def end = Range === __receiver ? __receiver.__end : __keywords.__fetch(:to, __arguments[0])

  def step = __keywords.__fetch(:by, __arguments[Range === __receiver ? 0 : 1]) || 1

  def exclude_end? = Range === __receiver && __receiver.__exclude_end?

  def __check_numeric
    __refuse("this arithmetic sequence") unless __step.__summable? && (__end || 0).__summable?
  end

  def each(&block)
    __check_numeric
    __begin.__progress(__end, __step, __exclude_end?, &block) if block_given?
    self
  end

  def size
    __check_numeric
    __begin.__progress_size(__end, __step, __exclude_end?)
  end

  def first(count = (omitted = true))
    return __size > 0 ? __begin : nil if omitted
    __refuse("a count for which CRuby may have no memory") if (count = count.__as_index) > 0x7fff_ffff
    __leading(count)
  end

  def last(*count)
    raise RangeError, "cannot get the last element of endless arithmetic sequence" unless __end
    __refuse("this `last` of a sequence") unless [__begin, __end, __step, *count].__all?(Integer)
    return __listed.__last if count.__empty?
    __size == 0 ? [] : __listed.__last([__only(count), __size].__min)
  end

  def __item_at(index)
    __refuse("stepping through Floats from outside") unless [__begin, __end || 0, __step].__all?(Integer)
    index < __size ? [__begin + index * __step] : []
  end

  def __parts = [__begin, __end, __step, __exclude_end?]

  def ==(other) = Enumerator::ArithmeticSequence === other && __parts == other.__parts
  alias === ==
  alias eql? ==

  def hash = __parts.__hash

  def inspect
    __refuse("the order of the keywords that made a sequence") if __keywords.__size > 1
    receiver = Range === __receiver ? "(#{__receiver.__inspected})" : __receiver.__inspected
    "(#{receiver}.#{__call_text})"
  end
end

class Array
  def __as_column = __original?(:each) ? self : __refuse("zip with a redefined `each`")

  def __item_at(index) = index < __size ? [self[index]] : []

  def __choices(kind, length)
    return 0 if length < 0
    return __size**length if :repeated_permutation == kind
    pool = :repeated_combination == kind ? __size + length - 1 : __size
    return 0 if length > pool && length > 0
    ways = 1
    length.__times { |taken| ways = ways * [pool - taken, 0].__max / (:permutation == kind ? 1 : taken + 1) }
    ways
  end
end

class Range
  def __as_column = self

  def __item_at(index)
    __refuse("an external enumerator that would need a fiber") unless __integral? || (__begin.__integer? && __endless?)
    __endless? || __begin + index < __stop ? [__begin + index] : []
  end
end
