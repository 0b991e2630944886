"""The values that sites are given, by sort.

A name that ends in 0 belongs to one site, and later gets that site's number. So no site can disturb another's classes.
"""

from attrs import frozen

from refjit.differential.generator.features import Feature
from refjit.differential.generator.numbers import EDGES, Kind
from refjit.differential.generator.text import closed, one_line
from refjit.model.objects.values import FIXNUM_MAX, FIXNUM_MIN


@frozen(eq=False)
class Sort:
    name: str
    usual: tuple[str, ...]
    edges: tuple[str, ...] = ()  # the surprises that are of the sort, or stand in for it
    uses: tuple[str, ...] = ()  # of a result, in which a wrong type would show
    owner: str | None = None  # the core class whose methods it receives; None if it is only ever an argument
    subclassed: str | None = None  # makes an equal instance of a subclass, from `cls` and `value`
    mutable: bool = False
    feature: Feature | None = None


def _at_edges(kind: Kind) -> tuple[str, ...]:
    return tuple(dict.fromkeys(literal for edge in EDGES for literal in edge.literals(kind)))


def _variants(value: str, cls: str) -> tuple[str, ...]:
    """The same contents in a frozen object, in one of a subclass, and in one with a singleton class."""
    return f"{value}.freeze", cls, f"{value}.extend(Extra0)"


_CONVERSIONS = {
    "ToInt0": ("to_int", "1"),
    "ToF0": ("to_f", "1.5"),
    "ToStr0": ("to_str", '"b".dup'),
    "ToAry0": ("to_ary", "[1, 2]"),
    "ToA0": ("to_a", "[1, 2]"),
    "ToHash0": ("to_hash", "{ k: 2 }"),
    "ToProc0": ("to_proc", "proc { 4 }"),
    "Coerce0": ("coerce(other)", "[other, 2]"),
    "Misfit0": ("to_ary", "1"),
}

# Each is defined if a site names it.
HELPERS = {
    "ANSWERS0": "ANSWERS0 = []",
    "Extra0": closed("module Extra0", "A = 2", one_line("x", ":extra")),
    "Box0": closed(
        "class Box0",
        "A = 1",
        "attr_accessor :x",
        one_line("initialize(x = 1)", "@x = x"),
        one_line("inspect", '"box #{@x.inspect}"'),
        "alias to_s inspect",
    ),
    "Crate0": "class Crate0 < Box0; end",
    "Pair0": "Pair0 = Struct.new(:x, :y)",
    "Point0": "Point0 = Data.define(:x, :y)",
    "List0": "class List0 < Array; end",
    "Text0": "class Text0 < String; end",
    "Table0": "class Table0 < Hash; end",
    "Span0": "class Span0 < Range; end",
    **{
        name: closed(f"class {name}", one_line(*method), one_line("inspect", f'"{name[:-1]}"'), "alias to_s inspect")
        for name, method in _CONVERSIONS.items()
    },
}

# A value that holds one of these is left out when its feature is off.
FEATURES = {
    **dict.fromkeys(_CONVERSIONS, Feature.CONVERSIONS),
    **dict.fromkeys((".extend(", ".singleton_class"), Feature.SINGLETONS),
    ".freeze": Feature.FREEZING,
    "Point0": Feature.DATA,
}

_BOUNDS = ("0", "-1", str(FIXNUM_MIN), str(FIXNUM_MAX))  # listed again, since they break the most code
_NUMBER_USES = ("{} + 1", "{} < 3", "{} * 0.5", "{} == 1", "-{}")

