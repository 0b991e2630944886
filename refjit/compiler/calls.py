"""Sends and yields: each becomes an intrinsic, a specialized callee, a direct call or the generic path."""

from attrs import evolve

from refjit.abi import words
from refjit.abi.layout import FrameField, slot_offset
from refjit.codegen.lir import Branch, Condition, Imm, JumpTo, Label, Load, Mem, Move, Store
from refjit.codegen.stubs import A, B
from refjit.compiler.assumptions import assume_method, assume_operator
from refjit.compiler.binding import Arguments, Fetch, Source, bind_sources, static_arguments
from refjit.compiler.builder import Builder
from refjit.compiler.callout import call_out, expose, own_block, passed_block
from refjit.compiler.dispatch import CACHE_WAYS, dispatch
from refjit.compiler.inlining import inline, may_inline
from refjit.compiler.intrinsics import INTRINSICS, Site
from refjit.compiler.linking import describe_frame
from refjit.compiler.operands import word, word_operand
from refjit.compiler.profile import Reason
from refjit.compiler.scopes import IN_HEADER, LiteralBlock, Scope, Unknown
from refjit.compiler.storage import Place, header_address, slot_address
from refjit.compiler.variables import home_field, read_ivar, write_ivar
from refjit.compiler.virtuals import materialize, store_built
from refjit.lattice.claims import Constant, Kind, Virtual
from refjit.lattice.types import Type
from refjit.model.bytecode import SELF, Call, Lookup, Send, Yield
from refjit.model.calls import method_context
from refjit.model.frames import Context
from refjit.model.lookup import resolve
from refjit.model.modules import Bytecode, Primitive, Reader, Visibility, Writer
from refjit.model.values import Symbol


def compile_send(b: Builder, send: Send) -> bool:
    def arm(type: Type) -> bool:
        arguments = static_arguments(b, send)
        return arguments is not None and _send_to(b, send, type, arguments)

    return dispatch(b, b.place(send.receiver), b.host.profile.observed(send), arm)


def _send_to(b: Builder, send: Send, type: Type, arguments: Arguments) -> bool:
    cls, receiver = b.names.class_of(type), b.place(send.receiver)
    method = resolve(cls, send, b.scope.context)
    if method is None or (send.lookup is Lookup.PUBLIC and method.visibility is not Visibility.PUBLIC):
        return False
    plain = arguments.positional if not arguments.keywords else None
    match method.body, plain:
        case Primitive("BasicObject#__send__"), _ if name := _constant_name(b, arguments):
            assume_operator(b, cls, send, method)
            named = Send(send.receiver, name, Lookup.SELF, block=send.block, position=send.position)
            return _send_to(b, named, type, evolve(arguments, positional=arguments.positional[1:]))
        case Primitive(label), list() if (label, len(plain)) in INTRINSICS and send.block is None:
            assume_operator(b, cls, send, method)
            return INTRINSICS[label, len(plain)](b, Site(send, method.body, receiver, type, plain))
        case Reader(ivar), []:
            assume_method(b, cls, send, method)
            return read_ivar(b, receiver, type, ivar)
        case Writer(ivar), [value]:
            assume_method(b, cls, send, method)
            return write_ivar(b, receiver, type, ivar, value)
        case Bytecode(), _:
            assume_method(b, cls, send, method)
            return _call_method(b, send, method_context(b.host.world, method, method.body), arguments)
    return False


def _constant_name(b: Builder, arguments: Arguments) -> str | None:
    claim = b.claim(arguments.positional[0]) if arguments.positional else None
    name = b.names.value(claim) if isinstance(claim, Constant) and claim.kind is Kind.SYMBOL else None
    return name.name if isinstance(name, Symbol) else None


def _call_method(b: Builder, send: Send, callee: Context, arguments: Arguments) -> bool:
    block = passed_block(b, send)
    bound = bind_sources(b, callee, arguments)
    if bound is None:
        return False
    scope = b.scopes.scope(callee, b.scope, b.pc, None, block)
    sources = [b.place(send.receiver), *bound]
    if block is IN_HEADER:
        _pass_unknown_block(b, send, scope)
    if may_inline(b, callee, block):
        inline(b, scope, sources)
    else:
        _call_directly(b, scope, sources)
    return True


