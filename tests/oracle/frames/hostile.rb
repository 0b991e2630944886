# frozen_string_literal: true

# A program that would notice any core method that the observer called.
class Secret
  def initialize = @inside = [1.5, :a, "b", { c: 1..2 }, self]
end
secret = Secret.new
block = proc { 1 }
tracer = TracePoint.new(:call, :return) { |event| puts event.method_id }
{
  Secret => %i[inspect to_s hash == class frozen? instance_variables],
  Integer => %i[+ - < == succ to_s],
  Float => %i[to_s ==],
  Symbol => %i[== name],
  String => %i[== + gsub],
  Proc => %i[call to_s],
  Hash => %i[[] []= to_a],
  Array => %i[[] []= push size join map each],
}.each do |owner, names|
  names.each { |name| owner.define_method(name) { |*| puts "seen" } }
end
def Module.const_added(name) = puts("seen")
tracer.enable
puts "x".frozen?
tracer.disable
puts format("line %d", __LINE__)
