class BasicObject
  # hidden
  def initialize
  end

  def __unequal(other)
    __send__(:==, other) ? false : true
  end

  def __responds_when_missing?(name, include_all)
    __send__(:respond_to_missing?, name, include_all) ? true : false
  end

  def __yield_spread
    yield __new_items_through(:to_ary)
  end

  def __run_hooks(result, calls)
    calls.__each { |receiver, name, argument| receiver.__send__(name, argument) }
    result
  end
end

module Kernel
  def ===(other)
    __same_or_equal?(other) ? true : false
  end

  def <=>(other)
    0 if __same_or_equal?(other)
  end

  def !~(other)
    __send__(:=~, other) ? false : true
  end

  def __method_if_claimed(name)
    __claimed_method(name, __responds_when_missing?(name, true))
  end

  def tap
    yield self
    self
  end

  def then
    return __to_enum(:then) unless block_given?
    yield self
  end
  alias yield_self then

  def inspect
    names = __instance_variables
    if (chosen = __send__(:instance_variables_to_inspect))
      __refuse "instance_variables_to_inspect giving no Array" unless chosen.__is_a?(Array)
      names = names.__select { |name| chosen.__include?(name) }
    end
    return __tag if names.__empty?
    __unless_recursive(:inspect, nil, __tag(" ...")) do
      __tag(names.__map { |name| " #{name.__name}=#{__instance_variable_get(name).__inspected}" }.__join(","))
    end
  end

  def instance_variables_to_inspect
  end

  def dup
    return self unless (copy = __copy(false))
    copy.__send__(:initialize_dup, self)
    copy
  end

  def clone(freeze: nil)
    unless freeze.__equal?(nil) || freeze.__equal?(true) || freeze.__equal?(false)
      __raise ArgumentError, "unexpected value for freeze: #{freeze.__class}"
    end
    unless (copy = __copy(true))
      __raise ArgumentError, "can't unfreeze #{__class}" if freeze.__equal?(false)
      return self
    end
    if freeze.__equal?(nil)
      copy.__send__(:initialize_clone, self)
      freeze = __frozen?
    else
      copy.__send__(:initialize_clone, self, freeze: freeze)
    end
    freeze ? copy.__freeze : copy
  end

  def initialize_dup(original)
    __send__(:initialize_copy, original)
    self
  end

  # hidden
  def initialize_clone(original, freeze: nil)
    __send__(:initialize_copy, original)
    self
  end

  def extend(first, *others)
    __mix([first, *others], :extend_object, :extended)
  end

  def __mix(modules, action, hook)
    modules.__each { |mixin| __plain_module(mixin) }
    modules.__reverse.__each do |mixin|
      mixin.__send__(action, self)
      mixin.__send__(hook, self)
    end
    self
  end

  def loop
    return __to_enum(:loop) unless block_given?
    begin
      yield while true
    rescue ::StopIteration => stop # CRuby looks this name up each time
      stop.result
    end
  end

  def catch(tag = Object.__allocate)
    __raise LocalJumpError, "no block given" unless block_given?
    __start_catching(tag)
    begin
      yield tag
    ensure
      __stop_catching
    end
  end
end

class Numeric
  def dup = self

  def singleton_method_added(name)
    __refuse "singleton_method_added without a Symbol" unless name.__is_a?(Symbol)
    __singleton_class.__remove_method(name)
    __raise TypeError, "can't define singleton method \"#{name}\" for #{__class}"
  end

  def clone(freeze: nil)
    return self if freeze.__equal?(nil) || freeze.__equal?(true)
    __raise ArgumentError, "can't unfreeze #{__class}" if freeze.__equal?(false)
    __raise ArgumentError, "unexpected value for freeze: #{freeze.__class}"
  end
end

class Binding
  def __add_local(name, value)
    __eval("#{name} = nil")
    __local_variable_set(name, value)
  end
end
