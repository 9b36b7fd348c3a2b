"""What excuses a correct translation must not let a wrong one match."""

import pytest

from cu2cl import Verdict

SCALE = "\n__global__ void scale(float *x, float k) { x[threadIdx.x] *= k; }\n"
SCALING = "scale<<<1, 64>>>(upload(std::vector<float>(64, 1)), 2.5f);"
STEP = """
    __global__ void advance(float *x, float dt) { x[threadIdx.x] += dt; }
    int main() {
        float *x = upload(std::vector<float>(64, 300));
        for (int i = 0; i < 5; i++) advance<<<1, 64>>>(x, 0.001f);
    }"""
# Its translation, with ROUNDED planted, differs in the last bits on any device.
INEXACT = """
    __global__ void third(float *x) { x[threadIdx.x] = (threadIdx.x + 1) * 0.33333334f; }
    float *thirds() {
        float *x = upload(std::vector<float>(64));
        third<<<1, 64>>>(x);
        return x;
    }"""
ROUNDED = "main.cl", "0.33333334f", "0.3333334f"


def planted(program, source, *edits, **options):
    output = program.write(source).edit(*edits[0])
    for name, old, new in edits[1:]:
        text = (output / name).read_text()
        assert text.count(old) == 1
        (output / name).write_text(text.replace(old, new))
    return program.verify(translated=output, **options)


def first(result):
    assert result.verdict is Verdict.DIFFER, result
    return result.differences[0].kind, result.differences[0].element


def test_a_wrong_step_is_caught_though_it_is_within_the_tolerance(program):
    assert first(planted(program, STEP, ("main.cl", "+= dt", "-= dt"))) == ("kernel", "x[0]")
    assert first(planted(program, STEP, ("main.cpp", "0.001f", "0.002f"))) == ("input", "dt")


def test_drift_that_grows_is_not_passed_over(program):
    source = """
        __global__ void grow(float *x) { *x = *x * *x * 1.0000001f; }
        int main() {
            float *x = upload<float>({1});
            for (int i = 0; i < 16; i++) grow<<<1, 1>>>(x);
        }"""
    result = planted(program, source, ("main.cl", "1.0000001f", "1.0000002f"))
    assert result.verdict is Verdict.UNCHECKED
    assert "have spread" in result.reason


@pytest.mark.parametrize("limit", [0, 100])
def test_what_is_printed_before_a_launch_is_not_its_result(program, limit):
    source = SCALE + f'int main() {{ printf("n = 64\\n"); {SCALING} LATER }}'
    assert program.write(source.replace("LATER", "")).verify(trace_limit=limit).status == 3
    later = source.replace("LATER", 'puts("PASS");')
    assert program.write(later).verify(trace_limit=limit).status == 0


def test_reading_a_property_excuses_no_float_argument(program):
    source = SCALE + f"int main() {{ size_t a, b; cudaMemGetInfo(&a, &b); {SCALING} }}"
    assert first(planted(program, source, ("main.cpp", "2.5f", "7.5f"))) == ("input", "k")


def test_the_order_of_atomics_excuses_no_later_argument(program):
    source = f"""{SCALE}
        __global__ void append(int *n, int *list) {{
            int i = threadIdx.x;
            list[atomicAdd(n, 1)] = i;
        }}
        int main() {{
            append<<<1, 64>>>(upload<int>({{0}}), upload(std::vector<int>(64)));
            {SCALING}
        }}"""
    reversal = "main.cl", "int i = ", "int i = 63 - "
    assert first(planted(program, source, reversal, ("main.cpp", "2.5f", "7.5f"))) == ("input", "k")
    # With nothing printed, the values may as well be in the wrong places.
    assert planted(program, source, reversal).verdict is Verdict.UNCHECKED


