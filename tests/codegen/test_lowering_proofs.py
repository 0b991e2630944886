"""The x86_64 and aarch64 families cover the LIR, and refute a backend with a fault in it."""

from enum import Enum
from typing import get_args

import pytest
from msgspec.structs import astuple

from refjit.codegen import lir
from refjit.codegen.aarch64 import lowering as aarch64
from refjit.codegen.assembler import assemble
from refjit.codegen.backends import ISAS, backend
from refjit.codegen.lir import FA, FB, Condition, FloatCondition, FloatOp, Imm, IntOp, Label, Mem, Reg
from refjit.codegen.x86_64 import lowering as x86_64
from refjit.proofs.lowering.operations import THEOREMS
from refjit.verify.isa import x86_64 as x86_64_semantics
from refjit.verify.lowering.checks import Emitted
from refjit.verify.lowering.validator import Validator
from refjit.verify.obligation import Obligation, Status
from refjit.verify.runner import obligations
from tests.faults.registry import Patch, faults, patched

X86, X86_BYTES = "refjit.codegen.x86_64.lowering", "refjit.codegen.x86_64.encoding"
ARM, ARM_BYTES = "refjit.codegen.aarch64.lowering", "refjit.codegen.aarch64.encoding"
each_isa = pytest.mark.parametrize("isa", ISAS)


def discharge(name):
    [theorem] = obligations(name)
    return theorem.discharge()


def decide(goals):
    [like] = obligations("x86_64.moves")
    return Obligation("assembly", "test", "", "", lambda: goals, like.solver).discharge()


def test_every_operation_has_an_obligation():
    def variant(op):
        return type(op), *(each for each in astuple(op) if isinstance(each, Enum | bool))

    def without_registers(variant):
        return tuple(each for each in variant if not isinstance(each, Reg))

    covered = {without_registers(variant(op)) for operations in THEOREMS for op in operations()}
    assert {kind for kind, *_ in covered} == set(get_args(lir.Op))
    assert covered >= {(lir.Compute, op) for op in IntOp}
    assert covered >= {(lir.ComputeChecked, op) for op in (IntOp.ADD, IntOp.SUB, IntOp.MUL)}
    assert covered >= {(lir.Branch, condition) for condition in Condition}
    assert covered >= {(lir.FloatCompute, op) for op in FloatOp}
    assert covered >= {(lir.FloatBranch, condition, when) for condition in FloatCondition for when in (True, False)}
    for isa in ISAS:
        assert {theorem.name for theorem in obligations(isa)} >= {operations.__name__ for operations in THEOREMS}


def test_a_wrong_branch_on_nan_is_refuted_on_that_isa_alone():
    with faults()["nan_branch"].planted():
        wrong, right = discharge("aarch64.float_branches"), discharge("x86_64.float_branches")
    assert (wrong.status, right.status) == (Status.REFUTED, Status.PROVED)
    for part in ("aarch64: FloatBranch less, true, f0, f0", "(nan)", "fcmp d0, d0", "flags = {c v}", "next address"):
        assert part in wrong.detail


