"""Every method and constant in CRuby's core either behaves as it does there, or is refused.

Errors are compared by class. The programs in `objects/` and the tests of each class compare the messages.
"""

import json
import random
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings

from refjit.model.boot import new_world, start
from refjit.model.errors import LimitReached, Unsupported
from refjit.model.interpreter.instructions import run_until
from refjit.model.interpreter.unwinding import Finished
from refjit.model.library import library
from refjit.model.objects.bodies import Lacking
from refjit.model.objects.core_names import core_methods, core_names
from refjit.model.run import interpret
from refjit.model.syntax import compile_program

ROOT = Path(__file__).parents[2]
MODULES = core_names()["modules"]
OWNERS = [owner for owner in library() if any(core_methods(owner))]
CALLS_PER_METHOD = 4 + settings().max_examples // 125
SEED = "" if settings().derandomize else random.randbytes(8).hex()  # a failure shows its whole program

MODULE = "module M; A = 1; def a = 1; self; end"
CLASS = "class C; A = 1; def a = 1; self; end"
RECEIVERS = {
    "main.": ["self"],
    "BasicObject#": ["Object.new", "1"],
    "Kernel#": ["Object.new", "1", "nil", '+"a"', "[1]"],
    "Module#": [MODULE, CLASS],
    "Class#": [CLASS],
    "Refinement#": ["module R; refine(Integer) {}; end"],
    "Comparable#": ["2", '"b"'],
    "Enumerable#": ["[3, 1, 2].each", "{ a: 1, b: 2 }.each", "[].each"],
    "NilClass#": ["nil"],
    "TrueClass#": ["true"],
    "FalseClass#": ["false"],
    "Numeric#": ["3", "-2.5"],
    "Integer#": ["7", "-3", "0", "2**64"],
    "Float#": ["2.5", "-0.0", "1e20"],
    "Math#": ["Object.new.extend(Math)"],
    "GC#": ["Object.new.extend(GC)"],
    "String#": ['+"a b1"', '+""', '+"é"', r'"a\xFF".b', r'+"\xC3a"', "12.to_s"],
    "Encoding#": ["Encoding::BINARY", "Encoding::UTF_8", "Encoding::US_ASCII"],
    "Symbol#": [":ab"],
    "Array#": ["[3, 1, 2]", "[]", "[[1, 2], nil, :a]"],
    "Hash#": ["{ a: 1, 2 => nil }", "{}"],
    "Set#": ["Set[1, 2]"],
    "Range#": ["(1..3)", "(2...2)", '("a".."c")', "(1.0..2.0)"],
    "Enumerator#": ["[1, 2].each", "2.times"],
    "Enumerator::ArithmeticSequence#": ["1.step(5, 2)"],
    "Enumerator::Yielder#": ["Enumerator::Yielder.new { it }"],
    "Enumerator::Generator#": ["Enumerator::Generator.new { it << 1 }"],
    "Enumerator::Lazy#": ["[1, 2].lazy"],
    "Struct#": ["Struct.new(:a, :b).new(1, [2])"],
    "Data#": ["Data.define(:a).new(1)"],
    "Proc#": ["proc { |a, b| [a, b] }", "->(a) { a }"],
    "Method#": ["1.method(:+)", f"({CLASS}).new.method(:a)"],
    "UnboundMethod#": ["Integer.instance_method(:+)"],
    "Binding#": ["proc { |a| binding }.call(1)"],
    "TracePoint#": ["TracePoint.new(:call) {}"],
    "IO#": ["STDOUT"],
    "File#": ["File.allocate"],
    "Random::Formatter#": ["Random.new(3)"],
    "Random::Base#": ["Random.new(3)"],
    "Random#": ["Random.new(3)"],
    "Time#": ["Time.now"],
    "ObjectSpace#": ["Object.new.extend(ObjectSpace)"],
    "Process#": ["Object.new.extend(Process)"],
    "Thread::Backtrace::Location#": ["caller_locations(0).first"],
    "Thread::Backtrace::Location.": ["caller_locations(0).first.class"],
    "UncaughtThrowError#": ["begin; throw :a, 1; rescue => error; error; end"],
}
ARGUMENTS = ["0", "1", "2", "-1", "1.5", "nil", "true", ":a", ":A", '"a"', '"1"', "[1, 2]", "1..2", "{ a: 1 }", "2**64"]
ARGUMENTS += ["Integer", "Comparable", "Object.new", "proc { 1 }"]
ARGUMENTS += [
    f"Object.new.tap {{ it.define_singleton_method(:{name}) {{ calls << :{name}; {value} }} }}"
    for name, value in (("to_int", "1"), ("to_str", '+"a"'), ("to_ary", "[1, 2]"), ("to_hash", "{ a: 2 }"))
]
BLOCK = "{ |*given| calls << given; break :enough if calls.size > 9; given.first }"

# What these give differs between two runs of CRuby, so only its class is compared.
ARBITRARY = ("hash", "object_id", "__id__", "new_seed", "now", "times", "clock_gettime", "clock_getres", "pid")
ARBITRARY += ("sleep",)  # counts the ticks of the clock's seconds, so 1.5 gives 1 or 2
BUILD = ("VERSION", "ENGINE_VERSION", "PATCHLEVEL", "RELEASE_DATE", "PLATFORM", "DESCRIPTION")  # vary with the build

