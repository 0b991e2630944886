"""String and Symbol, judged by live CRuby."""

from hypothesis import given

from tests.model.batches import generators
from tests.model.scalars.judging import BYTE_ALPHABETS, ENCODINGS, cases, encoded_text, quoted

ALPHABETS = ["ab", "ab ", "azAZ09-.", "a \t\n\r\0\v", "aéßΣǆİ日😀", "abc-^", "a\\0&1", '#{$@"\\\a\x1b\x7f\x85é\u2028']
NUMERAL_PARTS = [*"00117_9.e-+ fx", "0x", "0b", "0o", "0d", "E", "\n", "1e400", "\0"]
SYMBOL_PARTS = [*"aZ1_?!=@$-+*<>[]~& é", "@@", "[]", "<=", "\n"]
NULLARY = """
    upcase downcase capitalize swapcase reverse strip lstrip rstrip chomp chop succ squeeze upcase! capitalize! strip!
    chomp! chop! reverse! succ! squeeze! size bytesize bytes chars codepoints lines split ord chr sum empty? ascii_only?
    inspect to_sym.inspect clear to_sym.succ.to_s to_sym.size b valid_encoding? dup -@ +@
""".split()  # noqa: SIM905
WITH_TEXT = """
    + << == eql? <=> < casecmp casecmp? include? start_with? end_with? index rindex [] slice! split lines partition scan
    rpartition chomp delete_prefix delete_suffix! delete delete! count squeeze replace prepend concat
""".split()  # noqa: SIM905
WITH_INDEX = ["[]", "slice!", "byteslice", "getbyte", "*", "ljust", "center"]
CODES = [0, 65, 127, 128, 169, 195, 255, 256, 0xD800, 0x1F600, 0x110000, -1, 2**64]
MIXTURES = cases(r"""
    "#{s}#{OTHER}" ¦ [s, OTHER].join(THIRD) ¦ [1, [s], OTHER].join ¦ [s, OTHER, THIRD].sort.map(&:bytes)
    { s => 1 }[OTHER] ¦ { s => 1 }.keys ¦ s.hash == OTHER.hash ¦ format("%s|%3s", s, OTHER) ¦ [s, :a].inspect.bytes
    format("%c%.1s".b, OTHER, s) ¦ format("%c".encode(s.encoding), 200) ¦ 200.chr(s.encoding)
    String.new(s, encoding: "binary") ¦ [s, OTHER].uniq
    s.setbyte(0, 195); s << OTHER << THIRD; [s[1], s.getbyte(-1)] ¦ Integer(s, exception: false) ¦ s.to_i
""")
FORMS = ["", "s.getbyte(0); ", "s.append_as_bytes unless s.frozen?; "]  # held as text, as both, and as bytes


def text_from(random, parts, most=6):
    return quoted("".join(random.choices(parts, k=random.randint(0, most))))


def string_call(random):
    alphabet = random.choice(ALPHABETS)
    return any_call(random, *(text_from(random, alphabet, most) for most in (7, 2, 3)))


def encoded_call(random):
    alphabet, usual = random.choice(BYTE_ALPHABETS), random.choice(ENCODINGS)
    texts = (encoded_text(random, alphabet, most, usual) for most in (7, 2, 3))
    return f"with_encodings(({any_call(random, *texts)}))"


def any_call(random, text, other, third):
    index, count = random.randint(-7, 7), random.randint(-2, 5)
    if random.random() < 0.05:
        other, index = (random.choice(["nil", ":a", "1.5", "[]", "true", "2**64"]) for _ in range(2))
    span = f"({random.randint(-7, 7)}{random.choice(['..', '...'])}{random.choice([count, 'nil'])})"
    call = random.choice(
        [
            *[random.choice(NULLARY), f"{random.choice(WITH_TEXT)}({other})"] * 4,
            f"{random.choice(WITH_INDEX)}({index})",
            f"{random.choice(['[]', 'slice!', 'byteslice'])}({random.choice([span, f'{index}, {count}'])})",
            f"[]=({random.choice([span, index, other, f'{index}, {count}'])}, {third})",
            f"{random.choice(['index', 'rindex', 'split'])}({other}, {index})",
            f"{random.choice(['insert', 'ljust', 'rjust', 'center'])}({index}, {other})",
            f"{random.choice(['sub', 'gsub', 'sub!', 'gsub!', 'tr', 'tr!', 'count'])}({other}, {third})",
            f"{random.choice(['sub', 'gsub', 'gsub!'])}({other}) {{ |match| match.size }}",
            f"tr({third}, {other})",
            f"tr_s({third}, {other})",
            "split",
            f"lines({other}, chomp: true)",
            f"setbyte({index}, {random.randint(-200, 400)})",
            f"{random.choice(['<<', 'concat', 'append_as_bytes'])}({random.choice(CODES)})",
            f"{random.choice(['concat', 'prepend', 'append_as_bytes'])}({other}, {third})",
            f"force_encoding({random.choice(ENCODINGS)!r})",
            f"then {{ {random.choice(MIXTURES).replace('OTHER', other).replace('THIRD', third)} }}",
        ]
    )
    return f"s = {text}; s.freeze if {random.random() < 0.05:d} == 1; {random.choice(FORMS)}[s.{call}, s]"


