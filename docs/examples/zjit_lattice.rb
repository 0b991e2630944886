# A lattice like ZJIT's: a type is a set of bits, one for each kind of value, and may also know its constant.
# Prints the join table as a question for `refjit oracle ask`.
require "json"

KINDS = {
  "Fixnum" => "fixnum",
  "Bignum" => "bignum",
  "Flonum" => "flonum",
  "HeapFloat" => "heap_float",
  "StringExact" => "Class(String)",
  "StringSubclass" => "KindOf(String) except Class(String)",
}
CONSTANTS = { "1" => "Fixnum", "2" => "Fixnum", "0.0" => "Flonum", "1.0" => "Flonum", "-0.0" => "HeapFloat" }
# With the argument `faulty`, constants are compared with ==, to which 1 and 1.0 are the same.
SAME = ARGV.include?("faulty") ? ->(a, b) { a.to_f == b.to_f } : ->(a, b) { a == b }

Type = Struct.new(:bits, :constant) do
  def union(other)
    return other if bits.zero?
    return self if other.bits.zero?
    return self if constant && other.constant && SAME.(constant, other.constant)

    Type.new(bits | other.bits)
  end

  def to_s
    constant || (bits.zero? ? "Empty" : KINDS.keys.select.with_index { |_, bit| bits[bit] == 1 }.join(" | "))
  end
end

types = Array.new(2**KINDS.size) { |bits| Type.new(bits) }
types += CONSTANTS.map { |constant, kind| Type.new(1 << KINDS.keys.index(kind), constant) }
table = types.map { |left| types.map { |right| left.union(right).to_s } }
puts JSON.generate(op: "lattice", types: KINDS.merge("Empty" => "nothing"), claims: types.map(&:to_s), join: table)