INTEGER = Sort(
    "Integer",
    ("2", "1", "3", "7"),
    (*_at_edges(Kind.INTEGER), *_BOUNDS * 3, "-2", "-4", "3", "4", "62", "63", "64", "256", "1.5", "ToInt0.new"),
    (*_NUMBER_USES, "{} & 1", "{} >> 1", "{} | 2", "[5, 6][{}]"),
    "Integer",
)
FLOAT = Sort(
    "Float",
    ("2.5", "0.5", "4.0"),
    (*_at_edges(Kind.FLOAT), *("-0.0", "0.0", "Float::NAN", "-2.5") * 3, "-0.5", "2", "ToF0.new", "Coerce0.new"),
    (*_NUMBER_USES, "1.0 / {}"),
    "Float",
)
STRING = Sort(
    "String",
    ('"ab c".dup', '"b".dup', '"12".dup'),
    (
        *(f"{text}.dup" for text in ('""', '"é"', '"aé😀"', r'"\xC3a"', r'"a\0"', r'" a\n"', '"-0.5"')),
        *(r'"a\xFF".b', '"ab".b', "12.to_s", '("ab" * 40)', '("ab" * 400)[1..]', ":b", "ToStr0.new"),
        *_variants('"ab c".dup', 'Text0.new("ab c")'),
    ),
    ("{}.size", "{}.bytesize", '{} + "é"', '{} == "b"', "{}.getbyte(0)", "{}.ascii_only?", "{}.valid_encoding?"),
    "String",
    "{cls}.new({value})",
    mutable=True,
    feature=Feature.STRINGS,
)
ARRAY = Sort(
    "Array",
    ("[3, 1, 2]", "[1.5, 0.5]", "[[1, 2], [3, 4]]", "[2]"),
    (
        *("[]", "[]", "[nil]", "[1, 1.0]", "[0.0, -0.0]", "[:a, [1, [2]]]", "(1..12).to_a", "(1..12).to_a.drop(9)"),
        *(f"[{FIXNUM_MAX}, 1]", "[].freeze", "[3, 1, 2].freeze", "[{ k: 1 }]", "ToAry0.new", "ToA0.new", "Misfit0.new"),
        *_variants("[3, 1, 2]", "List0[3, 1, 2]"),
    ),
    ("{}.size", "{}[0]", "{}.last", "{}.empty?", "[*{}, 1]"),
    "Array",
    "{cls}.new({value})",
    mutable=True,
)
HASH = Sort(
    "Hash",
    ("{ x: 1, k: 2 }", "{ 2 => 3, 1 => 4 }"),
    (
        *("{}", '{ "b" => 1, 2.0 => nil }', "Hash.new(4)", "Hash.new { |_, key| [key] }", "{}.compare_by_identity"),
        *("(1..10).to_h { |i| [i, i] }", "ToHash0.new", *_variants("{ x: 1, k: 2 }", "Table0[:x, 1]")),
    ),
    ("{}.size", "{}[:x]", "{}.empty?"),
    "Hash",
    "{cls}[{value}]",
    mutable=True,
)
SYMBOL = Sort("Symbol", (":x", ":k"), (':""', ":é", ":x=", ":+", '"x y".to_sym', '"x"'), ("{} == :x",), "Symbol")
OBJECT = Sort(
    "Object",
    ("Box0.new",),
    ("Box0.allocate", "Box0.new(1.5)", "Box0", *_variants("Box0.new", "Crate0.new")),
    ("{}.x",),
    "Object",
    mutable=True,
)
_SINGLETON_CLASSES = ("Box0.new.singleton_class", "Crate0.new.singleton_class", "Box0.singleton_class")
CLASS = Sort("Class", ("Box0",), ("Crate0", "Class.new(Box0)", "Extra0", "Pair0", *_SINGLETON_CLASSES), (), "Class")
PROC = Sort(
    "Proc",
    ("proc { |x, y| [x, y] }", "lambda { |x| x }"),
    ("proc { 1 }", "lambda { |*all, k: 1| [all, k] }", ":to_s.to_proc", "2.method(:+).to_proc", "ToProc0.new"),
    (),
    "Proc",
    feature=Feature.PROCS,
)