def test_launches_that_were_not_sampled_excuse_no_constant(program):
    source = f"{INEXACT}{SCALE}int main() {{ for (int i = 0; i < 50; i++) thirds(); {SCALING} }}"
    result = planted(program, source, ROUNDED, ("main.cpp", "2.5f", "7.5f"), trace_limit=1 << 20)
    assert first(result) == ("input", "k")


def test_launches_by_host_threads_are_paired_by_their_nearest_inputs(program):
    source = f"""{SCALE}#include <thread>
        int main() {{ for (int i = 0; i < 2; i++) std::thread([] {{ {SCALING} }}).join(); }}"""
    assert first(planted(program, source, ("main.cpp", "2.5f", "7.5f"))) == ("input", "k")


def test_a_kernel_that_is_not_replayed_is_judged_after_rounding(program):
    source = f"""{INEXACT}
        __global__ void count(float *x) {{
            static __device__ int calls;
            if (!threadIdx.x) calls++;
            x[threadIdx.x] += 11;
        }}
        int main() {{ count<<<1, 64>>>(thirds()); }}"""
    assert planted(program, source, ROUNDED).verdict is Verdict.MATCH
    assert first(planted(program, source, ROUNDED, ("main.cl", "11", "12"))) == ("kernel", "x[0]")


def test_a_smaller_allocation_is_the_host_codes_fault(program):
    source = """
        __global__ void fill(int *x) { x[threadIdx.x] = 1; }
        int main() { int *x; cudaMalloc(&x, 128); fill<<<1, 32>>>(x); cudaDeviceSynchronize(); }"""
    result = planted(program, source, ("main.cpp", "128", "120"))
    assert first(result) == ("input", None)
    assert result.differences[0].translated == "120 bytes"


def test_a_write_past_an_allocation_is_no_match(program):
    source = """
        __global__ void fill(int *x) { if (threadIdx.x < 25) x[threadIdx.x] = 1; }
        int main() { fill<<<1, 32>>>(upload(std::vector<int>(25))); puts("PASS"); }"""
    result = planted(program, source, ("main.cl", "< 25", "<= 25"))
    assert result.verdict is Verdict.UNCHECKED
    assert "writes outside the memory of x" in result.reason


@pytest.mark.parametrize(("value", "status"), [("x[threadIdx.x]", 1), ("x[threadIdx.x] * 1.0f", 3)])
def test_rounding_turns_a_comparison_only_after_arithmetic(program, value, status):
    source = f"""
        __global__ void flag(const float *x, int *y) {{ y[threadIdx.x] = {value} >= 0.3f; }}
        int main() {{ flag<<<1, 2>>>(upload<float>({{0.3f, 1}}), upload<int>({{7, 7}})); }}"""
    assert planted(program, source, ("main.cl", ">= 0.3f", "> 0.3f")).status == status


@pytest.mark.parametrize("sentinel", ["3.4e38f", "1e9f"])
def test_sentinels_do_not_widen_the_tolerance(program, sentinel):
    source = f"""
        __global__ void reach(float *d) {{ d[threadIdx.x] = threadIdx.x ? {sentinel} : 0.0f; }}
        int main() {{ reach<<<1, 64>>>(upload(std::vector<float>(64, 1))); }}"""
    assert first(planted(program, source, ("main.cl", "0.0f", "7.0f"))) == ("kernel", "d[0]")


def test_only_the_integers_that_are_cast_are_read_as_floats(program):
    source = """
        __device__ void put(unsigned *to) { *(float *)to = 0.33333334f; }
        __global__ void mix(unsigned *bits, unsigned *hash) { put(bits); *hash = 0x9e3779b9u; }
        int main() { mix<<<1, 1>>>(upload<unsigned>({0}), upload<unsigned>({0})); }"""
    result = planted(program, source, ROUNDED)
    assert (result.status, result.notes) == (
        0,
        ("bits in mix agrees only if it is read as floats",),
    )
    assert first(planted(program, source, ("main.cl", "79b9u", "79bau"))) == ("kernel", "hash[0]")
