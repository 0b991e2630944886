"""Expressions with random spacing and parentheses group as they do in CRuby."""

from hypothesis import assume, given

from tests.model.batches import REFUSED, SYNTAX_ERROR, assert_agree, batch, compare, generators

BINARY = ["+", "-", "*", "/", "%", "**", "<<", ">>", "&", "|", "^", "<", "<=", ">", "==", "!=", "<=>"]
CONTROL = ["&&", "||", "and", "or", ".."]
PREFIXES = ["-", "-", "+", "!", "~", "not ", "defined? "]
ATOMS = ["v", "v", "y", "f", "f", "v.g", "@i", "$g", "K", "2", "2", "3.5", "nil", "self"]

# Every operator on every value only spells out its operands, so a result shows how its expression was grouped.
PREAMBLE = f"""
class Term
  attr_reader :inspect
  def initialize(text) = @inspect = text
end
$term = ->(name, *parts) {{ Term.new("(#{{name}} #{{parts.inspect}})") }}
class Object
  def f(*arguments, &block) = $term.(block ? "f&" : "f", *arguments)
  def g(*arguments, &block) = $term.(block ? "g&" : "g", self, *arguments)
  def to_proc = proc {{}}
  def to_hash = {{self: self}}
end
[Term, Integer, Float, NilClass, String, Array, Range, Symbol, singleton_class].each do |owner|
  %w[{" ".join(BINARY)} -@ +@ ! ~ []].each do |name|
    next if [owner, name].eql?([Integer, "-@"]) # CRuby's own parser calls it
    owner.define_method(name) {{ |*arguments| $term.(name, self, *arguments) }}
  end
end
@i, $g, K = Term.new("@i"), Term.new("$g"), Term.new("K")
"""


def expression(random, depth):
    def space():
        return random.choice(["", " "])

    def inner():
        return expression(random, depth - random.randint(1, 2))

    if depth <= 0:
        return random.choice(ATOMS)
    match random.choices(range(11), [10, 4, 4, 2, 2, 1, 2, 1, 1, 1, 1])[0]:
        case 0:
            return f"{inner()}{space()}{random.choice(BINARY)}{space()}{inner()}"
        case 1:
            return f"{inner()} {random.choice(CONTROL)} {inner()}"
        case 2:
            return f"{random.choice(PREFIXES)}{space()}{inner()}"
        case 3:
            return f"({space()}{inner()}{space()})"
        case 4:
            return f"{random.choice(ATOMS)}{space()}[{inner()}]"
        case 5:
            return f"{inner()} ? {inner()} :{space()}{inner()}"
        case 6:
            return (
                f"{random.choice(['v', 'y', 'z'])}{space()}{random.choice(['=', '=', '+=', '||='])}{space()}{inner()}"
            )
        case 7:
            return f"{random.choice(['f', 'v.g'])}{space()}({inner()})"
        case 8:
            return f"{random.choice(['f', 'v.g'])} {inner()}"
        case 9:
            return f"{inner()} rescue {random.choice(ATOMS)}"
    return f"{inner()}.g{random.choice(['', ' {}'])}"


def case(random):
    text = expression(random, random.randint(1, 4))
    return f'v, y = Term.new("v"), Term.new("y")\nresult = (\n{text}\n)\n[result, v, y]'


@given(generators)
def test_expressions_group_as_in_cruby(cruby, random):
    results = compare(cruby, PREAMBLE, batch(case, random, 15))
    assume(any(expected != SYNTAX_ERROR for _, expected, _ in results))
    # Some flip-flops, regular expressions and chains of == turn up by chance, and are refused.
    answered = [result for result in results if result[2] != REFUSED]
    assume(len(answered) > len(results) / 4)  # Hypothesis fails a test that keeps no example
    assert_agree(answered)
