# Lazy enumerators: each step wraps the `each` of the one before.

module Enumerable
  def lazy
    __refuse("lazy over this kind of enumeration") unless __original?(:each) && __ignores_answers?
    lazy = Enumerator::Lazy.__allocate.__produce_by { |yielder| __feed { |item| yielder << item; nil } }
    lazy.__set_field(:source, self)
    lazy
  end

  # Whether `each` gives single values and ignores what its block answers, which under CRuby's `lazy` is the outcome of
  # the whole pipeline.
  def __ignores_answers? = Array === self || Range === self || Hash === self

  def __feed(&block) = each(&block)

  # The step gets each item, how many have come, and a Hash that lasts for one run. It ends the run by answering :stop.
  def __lazily(&step)
    Enumerator::Lazy.__allocate.__produce_by do |yielder|
      count, memory = 0, {}
      __feed { |item| break if :stop.__equal?(step.__call(yielder, item, count += 1, memory)) }
    end
  end
end

class Enumerator
  def __ignores_answers?
    return false unless __name && __receiver.__original?(__name)
    case __receiver
    when Enumerator::Generator then true
    when Integer, Float then :step == __name || :times == __name || :upto == __name || :downto == __name
    when Array then :each == __name || :cycle == __name
    when Range then :each == __name || :step == __name || :% == __name
    else String === __receiver && :each_char == __name
    end
  end

  # A generator's `<<` ignores the answer, and its `yield` is refused.
  def __feed(&block)
    return each(&block) unless Enumerator::Generator === __receiver && !(Enumerator::Lazy === self)
    yielder = Enumerator::Yielder.__allocate
    yielder.__consumer = block
    yielder.__set_field(:lazy, true)
    __receiver.__producer.__call(yielder)
  end
end

class Enumerator::Lazy
  def lazy = self

  def force(*arguments) = arguments.__empty? ? __listed : __refuse("Enumerator::Lazy#force with arguments")

  def __step(name, block, &step)
    raise ArgumentError, "tried to call lazy #{name} without a block" unless block
    __lazily { |yielder, item| step.__call(yielder, item, block.__call(item)) }
  end

  def map(&block) = __step(:map, block) { |yielder, _, mapped| yielder << mapped }
  alias collect map

  def select(&block) = __step(:select, block) { |yielder, item, chosen| yielder << item if chosen }
  alias filter select
  alias find_all select

  def reject(&block) = __step(:reject, block) { |yielder, item, rejected| yielder << item unless rejected }

  def filter_map(&block) = __step(:filter_map, block) { |yielder, _, mapped| yielder << mapped if mapped }

  def take_while(&block) = __step(:take_while, block) { |yielder, item, taken| taken ? yielder << item : :stop }

  def drop_while(&block)
    raise ArgumentError, "tried to call lazy drop_while without a block" unless block
    __lazily { |yielder, item, _, memory| yielder << item if memory[:started] ||= block.__call(item) ? false : true }
  end

  def flat_map(&block)
    __step(:flat_map, block) do |yielder, _, mapped|
      __refuse("a lazy flat_map of a lazy enumeration") if mapped.__answers?(:force)
      (mapped.__try_array || [mapped]).__each { |item| yielder << item }
    end
  end
  alias collect_concat flat_map

  def take(count)
    count = count.__as_index
    raise ArgumentError, "attempt to take negative size" if count < 0
    return [].__lazy if count == 0
    __lazily do |yielder, item, seen|
      yielder << item
      :stop if seen == count
    end
  end

  def drop(count)
    count = count.__as_index
    raise ArgumentError, "attempt to drop negative size" if count < 0
    __lazily { |yielder, item, seen| yielder << item if seen > count }
  end
end