SORTS = {
    sort.name: sort
    for sort in (
        INTEGER,
        FLOAT,
        STRING,
        SYMBOL,
        ARRAY,
        HASH,
        Sort(
            "Range",
            ("(1..2)", "(0...3)"),
            (
                *("(2..1)", "(1...1)", "(-2..-1)", "(1..)", "(..1)", "(0.5..2.5)", '("a".."c")', "(3..9)"),
                *(f"({FIXNUM_MAX}..{FIXNUM_MAX + 1})", f"(0..{FIXNUM_MAX})", "Span0.new(1, 2)"),
            ),
            ("{}.begin", "{}.end", "{}.exclude_end?"),
            "Range",
        ),
        OBJECT,
        CLASS,
        Sort("Module", ("Extra0",), ("Box0", "Module.new"), (), "Module"),
        PROC,
        Sort("NilClass", ("nil",), ("false", "0"), (), "NilClass"),
        Sort("TrueClass", ("true",), ("false", "nil"), ("{} == true", "{} & true"), "TrueClass"),
        Sort("FalseClass", ("false",), ("true", "nil"), ("{} == false", "{} | false"), "FalseClass"),
        Sort(
            "Struct",
            ("Pair0.new(1, 2.5)",),
            ("Pair0.new", *_variants("Pair0.new(1, 2.5)", "Class.new(Pair0).new(1)")),
            ("{}.x",),
            "Struct",
            mutable=True,
        ),
        Sort("Data", ("Point0.new(1, 2.5)",), ("Point0.new(nil, [])",), ("{}.x",), "Data", feature=Feature.DATA),
        Sort("Set", ("Set[3, 1, 2]",), ("Set[]", "Set[1].freeze", "[1]"), (), "Set", None, True, Feature.LIBRARY),
        *(
            Sort(name, usual, edges, (), name, feature=Feature.LIBRARY)
            for name, usual, edges in (
                ("Enumerator", ("[3, 1].each",), ("[].each", "2.times", "{ x: 1 }.each", "[3, 1].each_with_index")),
                ("Enumerator::Lazy", ("[3, 1].lazy",), ("[].lazy", "(1..).lazy")),
                ("Enumerator::ArithmeticSequence", ("1.step(5, 2)",), ("1.0.step(2, 0.5)", "2.step(1)")),
                ("Exception", ('KeyError.new("m")',), ("StopIteration.new", 'KeyError.new("m").freeze')),
                ("Random", ("Random.new(3)",), (f"Random.new({1 << 64})",)),
                ("Encoding", ("Encoding::BINARY",), ("Encoding::UTF_8", "Encoding::US_ASCII", '"utf-8"')),
            )
        ),
        Sort("Method", ("2.method(:+)",), ("Box0.new.method(:x)",), (), "Method", feature=Feature.PROCS),
        Sort(
            "UnboundMethod",
            ("Box0.instance_method(:x)",),
            ("Extra0.instance_method(:x)", "Integer.instance_method(:abs)"),
            (),
            "UnboundMethod",
            feature=Feature.PROCS,
        ),
        Sort("Binding", ("proc { |x| binding }.call(1)",), (), (), "Binding", feature=Feature.BINDINGS),
        Sort("core class", ("Integer", "Float", "Array"), ("Numeric", "Comparable", "Object", "NilClass", "Class")),
        Sort("method name", (":to_s", ":frozen?"), (":x", ":missing", ":initialize", '"to_s"', ":+")),
        Sort("operator", (":+", ":-"), (":*", ":<=>", ":missing")),
        Sort("ivar name", (":@x",), (":@y", '"@x"', ":x")),
        Sort("constant name", (":A",), (":B", ":Integer", '"A"', ":a")),
        Sort("class variable name", (":@@x",), (":@x",)),
        Sort("format", ('"%s"', '"%5.1f"'), ('"%d"', '"%x"', '"%s %s"', '"%"', '""'), feature=Feature.STRINGS),
        Sort("directives", ('"C*"', '"s<"'), ('"U*"', '"E"', '"a2"', '"q"', '""'), feature=Feature.STRINGS),
    )
}

# For any place. All of them can be printed.
STRANGERS = (
    *("nil", "nil", "false", "true", "2", "-1", "1.5", "1.0e-300", str(1 << 64), ":x", '"b".dup'),
    *("[1, 2]", "[]", "{ k: 1 }", "(1..2)", "Box0.new", "Box0", "Box0.new.extend(Extra0)"),
)

# Of any result.
USES = (
    *("{}.class", "{}.nil?", "!{}", "({} ? 1 : 2)", "{}.frozen?", "Integer === {}", "Float === {}", "{}.is_a?(Array)"),
    "{}.instance_of?(String)",
)
