module Kernel
  def __build_and_raise(arguments, options)
    has_cause = options.__key?(:cause)
    cause = options[:cause] if has_cause
    arguments << options.__except(:cause) if options.__size > (has_cause ? 1 : 0)
    __raise ArgumentError, "only cause is given with no arguments" if has_cause && arguments.__empty?
    exception = __build_exception(arguments)
    if has_cause && !cause.__equal?(exception)
      __raise TypeError, "exception object expected" unless cause.__equal?(nil) || cause.__is_a?(Exception)
      __refuse "a cause that has a cause itself" if cause.__field(:cause) && exception.__field(:trace)
      exception.__set_field(:cause, cause)
    end
    exception.__launch
  end

  def __build_exception(arguments)
    count = arguments.__size
    source = arguments[0]
    return $! || RuntimeError.__with_message(+"") if count == 0
    return RuntimeError.__with_message(source) if count == 1 && source.__is_a?(String)
    __raise ArgumentError, "wrong number of arguments (given #{count}, expected 0..3)" if count > 3
    __refuse "raising an object through to_str" if count == 1 && source.__has_method?(:to_str)
    __raise TypeError, "exception class/object expected" unless source.__answers?(:exception)
    exception = count > 1 ? source.exception(arguments[1]) : source.exception
    __raise TypeError, "exception object expected" unless exception.__is_a?(Exception)
    exception.set_backtrace(arguments[2]) if count == 3
    exception
  end

  def exit(status = true)
    __raise TypeError, "no implicit conversion from nil to integer" if status.__equal?(nil)
    __refuse "this exit status" unless status.__is_a?(Integer) || status.__equal?(true) || status.__equal?(false)
    __refuse "this exit status" if status.__is_a?(Integer) && status.__bit_length > 31
    __raise SystemExit.__new(status, "exit")
  end

  def abort(message = (silent = true; "exit"))
    __refuse "this message for abort" unless message.__is_a?(String)
    __each_line_of([message], []) { |line| __write_error(line.__b) } unless silent
    __raise SystemExit.__new(1, message)
  end

  def at_exit(&handler)
    __raise ArgumentError, "called without a block" unless handler
    __exit_handlers << handler
    handler
  end

  # The receiver is the exception that ends the program, or nil.
  def __shut_down
    __run_exit_handlers
    __end_program
  end

  def __run_exit_handlers
    __exit_handlers.__pop.__call until __exit_handlers.__empty?
    completed = true
  ensure
    __refuse "leaving an at_exit block by a jump or an exception" unless completed
  end
end

class NilClass
  def __end_program = __finish(0, "")
end

