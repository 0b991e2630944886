"""Evaluating many small expressions both in refjit and in one live CRuby process, and comparing the answers."""

import contextlib
import os
import subprocess

from refjit.model.errors import LimitReached, Unsupported
from tests.model.batches import Interpreter

# Strings are shown as bytes, so that no other test depends on String#inspect.
HARNESS = """
def show(value)
  return "<#{value.unpack1("H*")}>" if String === value
  return value.inspect unless Array === value
  text = +"["
  value.each { |item| text << show(item) << "," }
  text << "]"
end

def with_encodings(value)
  return value.map { |item| with_encodings(item) } if Array === value
  String === value ? [value, value.size, value.encoding] : value
end

def answer
  puts show(yield)
rescue StandardError => error
  puts "#{error.class} #{show(error.message)}"
end
"""
ENCODINGS = ["UTF-8", "BINARY", "BINARY", "US-ASCII"]
BYTE_ALPHABETS = [
    [b"a", b"b", b"\xff"],
    [b"a", b"\xc3", b"\xa9", b"\xc3\xa9"],
    [b"a", b"-", b"Z", b"\xc3\xa9", b"\xe6\x97\xa5"],
    [b"a", b" ", b"\n", b"\0", b"\x7f", b"\x85", b"\xa0"],
    [b"a", b"B", b"1", b" ", b"\n"],
]
END = "end of answer\n"
SERVER = f"""
$stdout.sync = true
def evaluate(*) = binding.eval(*)
while $stdin.gets
  evaluate($_)
  puts {END.strip()!r}
end
"""


class Judge:
    def __init__(self, process):
        self.process = process
        self.interpreter = Interpreter(HARNESS)
        self.refused, self.allowance = [], 0.0

    def theirs(self, source):
        self.process.stdin.write(source.encode() + b"\n")
        self.process.stdin.flush()
        lines = []
        while (line := self.process.stdout.readline().decode(errors="backslashreplace")) != END:
            assert line, f"CRuby stopped at {source}"
            lines.append(line)
        return "".join(lines)

    def disagreements(self, expressions):
        """The wrong answers, and the expressions that refjit would not answer."""
        wrong, refused = [], []
        for expression in expressions:
            source = f"answer {{ {expression} }}"
            try:
                ours = self.interpreter.run(source)
            except (Unsupported, LimitReached):
                refused.append(expression)
                continue
            if ours != (theirs := self.theirs(source)):
                wrong.append({"expression": expression, "refjit": ours, "CRuby": theirs})
        return wrong, refused

    def check(self, expressions, answered=1.0):
        """No answer is wrong. `answered` is the share that must not be refused, over the whole test."""
        expressions = list(expressions)
        wrong, refused = self.disagreements(expressions)
        assert not wrong, "\n".join(map(str, wrong))
        assert answered < 1 or not refused
        self.refused += refused
        self.allowance += (1 - answered) * len(expressions)

    def check_refusals(self):
        """Refusing does not stand in for answering. One example is too small a sample to tell."""
        assert len(self.refused) <= self.allowance, self.refused[:20]


@contextlib.contextmanager
def serving(ruby):
    command = [ruby, "--disable-gems", "-W0", "-Eutf-8", "-e", HARNESS + SERVER]
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        yield process


def cases(table):
    """The expressions of a table that has several to a line."""
    return [case.strip() for line in table.strip().splitlines() for case in line.split(" ¦ ")]


def quoted(text):
    return '"' + "".join(each if each.isascii() and each.isalnum() else f"\\u{{{ord(each):x}}}" for each in text) + '"'


def encoded_text(random, alphabet, most, usual):
    data = b"".join(random.choices(alphabet, k=random.randint(0, most)))
    literal = "".join(f"\\x{byte:02x}" for byte in data)
    return f'"{literal}".dup.force_encoding("{random.choice([usual, usual, *ENCODINGS])}")'