def reading(random):
    numeral, base = text_from(random, NUMERAL_PARTS), random.choice([0, 2, 8, 10, 16, 36])
    name = text_from(random, SYMBOL_PARTS, 3)
    return random.choice(
        [
            f"{numeral}.{random.choice(['to_i', 'to_f', 'to_f', 'hex', 'oct', f'to_i({base})'])}",
            f"{random.choice(['Integer', 'Float'])}({numeral}, exception: false)",
            f"Integer({numeral}, {base}, exception: false)",
            f"[{name}.to_sym.inspect, {{ {name}.to_sym => 1 }}.inspect]",
        ]
    )


def test_corners_that_random_calls_have_found(judge):
    judge.check(['"a".freeze.append_as_bytes([])', '"a".freeze.append_as_bytes', 'Integer("x\\0", exception: false)'])
    assert judge.disagreements(['Integer("1_1\\0")', 'Integer("1\\0")'])[0] == []


def test_which_error_comes_first(judge):
    names = ["chomp!", "delete_prefix!", "delete_suffix!", "delete!", "squeeze!"]
    judge.check(f'"ab".freeze.{name}({wrong})' for name in names for wrong in (":a", "1", '"b", :a'))
    judge.check(f'"ab".freeze.{name}("z")' for name in names[:3])
    selectors = [f'"ab".dup.{name}("b-a", 1)' for name in ("count", "delete", "squeeze!")]
    assert judge.disagreements([*selectors, r'"é".count("\xff".b, 1)'])[0] == []


@given(generators)
def test_random_string_calls(judge, random):
    judge.check((string_call(random) for _ in range(20)), answered=0.5)


@given(generators)
def test_random_calls_across_encodings(judge, random):
    judge.check((encoded_call(random) for _ in range(20)), answered=0.65)


@given(generators)
def test_reading_numerals_and_inspecting_symbols(judge, random):
    judge.check((reading(random) for _ in range(20)), answered=0.7)


def test_case_and_inspection_of_the_first_alphabets(judge):
    texts = (quoted("é" + chr(code)) for code in [*range(0x260), *range(0x391, 0x3A2), *range(0x2000, 0x2030)])
    judge.check((f"s = {text}; [s.inspect, s.to_sym, s.upcase, s.swapcase, s[1].capitalize]" for text in texts), 0.98)


def test_identity_blocks_and_errors(judge):
    table = """
        (-"a").equal?(-"a") ¦ :a.name.equal?(:a.name) ¦ s = "a".freeze; [(+s).frozen?, (+s).equal?(s)]
        s = "a".dup; (+s).equal?(s) ¦ s = "a"; (+s).equal?(s) ¦ s = "a"; s << "b"; (+s).equal?(s)
        String.new("a") << 98 ¦ String.new(capacity: 8) ¦ "\\0 a\\0".split
        s = "a"; s.to_s.equal?(s) ¦ "a".hash == "a".dup.hash ¦ s = "ab"; s.concat(s, s) ¦ "a".freeze << "b"
        s = "a"; s.instance_variable_set(:@a, 1); [(+s).equal?(s), s.dup.instance_variables] ¦ "9".upto("11").to_a
        ["a".clone, :a.to_s, "a#{1}"].map { |s| (+s).equal?(s) }
        "a" + 1 ¦ "a" * -1 ¦ "a" < 1 ¦ :a < 1 ¦ :a <=> :b ¦ "".ord ¦ "a".center(3, "") ¦ "a".count
        "a b".gsub("a", "a" => 1) ¦ "az".upto("bc").to_a ¦ "a".upto("e", true).to_a ¦ "ab".each_char.to_a
        seen = []; ["aé".each_byte { seen << it }, seen] ¦ "a\\nb".each_line.to_a
        "a".upto("b") ¦ "a".upto("b", nil) ¦ "a".upto("b", false) ¦ "a".upto("b", 1)
        seen = []; "a b".split { seen << it }
        [:abc[1], :abc[1..], :abc.upcase, :abc.start_with?("a"), :"".empty?] ¦ Integer("z") ¦ Float("1x")
        ["Az", "zz99", "a9", "1.9", "1.9.9", "-9", "a-9", "Z", "", "**", "1.z"].map(&:succ)
    """
    judge.check(cases(table))


def test_encodings_of_results(judge):
    table = r"""
        [1.to_s, 1.5.to_s, nil.to_s, true.to_s, :a.to_s, :é.name, nil.inspect, String.name, 65.chr, "a".b.inspect]
        [*"8".."11", *"a".b.."b", *"ay".."ba"] ¦ [String.new, String.new(capacity: 1), defined?(1), [1, "a"].join]
        [:a.encoding, :é.encoding, Encoding::ASCII_8BIT.name, Encoding.find("ascii"), Encoding.default_external]
        256.chr ¦ -1.chr ¦ 200.chr("US-ASCII") ¦ 0xD800.chr("UTF-8") ¦ 0x1F600.chr(Encoding::UTF_8) ¦ "é" + "\xff".b
        "\xe9a".b.tr("\x80-\xff".b, "?") ¦ "a b".b.gsub(" ") { "é" } ¦ "a b".b.scan("a") ¦ "ab".b.each_char.to_a
    """
    judge.check(f"with_encodings(({case}))" for case in cases(table))


def test_an_encoding_that_is_not_known_is_not_guessed(judge):
    table = """
        [1].inspect.encoding ¦ [1].inspect << 200 ¦ [1].inspect.setbyte(0, 200) ¦ "a".dup.force_encoding("EUC-JP")
        65.chr << 200
    """
    assert judge.disagreements(cases(table)) == ([], cases(table))


def test_an_offset_outside_the_string_is_seen_before_a_wrong_argument(judge):
    judge.check(f'"ab".{name}(1, {offset})' for name in ("index", "rindex") for offset in range(-3, 4))