class Exception
  # hidden
  def self.exception(...)
    __new(...)
  end

  def self.__with_message(message)
    exception = __allocate
    exception.__set_field(:message, message)
    exception
  end

  def initialize(message = nil)
    __set_field(:message, message)
    self
  end

  def exception(message = self)
    return self if message.__equal?(self)
    copy = __clone
    copy.__check_unfrozen
    copy.__set_field(:message, message)
    copy
  end

  def to_s
    __refuse "the message of this #{__class_name}" if __field(:message_unknown)
    message = __field(:message)
    message.__equal?(nil) ? __class.__to_s : __String(message)
  end

  def message
    to_s.__as_string
  end

  def detailed_message(highlight: false, **)
    __check_plain(highlight)
    __headline
  end

  def full_message(highlight: true, order: :top, **others)
    __check_plain(highlight)
    __refuse "this form of full_message" unless order.__equal?(:top) && others.__empty? && __backtrace && !__cause
    __report
  end

  def __check_plain(highlight)
    __refuse "a message that may be highlighted" unless highlight.__equal?(false)
    extended = [NameError, KeyError, LoadError, TypeError, ArgumentError, SyntaxError, NoMatchingPatternKeyError]
    __refuse "a message to which CRuby's default gems add" if extended.__any? { |kind| __is_a?(kind) }
  end

  def __headline
    name = __class.__to_s
    first, newline, rest = message.__partition("\n")
    return __instance_of?(RuntimeError) ? "unhandled exception" : name if first.__empty? && newline.__empty?
    "#{first}#{" (#{name})" if __class.__name}#{newline}#{rest}"
  end

  def inspect
    text = __as_string
    name = __class.__to_s
    return name if text.__empty?
    text.__include?("\n") ? "#<#{name}:#{text.__inspect}>" : "#<#{name}: #{text}>"
  end

  def ==(other)
    return true if __equal?(other)
    unless other.__class.__equal?(__class)
      convertible = !other.__is_a?(Exception) && other.__answers?(:exception)
      __refuse "comparing an exception with what converts to one" if convertible
      return false
    end
    __field(:message).__same_or_equal?(other.__field(:message)) && __backtrace.__same_or_equal?(other.__backtrace)
  end

  def cause = __field(:cause)

  def backtrace
    __check_exact unless __field(:backtrace)
    __backtrace_lines
  end

  def __check_exact = __field(:inexact) && __refuse("a backtrace through this core method")

  def __backtrace_lines
    return __field(:backtrace) if __field(:backtrace) || !__field(:trace)
    lines = __field(:trace).__split("\n")
    __frozen? ? lines : __set_field(:backtrace, lines)
  end

  def backtrace_locations
    __check_exact
    __core_class(:"Thread::Backtrace::Location").__parse(__field(:trace).__split("\n")) if __field(:trace)
  end

  def set_backtrace(lines)
    lines = [lines] if lines.__is_a?(String)
    unless lines.__equal?(nil) || (lines.__is_a?(Array) && lines.__all? { |line| line.__is_a?(String) })
      __raise TypeError, "backtrace must be an Array of String or an Array of Thread::Backtrace::Location"
    end
    __refuse "clearing a backtrace" if lines.__equal?(nil) && __field(:trace)
    __set_field(:backtrace, lines)
  end

  # The error of a primitive, whose message needs the program's own inspect.
  def __complete_and_raise
    value = __field(:inspected)
    shown = value.__unless_recursive(:complete, nil, " ...") { value.__inspected }
    text = __field(:message)
    before, hole, after = text.__partition("{}")
    __set_field(:message, "#{before}#{shown}#{after}")
    __launch
  end

  def __end_program
    __finish(1, __report)
  rescue Exception
    __finish(1, "#{(__backtrace_lines || [])[0] || $0}: #{__class.__to_s}\n")
  end

  def __report
    report = +""
    exception = self
    seen = []
    while exception && !seen.__any? { |other| other.__equal?(exception) }
      seen << exception
      report << exception.__report_alone
      exception = exception.__cause
    end
    report
  end

  def __report_alone
    place, *callers = __backtrace_lines || []
    heading = __original?(:detailed_message) ? __headline : detailed_message(highlight: false)
    callers = callers.__map { |line| "\tfrom #{line}\n" }
    if __is_a?(SystemStackError) && callers.__size > 17
      callers = [*callers.__first(8), "\t ... #{callers.__size - 12} levels...\n", *callers.__last(4)]
    end
    "#{place || $0}: #{heading.__chomp}\n#{callers.__join}"
  end

  def __detail(name, complaint)
    __raise ArgumentError, complaint unless __field?(name)
    __field(name)
  end
end

class SystemExit
  def initialize(*arguments)
    first = arguments[0]
    __refuse "an exit status through to_int" if !first.__is_a?(Integer) && first.__answers?(:to_int)
    given = first.__is_a?(Integer) || first.__equal?(true) || first.__equal?(false)
    status = given ? arguments.__shift : 0
    __set_field(:status, status.__equal?(true) ? 0 : status || 1)
    super(*arguments)
  end

  def status = __field(:status)
  def success? = (__field(:status) || 0) == 0

  def __end_program
    __finish(__field(:status) || 0, "")
  end
end

class NameError
  def initialize(message = nil, name = nil, receiver: (anonymous = true))
    __set_field(:name, name)
    __set_field(:receiver, receiver) unless anonymous
    super(message)
  end

  def name = __field(:name_was_string) ? __refuse("NameError#name for a name given as a String") : __field(:name)
  def receiver = __detail(:receiver, "no receiver is available")
end

class NoMethodError
  def initialize(message = nil, name = nil, arguments = nil, **options)
    __set_field(:args, arguments)
    super(message, name, **options)
  end

  def args = __field(:args)
end

class FrozenError
  def initialize(message = nil, receiver: (anonymous = true))
    __set_field(:receiver, receiver) unless anonymous
    super(message)
  end

  def receiver = __detail(:receiver, "no receiver is available")
end

class KeyError
  def initialize(message = nil, receiver: (anonymous = true), key: (keyless = true))
    __set_field(:receiver, receiver) unless anonymous
    __set_field(:key, key) unless keyless
    super(message)
  end

  def receiver = __detail(:receiver, "no receiver is available")
  def key = __detail(:key, "no key is available")
end

class NoMatchingPatternKeyError
  def initialize(message = nil)
    super
  end
end

class SyntaxError
  def initialize(message = +"compile error")
    super
  end
end

class StopIteration
  def result = __field(:result)
end

class LocalJumpError
  def reason = __field(:reason)
  def exit_value = __field(:exit_value)
end

class UncaughtThrowError
  def tag = __field(:tag)
  def value = __field(:value)
  def to_s = __field(:message)
end

class Thread::Backtrace::Location
  def self.__parse(lines)
    lines.__map do |line|
      place, _, label = line.__rpartition(":in '")
      path, _, number = place.__rpartition(":")
      __allocate.__locate(path, number.__to_i, label.__chop)
    end
  end

  def __locate(path, lineno, label)
    __set_field(:path, path)
    __set_field(:lineno, lineno)
    __set_field(:label, label)
    self
  end

  def path = __field(:path)
  def lineno = __field(:lineno)
  def label = __field(:label)
  def to_s = "#{__path}:#{__lineno}:in '#{__label}'"
  def inspect = __to_s.__inspect

  def base_label
    name = __label.__start_with?("block ") ? __label.__partition(" in ")[2] : __label
    name.__rpartition("#")[2].__rpartition(".")[2]
  end
end
