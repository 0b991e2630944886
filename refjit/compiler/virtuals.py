"""Objects that are not allocated until they escape, or until a deopt needs them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from attrs import evolve

from refjit.abi.layout import WORD, CellField, ClassId, Trap, inline_capacity, object_size
from refjit.codegen.code import Code, add, at
from refjit.codegen.lir import Imm, Load, Mem, Move, Store
from refjit.codegen.stubs import A, B, request
from refjit.compiler.builder import Builder
from refjit.compiler.operands import copy
from refjit.compiler.storage import Place, emit_steps, field_address, home_address
from refjit.lattice.bridge import store
from refjit.lattice.claims import DEAD, Claim, Claims, Constant, Stack, Virtual
from refjit.lattice.state import VirtualObject
from refjit.lattice.types import Instance

MAX_VIRTUAL_ITEMS = 8
_FIRST_PLACE_NAME = 1000  # clear of the names that new objects take


def new_virtual(b: Builder, class_id: int, fields: Sequence[Place | Claim] = (), keys: Claims = ()) -> Virtual:
    virtual = _unused_name(b)
    _put(b, virtual, VirtualObject(int(class_id), (), keys))
    for field in fields:
        append_field(b, virtual, field)
    return virtual


def _unused_name(b: Builder) -> Virtual:
    return next(virtual for virtual in map(Virtual, count()) if virtual not in b.state.objects)


def _put(b: Builder, virtual: Virtual, described: VirtualObject) -> None:
    b.state = b.state.with_objects({**b.state.objects, virtual: described})


def append_field(b: Builder, virtual: Virtual, value: Place | Claim) -> None:
    fields = b.state.claims(virtual)
    b.state = b.state.with_claims(virtual, (*fields, DEAD if isinstance(value, Place) else value))
    if isinstance(value, Place):
        copy(b, value, Place(virtual, len(fields)))


def escape(b: Builder, *places: Place) -> None:
    """Materializes what these places hold, if it is virtual. It changes A, B and C."""
    materialize(b, b.state.reachable(b.claim(place) for place in places))


def materialize(b: Builder, escaping: list[Virtual]) -> None:
    """`escaping` includes whatever its members lead to. Every place that held one holds the one real object."""
    if not escaping:
        return
    objects = b.state.objects
    build(b, b.code, {virtual: objects[virtual] for virtual in escaping})
    b.state = b.state.with_objects({virtual: objects[virtual] for virtual in objects if virtual not in escaping})
    for place, virtual in _references(b, b.state.owners()):
        if virtual in escaping:
            store_built(b, b.code, virtual, b.address(place))
            b.put(place, Stack(Instance(objects[virtual].class_id)))


def _references(b: Builder, owners: Iterable[int | Virtual]) -> list[tuple[Place, Virtual]]:
    return [
        (Place(owner, slot), claim)
        for owner in owners
        for slot, claim in enumerate(b.state.claims(owner))
        if isinstance(claim, Virtual)
    ]


def _built(b: Builder, virtual: Virtual) -> Mem:
    return home_address(b.ledger.home(("built", virtual)))


def store_built(b: Builder, code: Code, virtual: Virtual, dst: Mem) -> None:
    code.emit(Load(A, _built(b, virtual)), Store(dst, A))


def build(b: Builder, code: Code, objects: Mapping[Virtual, VirtualObject]) -> None:
    """All are allocated before any is filled, so sharing and cycles come out right.

    A Hash starts as an Array of its keys and values, which the runtime then turns into a Hash in the same cell.
    An empty one can wait until the runtime first meets it.
    """
    for virtual, described in objects.items():
        length = len(described.fields) + len(described.keys)
        size = object_size(max(length, len(b.names.class_of(Instance(described.class_id)).ivar_indices)))
        code.emit(Move(B, Imm(size)))
        code.call(b.stubs.allocate)
        code.emit(
            Store(_built(b, virtual), A),
            Store(at(A, CellField.CLASS), Imm(described.class_id)),
            Store(at(A, CellField.LENGTH), Imm(length)),
            Store(at(A, CellField.CAPACITY), Imm(inline_capacity(size))),
            add(B, A, CellField.INLINE),
            Store(at(A, CellField.DATA), B),
        )
        if described.class_id == ClassId.RANGE:
            code.emit(Store(at(A, CellField.FROZEN), Imm(1)))
    for virtual, described in objects.items():
        _fill(b, code, virtual, described)
    for virtual, described in objects.items():
        if described.class_id == ClassId.HASH and described.keys:
            code.emit(Load(A, _built(b, virtual)))
            request(code, b.stubs, Trap.MAKE_HASH)


def _fill(b: Builder, code: Code, virtual: Virtual, described: VirtualObject) -> None:
    def word_of(index: int) -> Mem:
        return field_address(b.ledger, virtual, index)

    for index, claim in enumerate(described.fields + described.keys):
        if isinstance(claim, Constant):
            code.emit(Move(B, Imm(b.names.word(claim))))
        else:
            # The word of an unboxed field is stale, so boxing into it spoils nothing.
            emit_steps(code, b.stubs, store(index, claim), word_of, b.names.word)
            code.emit(Load(B, _built(b, claim) if isinstance(claim, Virtual) else word_of(index)))
        code.emit(Load(A, _built(b, virtual)), Store(at(A, CellField.INLINE + index * WORD), B))


def name_by_place(b: Builder) -> None:
    """Renames each virtual object after the first place that holds it, so that those of two edges can be joined."""
    named: list[Virtual] = []
    owners: list[int | Virtual] = [*range(len(b.state.frames))]
    for owner in owners:
        for slot in range(len(b.state.claims(owner))):
            place = Place(owner, slot)
            virtual = b.claim(place)
            if isinstance(virtual, Virtual) and virtual not in named:
                name = b.virtual_names.setdefault(place, Virtual(_FIRST_PLACE_NAME + len(b.virtual_names)))
                if name != virtual:
                    if name in b.state.objects:
                        _rename(b, name, _unused_name(b))
                    _rename(b, virtual, name)
                named.append(name)
                owners.append(name)


def _rename(b: Builder, old: Virtual, new: Virtual) -> None:
    described = b.state.objects[old]
    _put(b, new, evolve(described, fields=()))
    for index in range(len(described.fields)):
        append_field(b, new, Place(old, index))
    b.state = b.state.with_objects({name: kept for name, kept in b.state.objects.items() if name != old})
    for place, virtual in _references(b, b.state.owners()):
        if virtual == old:
            b.put(place, new)
