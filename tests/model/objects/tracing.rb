class Traced
  attr_reader :plain
  def initialize = nil
  def outer = inner + 1
  def inner = 1
  def raises = raise("x")
  def jumps = [1].each { return 2 }
  def yields = yield
  define_method(:made) { 3 }
  alias other inner
end

events = []
opening = TracePoint.new(:return) { |tp| events << tp.method_id }
2.times { opening.enable; opening.disable }
trace = TracePoint.new(:call, :return) { |tp| events << "#{tp.event} #{tp.defined_class}##{tp.method_id}" }
object = Traced.new
p trace.enabled?, trace.enable { object.outer }, trace.enabled?
trace.enable
Traced.new.plain
object.raises rescue nil
object.jumps
object.yields { break }
object.made
[object.class].first
2.times { object.other }
object.tap { loop { break } }
trace.disable
puts events

values = []
TracePoint.new(:return) { |tp| values << [tp.callee_id, tp.return_value, tp.self.class] }.enable { object.outer; object.other }
TracePoint.new(:call) { |tp| values << tp.lineno }.enable { object.outer }
first = TracePoint.trace(:call) { values << :first }
second = TracePoint.trace(:call) { |tp| values << :second; tp.disable }
2.then { object.inner }
p first.disable, first.disable, values
try { trace.event }
try { TracePoint.new(:call) }