def _pass_unknown_block(b: Builder, call: Call, callee: Scope) -> None:
    if isinstance(call.block, int):
        given = Label()
        b.code.emit(Move(A, word(b, b.place(call.block), A)), Branch(Condition.NOT_EQUAL, A, Imm(words.NIL), given))
        b.code.emit(Move(A, Imm(0)), given, Store(header_address(callee, FrameField.BLOCK), A))
    else:
        for field in (FrameField.BLOCK, FrameField.BLOCK_OUTER):
            b.code.emit(Load(B, home_field(b, field)), Store(header_address(callee, field), B))


def _call_directly(b: Builder, callee: Scope, sources: list[Source]) -> None:
    """Lays out the callee's frame, and jumps through its entry word: to its code, or else to the interpreter."""
    virtuals: dict[int, Virtual] = {}
    for slot, source in enumerate(sources):
        claim = b.claim(source) if isinstance(source, Place) else source
        if isinstance(claim, Virtual):
            virtuals[slot] = claim
        else:
            assert isinstance(source, Place | Constant)
            value = word_operand(b, source, A) if isinstance(source, Place) else Imm(b.names.word(source))
            b.code.emit(Store(slot_address(callee, slot), value))
    materialize(b, b.state.reachable(virtuals.values()))
    for slot, virtual in virtuals.items():
        store_built(b, b.code, virtual, slot_address(callee, slot))
    exposed = expose(b, [callee.block])
    describe_frame(b.code, b.names, callee)
    b.ticks += 1
    call_out(b, exposed, lambda: b.code.emit(Load(B, b.host.entry_word(callee.context)), JumpTo(B)))


def compile_yield(b: Builder, call: Yield) -> bool:
    """A literal block of this unit is known. Any other is guarded by its context, as a receiver is by its class."""
    block = own_block(b)
    if isinstance(block, LiteralBlock):
        return _yield_to(b, call, block.context, block.outer)
    contexts = b.host.profile.observed(call)
    if block is None or None in contexts or len(contexts) > CACHE_WAYS:
        return False
    for context in contexts:
        other = None if context is contexts[-1] else b.edge()
        miss = other.label if other else b.miss(Reason.TYPE)
        b.code.emit(Load(B, home_field(b, FrameField.BLOCK)))
        b.code.emit(Branch(Condition.NOT_EQUAL, B, Imm(b.names.context_word(context)), miss))
        if not _yield_to(b, call, context, IN_HEADER):
            b.give_up()
        if other:
            b.resume(other)
    return bool(contexts)


def _yield_to(b: Builder, call: Yield, callee: Context, outer: Scope | Unknown) -> bool:
    def enter(_: object = None) -> bool:
        arguments = static_arguments(b, call)
        bound = None if arguments is None else bind_sources(b, callee, arguments)
        if bound is None:
            return False
        scope = b.scopes.scope(callee, b.scope, b.pc, outer, None)
        inline(b, scope, [Place(outer.depth, SELF) if isinstance(outer, Scope) else _outer_self(b, scope), *bound])
        return True

    spreads = callee.function.parameters.spreads
    if not may_inline(b, callee, None) or (spreads and call.keywords):  # an empty `**` changes how a block spreads
        return False
    if spreads and len(call.arguments) == 1 and not call.splats:
        return dispatch(b, b.place(call.arguments[0]), b.host.profile.observed(call, callee), enter)
    return enter()


def _outer_self(b: Builder, block: Scope) -> Fetch:
    outer = header_address(block, FrameField.OUTER)
    b.code.emit(Load(B, home_field(b, FrameField.BLOCK_OUTER)), Store(outer, B))
    return Fetch(lambda dst: b.code.emit(Load(dst, outer), Load(dst, Mem(dst, slot_offset(SELF)))))
