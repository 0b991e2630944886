class Custom < StandardError
  def initialize(message = "default", code: 0) = (super(message); @code = code)
  attr_reader :code
end
class Loud < StandardError
  def to_s = super.upcase
end
def caught
  yield
rescue Exception => error
  error
end

try { raise }
try { raise "text" }
try { raise Custom }
try { raise Custom, "given" }
try { raise Custom.new("old"), "new" }
try { caught { raise Custom, code: 3 }.code }
try { raise Loud, "quiet" }
try { fail ArgumentError, 12 }
try { raise 1 }
try { raise nil }
try { raise String }
try { raise "a", "b" }
try { raise Custom, 1, 2, 3 }
try { source = Object.new; def source.exception(*) = Custom.new("made"); raise source }
try { source = Object.new; def source.exception(*) = 1; raise source }
try { [Custom.new, Loud.new, RuntimeError.new(""), RuntimeError.new("a\nb"), RuntimeError.new(nil).message] }
try { error = Custom.new; [error.exception.equal?(error), error.backtrace, error.cause, error == Custom.new, error == 1] }
try { caught { begin; raise "first"; rescue; raise "second"; end }.cause }
try { caught { begin; raise "first"; rescue; raise; end }.then { [it, it.cause] } }
try { caught { begin; raise "first"; rescue; raise "second", cause: nil; end }.cause }
try { caught { raise "second", cause: Custom.new }.cause }
try { raise "second", cause: 1 }
try { raise cause: nil }
try { caught { begin; 1 / 0; ensure; nil.absent; end }.cause }
try { caught { raise Custom, "m", ["here"] }.backtrace }
try { caught { 1.absent(2) }.then { [it.name, it.receiver, it.args] } }
try { caught { Absent }.then { [it.name, it.receiver] } }
try { caught { :a.instance_variable_set(:@a, 1) }.receiver }
try { [NameError.new("m", :n).name, KeyError.new("m", key: 1).key, StopIteration.new.result, NoMethodError.new("m", :n, [1]).args] }
try { KeyError.new.key }
try { NameError.new.receiver }
try { caught { exit }.then { [it, it.status, it.success?] } }
try { [caught { exit false }.status, caught { exit 3 }.status, SystemExit.new.status, SystemExit.new(2, "m").message] }
try { [RuntimeError.new("m").detailed_message, RuntimeError.new("").detailed_message, Custom.new("a\nb").detailed_message(highlight: false)] }

try { [catch(:a) { catch(:b) { throw :a, 1 }; 2 }, catch { |tag| throw tag }, catch(:a) { 3 }] }
try { catch(:a) { begin; throw :a, 1; rescue Exception; puts "never"; ensure; puts "ensure"; end } }
try { catch(:a) { [catch(:a) { throw :a, 1 }, 2] } }
try { catch(:a) {}; throw :a }
try { catch("a") { throw "a" } }
try { caught { throw :a, 2 }.then { [it.tag, it.value] } }
try { [loop { raise StopIteration }, loop { break 1 }] }
def endless(n) = endless(n + 1) + 1
try { endless(0) }

def labels(lines) = lines.map { it.split(":", 2).last }.take_while { !it.include?("Object#try") }
class Deep
  def self.enter = new.step
  def step = [1].each { 1.times { loop { return yield_caller } } }
  def yield_caller = send(:bottom)
  def bottom = caller(0)
  define_method(:made) { caller(0) }
  def initialize(fail = false) = fail && raise("in initialize")
  def strict(a) = a
end
try { labels(Deep.enter) }
try { labels(Deep.new.made) }
try { labels(caught { Deep.new(true) }.backtrace) }
try { labels(caught { Deep.new.strict }.backtrace) }
try { labels(caught { 1 / 0 }.backtrace) }
try { labels(caught { Integer("x") }.backtrace) }
try { labels(caught { 1.absent }.backtrace) }
try { labels(caught { [1].map { raise "x" } }.backtrace) }
try { labels(caught { (1..2).each_with_index { raise "x" } }.backtrace) }
try { labels(1.instance_eval { caller(0) }) }
try { labels(-> { caller(0) }.call) }
try { labels(Deep.new.method(:bottom).call) }
try { labels(catch { caller(0) }) }
try { labels(eval("caller(0)", nil, "name")) }
try { [caller(100), caller(0, 1).size, caller(0..1).size, labels(caller(0, 0))] }
try { caller_locations(0, 1).map { [it.lineno, it.label, it.base_label, it.path == __FILE__] } }
try { caught { Deep.new(true) }.backtrace_locations.first.then { [it.label, it.base_label, it.lineno] } }
class Deep
  p labels(caller(0))
  class << self
    p labels(caller(0))
  end
end
try { caught { raise Custom, "m", %w[here there] }.full_message(highlight: false) }
old = caught { raise "old" }
try { caught { begin; raise "new"; rescue; raise old; end }.then { [it.cause, it.cause.cause] } }
try { caught { begin; raise old.cause; rescue; raise; end }.cause }