FAULTS = {
    "parity is ignored": (
        "x86_64.float_branches",
        Patch(f"{X86}:branch_float", "head + x86.skip_if(Cc.P, x86.JUMP_IF_SIZE)", "head"),
        "(nan)",
    ),
    "a product's overflow is read from the wrong flag": (
        "x86_64.checked_arithmetic",
        Patch(f"{X86}:compute_checked", "Cc.O", "Cc.B"),
        "next address",
    ),
    "a product's upper word is never computed": (
        "aarch64.checked_arithmetic",
        Patch(f"{ARM}:compute_checked", "a64.binary(Binary.SMULH, TEMPORARY, left, other) + ", ""),
        "cmp x17, x1, asr #63",
    ),
    "a product's overflow is missed": (
        "x86_64.checked_arithmetic",
        Patch(f"{X86}:compute_checked", "right), Cc.O", "right) + (x86.test(dst, dst) * (op is IntOp.MUL)), Cc.O"),
        "ComputeChecked mul",
    ),
    "a difference clobbers its right operand": (
        "x86_64.arithmetic",
        Patch(f"{X86}:arithmetic", "if dst != other or dst == left:", "if True:"),
        "r0: the LIR says",
    ),
    "a borrowed float register is not given back": (
        "x86_64.float_arithmetic",
        Patch(f"{X86}:compute_float", "x86.movq_to_float(left, RAX)", 'b""'),
        "f1: the LIR says",
    ),
    "a remainder borrows one of the LIR's registers": (
        "aarch64.division",
        Patch(f"{ARM}:remainder", "return setup + ", "return setup + move(REGISTERS[Reg.FUEL], divisor) + "),
        "fuel: the LIR says",
    ),
    "a stub's label is never bound": (
        "x86_64.stubs_as_assembled",
        Patch("refjit.codegen.boxing:box_stub", "heap, Store(", "Store("),
        "never bound",
    ),
    "a guard's rare path is never bound": (
        "aarch64.sequences_as_assembled",
        Patch("refjit.codegen.code:_OutOfLine.__enter__", "[self.label]", "[]"),
        "never bound",
    ),
    "a dividend is not sign-extended": ("x86_64.division", Patch(f"{X86}:compute", "+ x86.CQO", ""), "idiv"),
    "one base register lacks its SIB byte": (
        "x86_64.loads_and_stores",
        Patch(f"{X86_BYTES}:_indirect", "base & 7 == RSP", "base == RSP"),
        "[link]",
    ),
    "an immediate one past the edge is taken for short": (
        "aarch64.arithmetic",
        Patch(f"{ARM_BYTES}:add_immediate", "value <= 0xFFF", "value <= 0x1000"),
        "0x1000",
    ),
    "a far offset loses its low bits": (
        "aarch64.loads_and_stores",
        Patch(f"{ARM}:access", "TEMPORARY, rest)", "TEMPORARY, 0)"),
        "load address",
    ),
    "a far branch is not inverted": (
        "aarch64.branches",
        Patch(f"{ARM}:jump_if", "cc.inverse", "cc"),
        "next address",
    ),
    "scratch work is done in a register that the host expects kept": (
        "aarch64.loads_and_stores",
        Patch(f"{ARM}:in_register", "(OPERAND, operand.value), OPERAND)", "(19, operand.value), 19)"),
        "x19: the LIR says",
    ),
    "saved registers are restored in the wrong order": (
        "x86_64.calling_convention",
        Patch(f"{X86}:lower", "reversed(CALLEE_SAVED)", "CALLEE_SAVED"),
        "rbx: the LIR says",
    ),
}


@pytest.mark.thorough(one_in=3)
@pytest.mark.parametrize(("theorem", "patch", "shown"), FAULTS.values(), ids=FAULTS)
def test_a_planted_fault_is_refuted(theorem, patch, shown):
    with patched(patch):
        result = discharge(theorem)
    assert result.status is Status.REFUTED, result.detail
    assert shown in result.detail


def test_a_register_that_lives_in_scratch_is_refuted(monkeypatch):
    monkeypatch.setitem(x86_64.REGISTERS, Reg.FUEL, 2)
    monkeypatch.setitem(aarch64.REGISTERS, Reg.FUEL, aarch64.OPERAND)
    assert "distinct machine registers" in discharge("x86_64.moves").detail
    assert "fuel" in discharge("aarch64.moves").detail


def test_a_counterexample_that_unicorn_does_not_confirm_is_no_verdict(monkeypatch):
    monkeypatch.setitem(x86_64_semantics.CONDITIONS, "je", x86_64_semantics.CONDITIONS["jne"])
    result = discharge("x86_64.branches")
    assert result.status is Status.UNKNOWN
    assert "in unicorn, the code does what the operation says" in result.detail


def test_an_instruction_with_no_meaning_is_no_verdict():
    with patched(Patch(f"{X86}:move", 'else b""', 'else b"\\x90"')):
        result = discharge("x86_64.moves")
    assert result.status is Status.UNKNOWN
    assert "`nop` has no meaning" in result.detail


MISS, HEAD = Label("miss"), Label("head")
GUARDED = [
    lir.Enter(),
    HEAD,
    lir.Load(Reg.A, Mem(Reg.STATE, 8)),
    lir.Branch(Condition.NO_BITS, Reg.A, Imm(1), MISS),
    lir.FloatBranch(FloatCondition.EQUAL, True, FA, FB, HEAD),
    lir.LoadAddress(Reg.LINK, MISS),
    lir.Jump(0x1000),
    MISS,
    lir.Leave(),
]