# Runs each case in a process of its own, as refjit runs each in a world of its own.
DRIVER = """
CASES.each do |source|
  Process.wait(fork { RubyVM::InstructionSequence.compile(source, "-").eval; STDOUT.flush; exit!(0) })
  print "\\0\\0"
end
"""


def receivers(owner):
    return RECEIVERS.get(owner) or [owner[:-1] if owner.endswith(".") else f'{owner[:-1]}.new("m")']


def program(receiver, name, arguments, block):
    call = f"receiver.__send__({', '.join([f':{json.dumps(name)}', *arguments])}) {block}"
    shown = "result.class, receiver" if name in ARBITRARY else "result, receiver"
    shown = "result.class" if receiver == "Time.now" or (receiver, name) == ("GC", "count") else shown
    return f"""srand 1; receiver = ({receiver}); calls = []; result = begin; {call}
    rescue Exception => error then p error.class; end
    p {shown}, calls"""


def programs(owner, method):
    """The plainest call, and then a random choice of others, most with a count of arguments that fits."""
    choices = random.Random(SEED + owner + method.name)
    least = method.arity if method.arity >= 0 else -method.arity - 1
    yield program(receivers(owner)[0], method.name, ["1"] * least, "")
    if not isinstance(library()[owner].methods[method.name].body, Lacking):
        for _ in range(CALLS_PER_METHOD):
            count = least + choices.choice([0, 0, 1, 1, 2] if method.arity < 0 else [0] * 11 + [1])
            arguments = choices.choices(ARGUMENTS, k=count)
            yield program(choices.choice(receivers(owner)), method.name, arguments, choices.choice(["", BLOCK]))


def answer(source):
    """The output, or None if refjit gives none."""
    output = []
    world = new_world(output.append)
    try:
        with suppress(Unsupported, LimitReached):
            start(world, compile_program(source, "-"))
            run_until(world, 100_000)
    except Finished:
        return "".join(output)
    return None


def without_addresses(text):
    return re.sub(r"0x[0-9a-f]{16}", "0x", text)


def disagreements(cruby, sources, *options):
    """Only what refjit answered goes to CRuby, so nothing that could touch the host does."""
    answers = {source: output for source in sources if (output := answer(source)) is not None}
    alone = [source for source in answers if "caller" in source]  # these would see the driver's frames
    batch = [source for source in answers if source not in alone]
    cases = "".join(f"{source.encode().hex()!r}," for source in batch)
    ran = cruby(f'CASES = [{cases}].map {{ [it].pack("H*").force_encoding("utf-8") }}\n{DRIVER}', *options)
    expected = dict(zip(batch, ran.stdout.split("\0\0")[:-1], strict=True))
    expected.update((source, cruby(source).stdout) for source in alone)
    return [
        f"{source}\nrefjit: {ours!r}\nCRuby:  {expected[source]!r}"
        for source, ours in answers.items()
        if without_addresses(ours) != without_addresses(expected[source])
    ]


@pytest.mark.thorough(one_in=4)
@pytest.mark.parametrize("owner", OWNERS)
def test_every_method_agrees_or_is_refused(cruby, owner):
    sources = [source for method in core_methods(owner) for source in programs(owner, method)]
    found = disagreements(cruby, sources)
    assert not found, "\n".join(found)


def test_every_constant_agrees_or_is_refused(cruby):
    names = [f"{module}::{name}" for module, description in MODULES.items() for name in description["constants"]]
    sources = [f"p {name}{'.class' * name.endswith(BUILD)}" for name in names]
    assert not disagreements(cruby, sources, "--enable-gems")
    assert answer("p Float::MAX") and not answer("p ENV")


def test_every_special_variable_agrees_or_is_refused(cruby):
    names = [name for name in core_names()["globals"] if name != "$VERBOSE"]  # which the `cruby` fixture switches off
    assert not disagreements(cruby, [f"p({name} )" for name in names])


def test_a_disagreement_would_be_noticed(cruby):
    assert disagreements(cruby, ["p Object.new.hash"])


def test_no_method_exists_that_cruby_lacks():
    for owner, tables in library().items():
        defined = {name for name, definition in tables.methods.items() if definition.body}
        assert defined == {method.name for method in core_methods(owner)}, owner


def test_the_prelude_calls_only_helpers_and_originals_that_exist():
    known = {name for tables in library().values() for name in tables.builtins}
    for path in (ROOT / "refjit/model/prelude").glob("*.rb"):
        called = re.findall(r"(?<![\w:])__\w+[?!]?", re.sub(r"(?m)^ *#.*", "", path.read_text(encoding="utf-8")))
        assert not {name for name in called if not {name, name[2:]} & known}, path.name


def test_a_lacking_method_is_found_but_not_called():
    assert interpret("p 1.respond_to?(:to_r), respond_to?(:system, true)").output == "true\ntrue\n"
    with pytest.raises(Unsupported, match="Kernel#system"):
        interpret("system('true') rescue 1")


@pytest.mark.parametrize(("name", "arguments"), [("core_names", []), ("lacking_names", ["lacking"])])
def test_the_data_is_what_cruby_says(ruby, name, arguments):
    generated = subprocess.run([ruby, ROOT / "scripts/core_names.rb", *arguments], capture_output=True, check=True)
    assert generated.stdout == (ROOT / f"refjit/model/objects/{name}.json").read_bytes()
