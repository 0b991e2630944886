import pytest

from refjit.codegen import lir
from refjit.codegen.assembler import assemble
from refjit.codegen.backends import ISAS, AssemblyError, backend
from refjit.codegen.lir import FA, FB, Condition, FloatCondition, FloatOp, Imm, IntOp, Label, Mem, Reg
from refjit.model.errors import BadInput

RESULT = Mem(Reg.STATE)
each_isa = pytest.mark.parametrize("isa", ISAS)


@each_isa
def test_a_label_must_be_bound(isa):
    with pytest.raises(AssemblyError, match="'miss' is used but never bound"):
        assemble(backend(isa), [lir.Branch(Condition.LESS, Reg.A, Reg.B, Label("miss")), Label("miss")], 0)


@each_isa
def test_a_label_is_bound_once(isa):
    head = Label("head")
    with pytest.raises(AssemblyError, match="'head' is bound twice"):
        assemble(backend(isa), [head, lir.Jump(head), head], 0)


@each_isa
@pytest.mark.parametrize(
    "op",
    [
        lir.Jump(1 << 40),
        lir.Load(Reg.A, Mem(Reg.B, 1 << 31)),
        lir.ComputeChecked(IntOp.AND, Reg.A, Reg.A, Reg.A, Label()),
    ],
)
def test_what_cannot_be_encoded_is_refused(isa, op):
    with pytest.raises(AssemblyError, match=r"fit|not an operation"):
        assemble(backend(isa), [op], 0)


def test_an_unknown_isa_is_refused():
    with pytest.raises(BadInput, match="unknown ISA 'riscv': choose from x86_64, aarch64"):
        backend("riscv")


@each_isa
def test_disassembly_does_not_stop_silently(isa):
    code = assemble(backend(isa), [lir.Move(Reg.A, Reg.B)], 0).code
    with pytest.raises(AssemblyError, match=f"instruction at {len(code):#x}"):
        backend(isa).disassemble(code + b"\xff\xff\xff\xff", 0)


@each_isa
def test_offsets_and_addresses_describe_the_code(isa):
    first, last = Label(), Label()
    ops = [first, lir.Jump(first), lir.Jump(last), lir.Jump(0x5000), lir.Move(Reg.A, Reg.A), last]
    assembly = assemble(backend(isa), ops, 0x4000)
    size = backend(isa).jump_size
    assert assembly.offsets == [0, 0, size, 2 * size, 3 * size, 3 * size]
    assert assembly.addresses == {first: 0x4000, last: 0x4000 + 3 * size}
    jumps = backend(isa).disassemble(assembly.code, 0x4000)
    assert [int(jump.operands.lstrip("#"), 16) for jump in jumps] == [0x4000, 0x4000 + 3 * size, 0x5000]
    assert assembly.code_of(3) == jumps[2].code


def test_every_kind_of_link_crosses_several_mebibytes_both_ways(machine):
    wide = lir.Store(Mem(Reg.STATE, 0x1234_5678), Imm(0x1234_5678_9ABC_DEF0))  # faults if it is ever reached
    jumps = [
        lambda to: [lir.Branch(Condition.EQUAL, Reg.B, Imm(0), to)],
        lambda to: [lir.Branch(Condition.GREATER, Reg.C, Reg.B, to)],
        lambda to: [lir.ComputeChecked(IntOp.ADD, Reg.R0, Reg.C, Reg.C, to)],
        lambda to: [lir.FloatBranch(FloatCondition.EQUAL, False, FA, FB, to)],
        lambda to: [lir.LoadAddress(Reg.LINK, to), lir.JumpTo(Reg.LINK)],
        lambda to: [lir.Jump(to)],
    ]
    stops = [Label() for _ in range(len(jumps) + 1)]
    never = Label()
    near = [lir.Enter(), lir.Move(Reg.A, Imm(0)), lir.Move(Reg.B, Imm(0)), lir.Move(Reg.C, Imm(2**62))]
    near += [lir.FloatFromInt(FA, Reg.B), lir.FloatFromInt(FB, Reg.C)]
    far = []
    for index, jump in enumerate(jumps):
        untaken = [
            lir.Branch(Condition.NOT_EQUAL, Reg.B, Imm(0), never),
            lir.Branch(Condition.LESS, Reg.C, Reg.B, never),
        ]
        count = lir.Compute(IntOp.ADD, Reg.A, Reg.A, Imm(1))
        (far if index % 2 else near).extend([stops[index], *untaken, count, *jump(stops[index + 1]), lir.Jump(never)])
    near += [stops[-1], lir.Store(RESULT, Reg.A), lir.Leave()]
    far += [never, lir.Store(RESULT, Imm(99)), lir.Leave()]
    assembly = machine.install([*near, *[wide] * 130_000, *far])
    machine.cpu.call(assembly.address, machine.memory.base)
    assert len(assembly.code) > 2 << 20
    assert machine.word() == len(jumps)


@pytest.mark.parametrize(
    ("op", "x86_64", "aarch64"),
    [
        (lir.Move(Reg.A, Imm(0)), "xor edi, edi", "mov x5, #0"),
        (lir.Move(Reg.A, Imm(-2)), "mov rdi, 0xfffffffffffffffe", "mov x5, #-2"),
        (lir.Load(Reg.A, Mem(Reg.FRAME, -16)), "mov rdi, qword ptr [rbp - 0x10]", "ldur x5, [x9, #-0x10]"),
        (
            lir.Store(Mem(Reg.FRAME, -1024), Imm(0)),
            "mov qword ptr [rbp - 0x400], 0",
            "sub x17, x9, #1, lsl #12; str xzr, [x17, #0xc00]",
        ),
        (lir.Compute(IntOp.SUB, Reg.A, Reg.B, Imm(1)), "lea rdi, [rsi - 1]", "sub x5, x6, #1"),
        (
            lir.Compute(IntOp.AND, Reg.A, Reg.A, Imm(-4)),
            "and rdi, 0xfffffffffffffffc",
            "and x5, x5, #0xfffffffffffffffc",
        ),
        (lir.FloatCompute(FloatOp.MUL, FA, FB, FA), "mulsd xmm14, xmm15", "fmul d22, d23, d22"),
        (lir.FloatFromInt(FA, Reg.A), "xorps xmm14, xmm14; cvtsi2sd xmm14, rdi", "scvtf d22, x5"),
    ],
)
def test_common_forms_are_short(op, x86_64, aarch64):
    listings = [backend(isa).disassemble(assemble(backend(isa), [op], 0).code, 0) for isa in ISAS]
    assert ["; ".join(map(str, listing)) for listing in listings] == [x86_64, aarch64]
