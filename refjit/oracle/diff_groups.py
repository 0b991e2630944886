"""Telling which reduced programs show the same fault.

Nothing outside an engine can know that. The guess is that a fault keeps, through reduction, the constructs it needs.
"""

from refjit.differential.findings import Finding
from refjit.differential.reducer.tree import field, free_names, parse, text, walk

_TELLING_SYNTAX = frozenset(
    {"yield", "super", "ensure", "retry", "break", "next", "return", "lambda", "left_assignment_list", "string"}
    | {"optional_parameter", "keyword_parameter", "splat_parameter", "hash_splat_parameter", "block_parameter"}
    | {"forward_parameter", "splat_argument", "block_argument", "instance_variable", "global_variable"}
)
# Nearly every program needs these, only to get hot and to show a value.
_SCAFFOLDING = frozenset({"p", "puts", "print", "times", "new", "odd?", "succ", "class"})


def same_fault(known: Finding, new: Finding) -> bool:
    """The new program fails the same way, and could not be rid of anything that the known one needs."""
    needed, kept = _constructs(known.program), _constructs(new.program)
    return known.failure.kind == new.failure.kind and (needed <= kept if needed else not kept)


def _constructs(program: str) -> frozenset[str]:
    """The telling kinds of syntax in a program, and the core methods that it calls by name."""
    root = parse(program.encode())
    defined, free = free_names(root)
    nodes = walk(root)
    called = {text(name) for node in nodes if (name := field(node, "method"))} - defined
    names = {name.decode() for name in called | free} - _SCAFFOLDING
    return frozenset(names | {node.type for node in nodes} & _TELLING_SYNTAX)
