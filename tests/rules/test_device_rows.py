"""The device rows are valid OpenCL C, with the types, layouts and values that CUDA gives them."""

import itertools
import re

import numpy as np
import pyopencl as cl
import pytest

from cu2cl.frontend.parser.declarations import half_header
from cu2cl.rules.model import Effect, Grade, Rule, RuleKind, RuleTable

from .opencl import LIBRARY_DIR, Device, opencl_call, opencl_type

ELEMENT_SIZES = {"char": 1, "short": 2, "int": 4, "long": 8, "longlong": 8, "float": 4, "double": 8}
REALS = ("float", "double")
VECTOR = re.compile(r"u?(char|short|int|long|longlong|float|double)([1-4])(?:_(16|32)a)?")

# `type_of(e).is_T` compiles only if e has type T. NVIDIA's compiler mishandles _Generic.
TYPE_OF = "".join(
    f"struct of_{name} {{ int is_{name}; }};"
    f"CU2CL_OVERLOAD struct of_{name} type_of({name} x) {{ return (struct of_{name}){{0}}; }}\n"
    for element in ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", *REALS)
    for name in (element, element + "2", element + "4")
)


def supported(rules: RuleTable, kind: RuleKind) -> list[Rule]:
    return [r for r in rules.rules if r.kind is kind and r.grade is not Grade.UNSUPPORTED]


def cuda_layout(name: str) -> tuple[int, int]:
    """Size and alignment, as the CUDA programming guide tabulates them."""
    match = VECTOR.fullmatch(name)
    assert match
    element, count = ELEMENT_SIZES[match[1]], int(match[2])
    alignment = element if count % 2 else min(element * count, 16)
    return element * count, int(match[3] or alignment)


def calls(rule: Rule) -> list[str]:
    """A call for each combination of address spaces that the row's pointers may have."""
    assert rule.signature
    choices = []
    for parameter in map(opencl_type, rule.signature.parameters):
        spaces = ["__global", "__local"] + ["__private"] * (not rule.name.startswith("atomic"))
        spaces += ["__constant"] * parameter.startswith("const")
        pointers = [f"({space} {parameter})address" for space in spaces]
        choices.append(pointers if "*" in parameter else [f"({parameter})1"])
    return [opencl_call(rule, arguments) for arguments in itertools.product(*choices)]


@pytest.mark.parametrize("last", [[], ["aliasing"]])
def test_every_function_compiles_with_its_declared_result_type(
    device: Device, rules: RuleTable, last: list[str]
) -> None:
    rows = [
        r for r in supported(rules, RuleKind.FUNCTION) if not r.effects & {Effect.LOG, Effect.HEAP}
    ]
    checks = []
    for rule in rows:
        if not rule.signature or half_header(rule):
            continue
        # OpenCL's tests give an int where C++'s give a bool; both are 0 or 1.
        result = opencl_type(rule.signature.result).replace("bool", "int")
        for call in calls(rule):
            checks.append(f"{call};" if "void" in result else f"(void)type_of({call}).is_{result};")
    body = "\n".join(checks)
    scratch = "__local int *cu2cl_votes, __local cu2cl_warps_t *cu2cl_warps"
    source = f"static void unused(size_t address, {scratch}) {{\n{body}\n}}"
    source += "__kernel void test(void) {}"
    device.build([*sorted({rule.library for rule in rows}), *last], TYPE_OF + source)
    assert len(checks) > len(rows)


def test_a_wrong_result_type_would_be_noticed(device: Device) -> None:
    with pytest.raises(cl.Error, match="is_int"):
        device.build([], TYPE_OF + "int wrong(void) { return type_of(abs(1)).is_int; }")


@pytest.mark.parametrize("library", sorted(path.stem for path in LIBRARY_DIR.glob("*.cl")))
def test_each_part_stands_alone_under_users_macros(device: Device, library: str) -> None:
    macros = "".join(f"#define {name} 1\n" for name in ["N", "M", "T", "V", "SIZE", "WIDTH"])
    text = (LIBRARY_DIR / f"{library}.cl").read_text()
    assert "SPDX-License-Identifier: 0BSD" in text.partition("\n")[0]
    assert max(map(len, text.splitlines())) <= 100
    device.build([library], "__kernel void test(void) {}", prefix=macros)


def test_types_have_cudas_layout(device: Device, rules: RuleTable) -> None:
    rows = {rule.name: rule.replacement for rule in supported(rules, RuleKind.TYPE)}
    expected = {name: cuda_layout(name) for name in rows if VECTOR.fullmatch(name)}
    assert len(expected) == 12 * 4 + 5 * 2
    expected |= {"dim3": (12, 4), "cudaPitchedPtr": (32, 8), "cudaExtent": (24, 8)}
    expected |= {"cudaPos": (24, 8), "long long": (8, 8), "uint16_t": (2, 2), "int8_t": (1, 1)}
    body = "".join(
        f"*out++ = sizeof({rows[name]}); *out++ = __alignof__({rows[name]});" for name in expected
    )
    every_type = "".join(f"CU2CL_ASSERT_SIZE({t}, sizeof({t}));" for t in rows.values())
    out = np.zeros((len(expected), 2), np.int32)
    source = f"{every_type} __kernel void test(__global int *out) {{ {body} }}"
    device.run(["vectors", "half", "bfloat16"], source, out, grid=(1, 1))
    assert dict(zip(expected, map(tuple, out.tolist()), strict=True)) == expected


