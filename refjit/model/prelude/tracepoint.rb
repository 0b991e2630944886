class TracePoint
  def self.new(*events, &block)
    __refuse "a subclass of TracePoint" unless __equal?(TracePoint)
    idle = __idle?(&block)
    known = %i[call return]
    known += %i[line class end c_call c_return b_call b_return a_call a_return raise] if idle
    covered = events.__all? { |event| known.__include?(event) } && (idle || !events.__empty?)
    __refuse "TracePoint events other than :call and :return" unless covered
    __raise ArgumentError, "must be called with a block" unless block
    tracer = __blank
    tracer.__set_field(:events, events)
    tracer.__set_field(:block, block)
    tracer
  end

  def self.trace(*events, &block)
    tracer = __new(*events, &block)
    tracer.__switch(true)
    tracer
  end

  # `outcome` is nil when the method starts, and else the way in which it ends.
  def self.__report(outcome)
    details = __begin_report(outcome)
    begin
      __enabled.__each { |tracer| tracer.__notify(details[:event]) }
      completed = true
    ensure
      __end_report
      __refuse "leaving a TracePoint's block by a jump or an exception" unless completed
    end
    __resume(outcome)
  end

  def __notify(event)
    __field(:block).__call(self) if __enabled? && __field(:events).__include?(event)
  end

  def enabled?
    TracePoint.__enabled.__any? { |tracer| tracer.__equal?(self) }
  end

  def __switch(on)
    before = __enabled?
    __refuse "enabling a TracePoint twice" if on && before
    others = TracePoint.__enabled.__reject { |tracer| tracer.__equal?(self) }
    TracePoint.__set_enabled(on ? [self, *others] : others)
    before
  end

  def enable(**options)
    __refuse "a target for TracePoint#enable" unless options.__empty?
    return __switch(true) unless block_given?
    __switch(true)
    begin
      yield
    ensure
      __switch(false)
    end
  end

  def disable
    return __switch(false) unless block_given?
    before = __switch(false)
    begin
      yield
    ensure
      __switch(before)
    end
  end

  def __detail(name)
    details = TracePoint.__event
    __raise RuntimeError, "access from outside" unless details
    details.__fetch(name) { __refuse "TracePoint##{name} for this event" }
  end

  def event = __detail(:event)
  def method_id = __detail(:method_id)
  def callee_id = __detail(:callee_id)
  def defined_class = __detail(:defined_class)
  def lineno = __detail(:lineno)
  def path = __detail(:path)
  def return_value = __detail(:return_value)
  def __self = __detail(:self)
  alias self __self
end

class BasicObject
  def __framed_primitive(...) = __call_framed(...)
end
