class Proc
  def self.new(*arguments, **keywords, &block)
    proc = __wrap(&block)
    proc.__send__(:initialize, *arguments, **keywords, &block)
    proc
  end

  def dup
    copy = __copy(false)
    copy.__send__(:initialize_dup, self)
    copy
  end

  def clone
    copy = __copy(true)
    copy.__send__(:initialize_clone, self)
    __frozen? ? copy.__freeze : copy
  end

  def parameters(lambda: nil) = __parameters_as(lambda)

  def curry(count = nil)
    stated = __arity
    least = stated < 0 ? -stated - 1 : stated
    return __curried(least, []) unless count
    __refuse "this form of curry" unless count.__is_a?(Integer) && count.__bit_length < 32
    __refuse "currying a lambda to another arity" if __lambda? && count != least && (stated >= 0 || count < least)
    __curried(count, [])
  end

  def __curried(count, given)
    target = self # `define_method` and `instance_exec` change a block's self
    return ->(*more, &block) { target.__apply_curried(count, given + more, &block) } if __lambda?
    __proc { |*more, &block| target.__apply_curried(count, given + more, &block) }
  end

  def __apply_curried(count, given, &block)
    given.__size < count ? __curried(count, given) : __call(*given, &block)
  end

  def __with_arity(arity)
    __set_field(:arity, arity)
    self
  end

  def >>(other)
    __compose(self, __callable(other), __lambda?)
  end

  def <<(other)
    __compose(__callable(other), self, !other.__is_a?(Proc) || other.__lambda?)
  end

  def __callable(other)
    return other if other.__is_a?(Proc) || other.__is_a?(Method) || other.__is_a?(UnboundMethod)
    callable = other.__overrides?(:respond_to?) ? other.__asked_about?(:call) : other.__responds?(:call, true)
    __raise TypeError, "callable object is expected" unless callable
    other
  end

  def __compose(first, second, strict)
    if strict
      ->(*arguments, **keywords, &block) { second.__apply(first.__apply(*arguments, **keywords, &block)) }
    else
      __proc { |*arguments, **keywords, &block| second.__apply(first.__apply(*arguments, **keywords, &block)) }
    end
  end

  def __apply(...) = __call(...)
end

class BasicObject
  def __apply(...) = call(...)
end

class Method
  def to_proc
    target = self
    ->(*arguments, **keywords, &block) { target.__call(*arguments, **keywords, &block) }.__with_arity(__arity)
  end

  def curry(count = nil)
    __to_lambda.__curry(count)
  end

  def >>(other)
    __to_lambda.__compose(self, __to_lambda.__callable(other), true)
  end

  def <<(other)
    __to_lambda.__compose(__to_lambda.__callable(other), self, true)
  end
  alias __to_lambda to_proc
end

class Symbol
  def to_proc = __kept_proc || __keep_proc(__proc_under([]))

  # `&:name` keeps the refinements of the place where it is written. Without any, it sees those of its caller.
  def __proc_under(refiners)
    name = self
    lambda = ->(*arguments, **keywords, &block) do
      __raise ArgumentError, "no receiver given" if arguments.__empty? && keywords.__empty?
      next keywords.__public_send_under(refiners, name, &block) if arguments.__empty?
      arguments.__shift.__public_send_under(refiners, name, *arguments, **keywords, &block)
    end
    lambda.__with_arity(-2)
  end
end
