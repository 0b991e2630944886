"""The mechanical mutants of a module: mutmut's, and two more that lose a guard or a special case."""

import ast
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import libcst as cst
from attrs import frozen
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators


@frozen(eq=False)
class Mutant:
    path: Path
    line: int
    module: cst.Module
    old: cst.CSTNode
    new: cst.CSTNode

    def source(self) -> str | None:
        """The whole module, or None if the change leaves it as it was, or is not Python."""
        source = self.module.deep_replace(self.old, self.new).code
        try:
            compile(source, self.path, "exec")
        except SyntaxError:
            return None
        return None if ast.dump(ast.parse(source)) == ast.dump(ast.parse(self.module.code)) else source

    @property
    def change(self) -> str:
        """The words that differ, with a few on either side."""
        old, new = (self.module.code_for_node(node).split() for node in (self.old, self.new))
        first = next((index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), 0)
        start = max(0, first - 4)
        return "  =>  ".join(" ".join(words[start : first + 10]) for words in (old, new))


def _drop_call(node: cst.Expr) -> Iterator[cst.CSTNode]:
    if isinstance(node.value, cst.Call):
        yield cst.Pass()


def _force_condition(node: cst.If) -> Iterator[cst.CSTNode]:
    for truth in "True", "False":
        yield node.with_changes(test=cst.Name(truth), whitespace_before_test=cst.SimpleWhitespace(" "))


_OPERATORS = [
    *((kind, mutate) for kind, _, mutate in mutation_operators),
    (cst.Expr, _drop_call),
    (cst.If, _force_condition),
]
_DECIDE_NOTHING = cst.Annotation, cst.Assert, cst.Raise, cst.BaseString, cst.Import, cst.ImportFrom


def _mutable(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    if not isinstance(node, _DECIDE_NOTHING):
        yield node
        for child in node.children:
            yield from _mutable(child)


def mutants_of(path: Path) -> Iterator[Mutant]:
    wrapper = MetadataWrapper(cst.parse_module(path.read_text(encoding="utf-8")), unsafe_skip_copy=True)
    positions = wrapper.resolve(PositionProvider)
    for node in _mutable(wrapper.module):
        for kind, mutate in _OPERATORS:
            for changed in mutate(node) if isinstance(node, kind) else ():
                yield Mutant(path, positions[node].start.line, wrapper.module, node, changed)


def sample(paths: Sequence[Path], count: int, seed: int) -> tuple[dict[Mutant, str], int]:
    """`count` mutants, drawn uniformly from those of all the files, each with its source; and how many there are."""
    population = [mutant for path in paths for mutant in mutants_of(path)]
    random.Random(seed).shuffle(population)
    drawn: dict[Mutant, str] = {}
    for mutant in population:
        if len(drawn) == count:
            break
        if (source := mutant.source()) and source not in drawn.values():
            drawn[mutant] = source
    return drawn, len(population)
