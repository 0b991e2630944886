"""LIR to bytes: one pass lays the operations out, then the links are filled in."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import Any

from attrs import frozen

from refjit.codegen.backends import AssemblyError, Backend, Link, Unlinked
from refjit.codegen.lir import TARGET_FIELDS, Label, Node, Op, Target

MEMO_LIMIT = 1 << 14


@frozen
class Assembly:
    address: int
    code: bytes
    addresses: dict[Label, int]
    offsets: list[int]  # where in `code` each operation starts

    def code_of(self, index: int) -> bytes:
        """The bytes of the operation at `index`."""
        end = self.offsets[index + 1] if index + 1 < len(self.offsets) else len(self.code)
        return self.code[self.offsets[index] : end]


@frozen
class _Layout:
    chunks: list[bytes]
    offsets: list[int]
    addresses: dict[Label, int]
    fixups: list[tuple[int, int, Link, Target]]  # the index of a link's chunk, and its address
    size: int


def assemble(backend: Backend, ops: Iterable[Op], address: int) -> Assembly:
    """The code of `ops`, to be installed at `address`."""
    ops = list(ops)
    if len(backend.lowered) > MEMO_LIMIT:
        backend.lowered.clear()
    layout = _lay_out(backend, ops, address, far=False)
    if layout.size >= backend.near_reach:
        layout = _lay_out(backend, ops, address, far=True)
    chunks, addresses = layout.chunks, layout.addresses
    for index, site, link, target in layout.fixups:
        chunks[index] = link.encode(site, resolve(target, addresses))
    return Assembly(address, b"".join(chunks), addresses, layout.offsets)


def resolve(target: Target, addresses: dict[Label, int]) -> int:
    if isinstance(target, int):
        return target
    if target not in addresses:
        raise AssemblyError(f"the label {target.name!r} is used but never bound")
    return addresses[target]


def _all_but_target(kind: type[Node]) -> Callable[[Any], Hashable]:
    return attrgetter("__class__", *(name for name in kind.__struct_fields__ if name != TARGET_FIELDS[kind]))


# Operations that differ only in their target share one entry of the memo.
_MEMO_KEYS = {kind: _all_but_target(kind) for kind in TARGET_FIELDS}


def _lay_out(backend: Backend, ops: Sequence[Op], address: int, far: bool) -> _Layout:
    chunks: list[bytes] = []
    offsets: list[int] = []
    addresses: dict[Label, int] = {}
    fixups: list[tuple[int, int, Link, Target]] = []
    memo = backend.lowered
    size = 0
    for op in ops:
        offsets.append(size)
        if type(op) is Label:
            if op in addresses:
                raise AssemblyError(f"the label {op.name!r} is bound twice")
            addresses[op] = address + size
            continue
        kind = type(op)
        key = _MEMO_KEYS[kind](op) if kind in _MEMO_KEYS else op
        lowered = memo.get(key)
        if lowered is None:
            lowered = memo[key] = backend.lower(op)
        if type(lowered) is Unlinked:
            link = lowered.far if far else lowered.near
            size += len(lowered.head)
            fixups.append((len(chunks) + 1, address + size, link, getattr(op, TARGET_FIELDS[kind])))
            chunks += (lowered.head, b"")
            size += link.size
        else:
            chunks.append(lowered)
            size += len(lowered)
    return _Layout(chunks, offsets, addresses, fixups, size)