def test_a_wrong_size_stops_the_build(device: Device) -> None:
    with pytest.raises(cl.Error, match="size of float3 differs"):
        device.build([], "CU2CL_ASSERT_SIZE(float3, 12);")


def test_constructors_fill_their_type_in_order(device: Device, rules: RuleTable) -> None:
    body, expected = "", []
    for rule in supported(rules, RuleKind.TYPE):
        if match := VECTOR.fullmatch(rule.name):
            values = list(range(1, int(match[2]) + 1))
            (maker,) = rules.rows(RuleKind.FUNCTION, f"make_{rule.name}")
            body += f"{{ {rule.replacement} v = {opencl_call(maker, list(map(str, values)))};"
            body += "".join(f"*out++ = v.{field};" for field in "xyzw"[: len(values)]) + "}\n"
            expected += values
    out = np.zeros(len(expected), np.int32)
    device.run(["vectors"], f"__kernel void test(__global int *out) {{ {body} }}", out, grid=(1, 1))
    assert out.tolist() == expected


def test_builtins_have_cudas_values(device: Device, rules: RuleTable) -> None:
    expected = {
        "threadIdx.x - 3": 2**32 - 1,
        "blockIdx.x * blockDim.x + gridDim.x": 5,
        "blockDim.y + gridDim.z + threadIdx.z": 2,
        "(threadIdx).x + 10 * (blockIdx).x + 100 * (blockDim).x + 1000 * (gridDim).x": 2312,
        "warpSize + __CUDA_ARCH__": 732,
        "offsetof(struct padded, last) + alignof(struct padded)": 32,
        "(__local int *)0 == nullptr": 1,
        "LLONG_MIN": -(2**63),
        "INT8_MIN + UINT16_MAX + (long)UINT32_MAX": -128 + 65535 + 2**32 - 1,
        "sizeof(M_PI) + sizeof(CUDART_PI_F) + sizeof(CUDART_INF) + sizeof(CUDART_NAN)": 28,
    }

    def translate(text: str) -> str:
        def builtin(match: re.Match[str]) -> str:
            rule = rules.find(RuleKind.BUILTIN, match[0])
            return rule.replacement if rule else match[0]

        return re.sub(r"\w+(\.[xyz])?", builtin, text)

    constants = [r.replacement for r in supported(rules, RuleKind.BUILTIN) if not r.library]
    takes_arguments = ("CU2CL_ALIGN", "CU2CL_OFFSETOF", "__alignof__")
    source = f"""
        struct padded {{ char first; {translate("__align__(16)")} int last; }};
        __kernel void test(__global long *out) {{
            {"".join(f"(void){text};" for text in constants if text not in takes_arguments)}
            if (get_global_id(0) != 5) return;
            {"".join(f"*out++ = {translate(text)};" for text in expected)}
        }}"""
    out = np.zeros(len(expected), np.int64)
    device.run([], source, out, grid=(2, 3))
    assert dict(zip(expected, out.tolist(), strict=True)) == expected


def test_rounded_operations_are_not_fused(device: Device) -> None:
    source = """
        __kernel void test(__global float *v) {
            v[2] = cu2cl_add_rn(v[0] * v[0], v[1]);
            v[3] = cu2cl_mul_rn(v[0], v[0]) + v[1];
            v[4] = cu2cl_sub_rn(cu2cl_mul_rn(v[0], v[0]), -v[1]);
            v[5] = cu2cl_fma_rn(v[0], v[0], v[1]);
        }"""
    values = np.array([1 + 2**-13, -(1 + 2**-12), 9, 9, 9, 9], np.float32)
    device.run(["rounding"], source, values, grid=(1, 1))
    assert values[2:].tolist() == [0, 0, 0, 2**-26]


def test_infinity_and_nan_are_constant_expressions(device: Device) -> None:
    source = """
        __constant double table[] = {INFINITY, HUGE_VALF, -HUGE_VAL, NAN, sizeof(NAN + INFINITY)};
        __kernel void test(__global double *out) {
            out[get_global_id(0)] = table[get_global_id(0)];
        }"""
    out = np.zeros(5)
    device.run([], source, out, grid=(5, 1))
    np.testing.assert_equal(out, [np.inf, np.inf, -np.inf, np.nan, 4])
    assert not np.signbit(out[3])


def test_compiler_builtins_keep_their_values(device: Device, rules: RuleTable) -> None:
    def call(name: str, *arguments: str) -> str:
        return opencl_call(rules.rows(RuleKind.FUNCTION, f"__builtin_{name}")[0], arguments)

    source = f"""
        __kernel void test(__global double *out) {{
            {call("assume", "out != NULL")};
            if (out[0] > 1) {call("unreachable")};
            out = {call("assume_aligned", "out", "8", "0")};
            out[0] = {call("expect", "out[0] == 0", "0")};
            out[1] = {call("inf")} + {call("inff")} + {call("huge_val")} + {call("huge_valf")};
            out[2] = {call("nan", '""')};
            out[3] = {call("nanf", '""')};
        }}"""
    out = np.zeros(4)
    device.run(["math", "memory"], source, out, grid=(1, 1))
    np.testing.assert_equal(out, [1, np.inf, np.nan, np.nan])
