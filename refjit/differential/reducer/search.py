"""Shrinking a Ruby program, on its syntax tree, to a few lines that still fail.

A call of the predicate costs far more than anything here. So the search puts off the edits that are likely to be
refused: one that was refused before on the same lines, and one that leaves a name undefined. When nothing else works
it tries the first kind again, and then the second: in the coarse passes, and in all once one has been accepted.
"""

import math
import time
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import islice

from tree_sitter import Node

from refjit.differential.reducer import edits, integers, text_edits
from refjit.differential.reducer.splices import Edit, Pass, apply, replace, with_heredocs
from refjit.differential.reducer.tree import free_names, heredocs, lay_out, parse
from refjit.model.objects.core_names import core_methods, core_names
from refjit.model.objects.encodings import to_bytes, to_text

# The fine passes run only when the coarse ones are stuck.
_COARSE: tuple[Pass, ...] = (
    edits.delete_comments,
    edits.delete_unused,
    text_edits.delete_lines,
    edits.delete_statements,
    integers.round_counts,
    edits.unwrap_statements,
)
_FINE: tuple[Pass, ...] = (
    edits.delete_names,
    edits.unwrap_expressions,
    edits.simplify_expressions,
    edits.delete_items,
    edits.delete_parameters,
    edits.inline_methods,
    edits.inline_variables,
    edits.dissolve_classes,
    edits.unwrap_definitions,
    text_edits.shorten_literals,
    text_edits.delete_tokens,
)
# These keep a meaning when the program's own definition goes, as `p` does after a parameter of that name.
_CORE_NAMES = {name.encode() for name in (*core_names()["modules"], *(each.name for each in core_methods("Kernel#")))}
_BOLD_BYTES = 1000  # deleting this much is worth a call even if it leaves a name undefined, maybe in dead code


def reduce(source: str, fails_the_same_way: Callable[[str], bool], *, seconds: float = math.inf) -> str:
    """The last text that the predicate accepted, or `source`. It is never asked the same thing twice.

    Candidates may loop for ever or be invalid Ruby: the predicate must bound its own work.
    """
    reduction = _Reduction(to_bytes(source), fails_the_same_way, time.monotonic() + seconds)
    reduction.run()
    return to_text(reduction.best)


class _Reduction:
    def __init__(self, source: bytes, predicate: Callable[[str], bool], deadline: float) -> None:
        self._predicate = predicate
        self._deadline = deadline
        self._tried = {hash(source)}
        self._refused: set[Hashable] = set()
        self._retries = self._allows_undefined = False
        self._keep(source)

    def run(self) -> None:
        laid_out = lay_out(self.best)
        self._lays_out = laid_out == self.best or self._ask(laid_out)  # a failure may hang on line numbers
        while True:
            while self._round(_COARSE):
                pass
            if self._round(_FINE) or self._last_resort():
                continue
            # Last, since a loop that only just gets hot would not survive most other edits.
            if not (self._lower_integers() and self._round(_COARSE + _FINE)):
                return

    def _last_resort(self) -> bool:
        self._retries = True
        shrank = self._round(_COARSE + _FINE)
        if not (shrank or self._allows_undefined):
            self._allows_undefined = True
            shrank = self._allows_undefined = self._round(_COARSE)
        self._retries = False
        return shrank

    def _round(self, passes: Sequence[Pass]) -> bool:
        before = self.best
        for each in passes:
            self._sweep(each)
        return self.best != before

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _sweep(self, propose: Pass) -> None:
        """Tries each edit in turn. After a success it goes on from the same place, in the new tree."""
        refused, proposals = 0, propose(self._tree)
        while self._has_time() and (edit := next(proposals, None)) is not None:
            if self._attempt(with_heredocs(edit, self._heredocs)):
                proposals = islice(propose(self._tree), refused, None)
            else:
                refused += 1

    def _attempt(self, edit: Edit) -> bool:
        key = self._in_context(edit)
        if key in self._refused and not self._retries:
            return False
        candidate = apply(self.best, edit)
        if self._is_promising(candidate):
            if self._ask(lay_out(candidate) if self._lays_out else candidate):
                return True
            self._refused.add(key)
        return False

    def _in_context(self, edit: Edit) -> Hashable:
        """Identifies an edit by the lines that it changes, wherever they have moved to."""
        source = self.best
        return tuple(
            (source[source.rfind(b"\n", 0, start) + 1 : start].lstrip(), hash(source[start:end]), new)
            for start, end, new in edit
        )

    def _is_promising(self, candidate: bytes) -> bool:
        if _size(candidate) >= self._size:
            return False
        tree = parse(candidate)
        if tree.has_error and not self._tree.has_error:
            return False
        is_bold = len(self.best) - len(candidate) > _BOLD_BYTES
        return self._allows_undefined or is_bold or not free_names(tree)[1] & self._defined

    def _lower_integers(self) -> bool:
        before = self.best
        for node, value in reversed(integers.counts(self._tree)):  # so that the offsets of the others hold
            integers.lower(value, partial(self._accepts_count, self.best, node))
        return self.best != before

    def _accepts_count(self, source: bytes, node: Node, value: int) -> bool:
        return self._has_time() and self._ask(apply(source, [replace(node, b"%d" % value)]))

    def _ask(self, candidate: bytes) -> bool:
        if hash(candidate) in self._tried:
            return False
        self._tried.add(hash(candidate))
        accepted = self._predicate(to_text(candidate))
        if accepted:
            self._keep(candidate)
        return accepted

    def _keep(self, source: bytes) -> None:
        self.best = source
        self._size = _size(source)
        self._tree = parse(source)
        self._heredocs = heredocs(self._tree) if b"<<" in source else []
        self._defined = free_names(self._tree)[0] - _CORE_NAMES


def _size(source: bytes) -> tuple[int, int]:
    """Every accepted edit is smaller, so reduction ends. Of two as long, that with more literal 1s is simpler."""
    squeezed = b"".join(source.split())
    return len(squeezed), -squeezed.count(b"1")
