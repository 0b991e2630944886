# Lazy enumerators: each step wraps the `each` of the one before.

module Enumerable
  # Any other `each` could look at what its block answers, which in CRuby is the outcome of the whole pipeline.
  def lazy
    plain = (Array === self || Range === self || Hash === self) && __original?(:each)
    __refuse("lazy over anything but an Array, a Range or a Hash") unless plain
    __lazily { |yielder, item| yielder << item }
  end

  # The step gets each item and how many have come, and ends the run by answering :stop.
  def __lazily(&step)
    Enumerator::Lazy.__allocate.__produce_by do |yielder|
      count = 0
      each { |item| break if :stop.__equal?(step.__call(yielder, item, count += 1)) }
    end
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
