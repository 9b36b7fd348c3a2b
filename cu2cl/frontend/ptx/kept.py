"""PTX that has no translation. It stays as it is for NVIDIA's compiler, if it can stand alone."""

import re
from collections.abc import Iterator, Sequence

from cu2cl.frontend.ptx.operands import Operand
from cu2cl.frontend.ptx.values import NoTranslationError, uncast
from cu2cl.frontend.reading import Reading
from cu2cl.text.ptx import Instruction, instructions
from cu2cl.tree import build
from cu2cl.tree.nodes import KEPT_PTX, PTX, Kept, Kind, Node

_OPCODES = frozenset(
    """abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra brev
    brkpt brx call clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div
    dp2a dp4a elect ex2 exit fence fma fns getctarank griddepcontrol isspacep istypep ld ldmatrix
    ldu lg2 lop3 mad mad24 madc mapa match max mbarrier membar min mma mov movmatrix mul mul24
    multimem nanosleep neg not or pmevent popc prefetch prefetchu prmt rcp red redux rem rsqrt sad
    selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore stacksave stmatrix sub
    subc szext tanh tcgen05 tensormap testp trap vote wgmma wmma xor""".split()  # noqa: SIM905
)
_VIDEO = re.compile(r"v(add|sub|avrg|absdiff|min|max|shl|shr|mad|set)[24]?")
_TEXTURES = ("tex", "tld4", "txq", "suld", "sust", "sured", "suq")
_SPECIAL = re.compile(
    r"%(\d+|n?(tid|ctaid|warpid|smid|cluster\w*)|lane\w+|gridid|clock\w*|globaltimer\w*|pm\d\w*"
    r"|envreg\d+|\w+_smem_\w+|is_explicit_cluster|current_graph_exec)|WARP_SZ|_"
)
_READ_CARRY = ("addc", "subc", "madc")


def kept_statement(reading: Reading, text: str, operands: Sequence[Operand], reason: str) -> Node:
    """Raises NoTranslationError if no device could run it."""
    code = list(instructions(text))
    if obstacle := next(_obstacles(reading, code), None):
        raise NoTranslationError(obstacle)
    kept = Kept(text, tuple(operand.constraint for operand in operands), reason)
    children = tuple(map(_passed, operands))
    return build.evaluated(Node(Kind.INTRINSIC, children=children, op=PTX, name=KEPT_PTX, ptx=kept))


def _passed(operand: Operand) -> Node:
    """An output goes by its address, so that the passes know that it changes."""
    if operand.is_output:
        return build.bound(operand.node)
    if operand.value is not None and operand.node.kind is not Kind.LITERAL:
        return build.number(operand.value, operand.node.type)
    return uncast(operand.node)


def _obstacles(reading: Reading, code: Sequence[Instruction]) -> Iterator[str]:
    declared = {name.removesuffix("%=") for each in code for name in each.declared}
    for each in code:
        if each.opcode == "?":
            yield f"'{each.operands[0].strip()}' is not a PTX instruction that ends in ';'"
        elif each.base in _TEXTURES:
            yield f"'{each.base}' needs CUDA's own textures and surfaces"
        elif each.is_operation and each.base not in _OPCODES and not _VIDEO.fullmatch(each.base):
            yield f"'{each.base}' is not a PTX instruction that OpenCL's kernels can have"
        for name in {*each.targets, *each.sources} - declared:
            if any(name in scope for scope in reading.frame.ptx_registers):
                yield f"PTX that has no translation cannot share '{name}' with another statement"
            elif not _SPECIAL.fullmatch(name):
                yield f"this PTX names '{name}', which it does not declare"
    if sum((each.opcode == "{") - (each.opcode == "}") for each in code):
        yield "PTX that has no translation cannot share braces with another statement"
    carries = [each for each in code if each.base in _READ_CARRY or "cc" in each.modifiers]
    if carries and (carries[0].base in _READ_CARRY or "cc" in carries[-1].modifiers):
        yield "PTX that has no translation cannot share a carry with another statement"
