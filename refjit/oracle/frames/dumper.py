"""Writing the reference interpreter's frames and objects as a dump. It only reads: no guest code runs."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from refjit.model.bytecode import SELF, Function, FunctionKind, Return, Send
from refjit.model.core.structs import struct_values
from refjit.model.errors import Unsupported
from refjit.model.interpreter.backtrace import program_position, stack
from refjit.model.objects.encodings import is_unicode
from refjit.model.objects.frames import Block, Frame, RProc
from refjit.model.objects.values import ABSENT, RArray, RHash, RModule, RObject, RRange, RString, Symbol, Value
from refjit.model.objects.world import World, ivars_of
from refjit.model.syntax.compiler import short_circuit
from refjit.model.syntax.tree import Node
from refjit.oracle.frames.format import VERSION, Dump, Written, write_float, write_integer
from refjit.oracle.frames.points import ParsedProgram, Point

_IVAR = re.compile("@[^@]")  # the model keeps class variables and hidden state among them
_IMPLICIT_PARAMETERS = frozenset({"%it", *(f"%_{number}" for number in range(1, 10))})


class Dumper:
    def __init__(self, world: World, program: ParsedProgram, labels: Mapping[str, str | None]) -> None:
        self._world = world
        self._methods = {node.position: node for node in program.nodes() if node.kind.endswith("method")}
        self._labels = labels  # of the program's files, by name
        self._numbers: dict[RObject, str] = {}
        self._objects: list[RObject] = []

    def dump(self, point: Point) -> Dump:
        self._numbers, self._objects = {}, []
        frames = [self._frame(frame, line) for frame, line in self._chain()]
        objects = {self._numbers[each]: self._object(each) for each in self._objects}  # the list grows meanwhile
        return {"version": VERSION, **point.as_json(), "frames": frames, "objects": objects}

    def _chain(self) -> Iterator[tuple[Frame, int]]:
        """Each frame of the program, with its line."""
        callee = None
        for frame in stack(self._world.frame):
            function = frame.context.function
            if function.ends_program:
                raise self._refusal("code that runs once the program has ended")
            if function.in_file:
                traced = callee and callee.context.function.in_prelude and callee.context.function.name == "__report"
                yield frame, self._traced_line(frame, callee) if traced else frame.code[frame.pc].position.line
            callee = frame

    def _traced_line(self, frame: Frame, report: Frame | None) -> int:
        """Where a method is when a TracePoint sees it start or end, in the cases that the source alone decides."""
        function, instruction = frame.context.function, frame.code[frame.pc]
        node = self._methods.get(function.position)
        if node and report and report.slots[1] is None:
            if function.parameters.count == function.parameters.required and (line := _starting_line(node)):
                return line
        elif node and isinstance(instruction, Return) and instruction.position == function.position:
            return _last_line(node)
        raise self._refusal(f"a TracePoint's handler, for this event of {function.name}")

    def _refusal(self, where: str) -> Unsupported:
        return Unsupported(f"the frames under {where}", program_position(self._world.frame))

    def _frame(self, frame: Frame, line: int) -> dict[str, Any]:
        own = _locals(frame, implicit=True)
        captured: dict[str, Value | Block] = {}
        outer = frame.outer
        while outer is not None:
            captured = _locals(outer, implicit=False) | captured
            outer = outer.outer
        file = self._labels[frame.context.function.position.file]
        return {
            "name": frame.context.function.name,
            **({"file": file} if file else {}),
            "line": line,
            "self": self._value(frame.slots[SELF]),
            "locals": {name: self._value(value) for name, value in own.items()},
            "captured": {name: self._value(value) for name, value in captured.items() if name not in own},
        }

    def _value(self, value: Value | Block) -> Written:
        match value:
            case bool():
                return value
            case int():
                return write_integer(value)
            case float():
                return write_float(value)
            case Symbol():
                return {"symbol": self._text(value.name)}
            case RString() if value.frozen and value.cls.real is self._world.classes["String"]:
                return {"string": self._text(value.text)}
            case RProc() | Block():
                context = (value.block if isinstance(value, RProc) else value).context
                line = context.function.position.line if context.function.in_file else None
                return {"proc": line}
            case RObject():
                if value not in self._numbers:
                    self._objects.append(value)
                    self._numbers[value] = str(len(self._objects))
                return {"object": self._numbers[value]}
        assert value is None or value is ABSENT  # a parameter is nil until its default has run
        return None

    def _text(self, text: str) -> str:
        if not is_unicode(text):
            raise Unsupported("a frame that holds bytes which are not text", program_position(self._world.frame))
        return text

    def _object(self, value: RObject) -> dict[str, Any]:
        ivars = {name: self._value(held) for name, held in ivars_of(value).items() if _IVAR.match(name)}
        return {"class": _name(value.cls.real), "frozen": value.frozen, **self._contents(value), "ivars": ivars}

    def _contents(self, value: RObject) -> dict[str, Any]:
        match value:
            case RString():
                return {"text": self._text(value.text)}
            case RArray():
                return {"items": [self._value(item) for item in value.items]}
            case RHash():
                return {"entries": [[self._value(key), self._value(held)] for key, held in value.entries.values()]}
            case RRange():
                return {"begin": self._value(value.begin), "end": self._value(value.end), "exclusive": value.exclusive}
            case RModule():
                return {"name": _name(value)}
        members = struct_values(self._world, value)
        return {} if members is None else {"items": [self._value(member) for member in members]}


def _starting_line(method: Node) -> int | None:
    """The line of its first instruction in any compiler, which may drop a statement that has no effect."""
    if method.position.line == _last_line(method):
        return method.position.line
    statements = method.items("body") if method.get("body") and method["body"].kind == "body_statement" else []
    if not statements or statements[0].position.line != _last_line(statements[0]):
        return None
    first = statements[0].get("condition") or statements[0]
    calls = first.kind in ("call", "operator_assignment") or (first.kind == "binary" and short_circuit(first) is None)
    return first.position.line if calls or first.kind == "assignment" or len(statements) == 1 else None


def _last_line(node: Node) -> int:
    return node.source.position(node.end - 1).line


def _name(module: RModule) -> str | None:
    """A name under an anonymous module holds an address, so it counts as none."""
    return None if module.name is None or module.name.startswith("#") else module.name


def _locals(frame: Frame, implicit: bool) -> dict[str, Value | Block]:
    function = frame.context.function
    slots = list(zip(function.local_names, frame.slots, strict=False))[1:]
    found: dict[str, Value | Block] = {
        name[1:]: value for name, value in slots if implicit and name in _IMPLICIT_PARAMETERS
    }
    found |= {name: value for name, value in slots if not name.startswith("%")}
    name = function.parameters.block_name
    if name and name != "&" and function.kind is FunctionKind.METHOD and found.get(name) is None:
        found[name] = None if _fills_block_parameter(function) else frame.block
    return found


def _fills_block_parameter(function: Function) -> bool:
    """Whether the method starts by making its `&block` a Proc. If not, the block stays in the frame until read."""
    first = function.code[0]
    return isinstance(first, Send) and first.name == "__block_as_proc"