@each_isa
def test_an_assembly_is_validated(isa):
    result = decide(Validator(backend(isa)).assembly(GUARDED, assemble(backend(isa), GUARDED, 0x2000)))
    assert (result.status, result.cases) == (Status.PROVED, len(GUARDED))


def test_an_assembly_with_far_links_is_validated():
    ops = [*GUARDED[:-2], *[lir.Store(Mem(Reg.A, 0x1234_5678), Imm(0x1234_5678_9ABC_DEF0))] * 38_000, *GUARDED[-2:]]
    assembly = assemble(backend("aarch64"), ops, 0x2000)
    assert len(assembly.code) > backend("aarch64").near_reach
    assert decide(Validator(backend("aarch64")).assembly(ops, assembly)).status is Status.PROVED


@each_isa
def test_an_unbound_miss_label_is_refuted_even_if_the_assembler_lets_it_pass(isa):
    ops = [op for op in GUARDED if op is not MISS]
    results = [decide(Validator(backend(isa)).sequence(ops, 0x2000))]
    with patched(
        Patch("refjit.codegen.assembler:resolve", "    if target not in", "    return 0\n    if target not in")
    ):
        results.append(decide(Validator(backend(isa)).assembly(ops, assemble(backend(isa), ops, 0x2000))))
    for result in results:
        assert result.status is Status.REFUTED
        assert "'miss' is used but never bound" in result.detail


@each_isa
@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("address + size, link", "address + size - len(lowered.head), link", "next address"),
        ("addresses[op] = address + size", "addresses[op] = address + size + 4", "not where it is said to be"),
        ("_MEMO_KEYS[kind](op) if kind in _MEMO_KEYS else op", "kind", "the LIR says"),
    ],
)
def test_a_fault_in_the_assembler_is_refuted(isa, old, new, shown):
    with patched(Patch("refjit.codegen.assembler:_lay_out", old, new)):
        result = decide(Validator(backend(isa)).sequence([*GUARDED, lir.Load(Reg.B, Mem(Reg.STATE, 8))], 0x2000))
    assert result.status is Status.REFUTED
    assert shown in result.detail


def store(offset, value):
    return lir.Store(Mem(Reg.FRAME, offset), Imm(value))


def code_of(isa, op, address=0x2000):
    return assemble(backend(isa), [op], address).code


@each_isa
def test_one_query_covers_the_numbers_of_a_general_form(isa):
    result = decide(Validator(backend(isa)).sequence([store(8 * n, 1001 + n) for n in range(1, 40)], 0x2000))
    assert (result.status, result.cases, result.queries) == (Status.PROVED, 39, 1)


@each_isa
@pytest.mark.parametrize(
    ("op", "coded"),
    [
        (store(16, 24), store(32, 24)),
        (store(16, 24), store(16, 32)),
        (store(16, 24), store(24, 16)),
        (store(16, 24), store(16, 16)),
        (store(16, 16), store(16, 24)),
        (store(16, 24), store(16, -24)),
        (store(16, 24), store(-16, 24)),
        (lir.Move(Reg.A, Imm(24 + (1 << 32))), lir.Move(Reg.A, Imm(24))),
        (lir.Compute(IntOp.ADD, Reg.A, Reg.A, Imm(24)), lir.Compute(IntOp.ADD, Reg.A, Reg.A, Imm(-24))),
    ],
)
def test_right_code_does_not_vouch_for_code_with_other_numbers(isa, op, coded):
    validator = Validator(backend(isa))
    assert decide(validator.sequence([op, coded], 0x2000)).status is Status.PROVED
    assert decide(validator.operations([Emitted(op, code_of(isa, coded), 0x2000)])).status is Status.REFUTED


@each_isa
@pytest.mark.parametrize("op", [lir.LoadAddress(Reg.A, MISS), lir.Move(Reg.A, Imm(0x2000))], ids=["label", "number"])
def test_code_that_reads_the_pc_is_judged_again_in_another_place(isa, op):
    code = assemble(backend(isa), [MISS, lir.LoadAddress(Reg.A, MISS)], 0x2000).code
    validator, target = Validator(backend(isa)), 0x2000 if lir.target_of(op) else 0
    statuses = [decide(validator.operations([Emitted(op, code, at, target)])).status for at in (0x2000, 0x3000)]
    assert statuses == [Status.PROVED, Status.REFUTED]
