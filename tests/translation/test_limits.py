"""What goes over a limit is refused at its line. The limits are lowered, for small inputs."""

import pytest

import cu2cl
from cu2cl import limits
from cu2cl.diagnostics import InputError

OTHER = "__global__ void other(int *x) { *x = 1; }\n"
MIXES = """\
__device__ void leaf(int *a, int *b) { *a = *b; }
__global__ void k(int *g) { __shared__ int s; int p = 0; leaf(g, g); leaf(g, &s); leaf(&s, &p); }
"""
DOUBLING = """\
template <int N, int M> __device__ int f() {
    if constexpr (N == 0) return M; else return f<N - 1, 2 * M>() + f<N - 1, 2 * M + 1>();
}
__global__ void k(int *x) { *x = f<3, 0>(); }
"""
CHAIN = """\
__device__ int a() { return 1; }
__device__ int b() { return a(); }
__device__ int c() { return b(); }
__device__ int d() { return c(); }
__global__ void k(int *x) { *x = d(); }
"""
SUM = "__global__ void k(int x) {\n  x = x + x + x + x + x + x;\n}\n"
ARMS = "__global__ void k(int x) {\n" + "  if (x) return; else\n" * 5 + "  return;\n}\n"


@pytest.fixture
def translate(cuda, monkeypatch):
    def with_limits(source, **lowered):
        for name, value in lowered.items():
            monkeypatch.setattr(limits, name, value)
        cuda.write({"main.cu": source})
        return cu2cl.translate(cuda.folder / "main.cu", cuda.folder / "out", std="c++17")

    return with_limits


@pytest.mark.parametrize(
    ("source", "lowered", "line", "words"),
    [
        (DOUBLING, {"MOST_TEMPLATE_INSTANCES": 14}, 1, "'f' has over 14 instances"),
        (MIXES, {"MOST_VARIANTS": 2}, 1, "over 2 mixes of address spaces"),
        (MIXES, {"SPARE_VARIANTS": 2, "VARIANTS_PER_FUNCTION": 0}, 1, "spaces in all"),
        (CHAIN, {"MOST_CALL_DEPTH": 2}, 4, "calls go over 2 deep"),
        (SUM, {"MOST_NESTING": 5}, 2, "nests over 5 operations"),
        (ARMS, {"MOST_NESTING": 5}, 5, "nest over 5 deep"),
    ],
    ids=["instances", "variants", "all variants", "calls", "expression", "else if"],
)
def test_only_the_kernel_over_a_limit_is_refused(translate, source, lowered, line, words):
    result = translate(source + OTHER, **lowered)
    [error] = result.diagnostics
    assert (error.code.number, error.location.line) == ("E218", line)
    assert words in error.message
    assert (result.kernels, result.failed_kernels) == (2, 1)


def test_the_limits_themselves_are_allowed(translate):
    chain = CHAIN.replace(" k(", " chain(")
    result = translate(DOUBLING + chain, MOST_TEMPLATE_INSTANCES=15, MOST_CALL_DEPTH=4)
    assert (result.kernels, result.diagnostics) == (2, ())


def test_a_long_expansion_is_refused_at_its_use(translate):
    source = "#define A(x) x + x + x\n__global__ void k(int x) {\n  x = A(A(A(x)));\n}\n"
    with pytest.raises(InputError) as raised:
        translate(source, MOST_MACRO_TOKENS=40)
    [error] = raised.value.diagnostics
    assert (error.code.number, error.location.line) == ("E115", 3)


def test_loops_that_nest_too_deeply_to_follow_exactly_are_still_masked(translate):
    loops = "".join(f"for (int i{n} = 0; i{n} < threadIdx.x; ++i{n}) {{ x = 0;" for n in range(30))
    source = f"__global__ void k(int x) {{ {loops} __syncthreads(); x = threadIdx.x; {'}' * 31}"
    result = translate(source)
    assert result.diagnostics == ()
    assert (result.output / "main.cl").read_text().count("volatile bool cu2cl_looping") == 30


def test_warp_operations_that_are_not_followed_to_the_end_get_a_warning(translate):
    source = "\n__global__ void k(int *x) { *x = __shfl_sync(~0u, *x, 0); }\n"
    [warning] = translate(source, MOST_WARP_STEPS=3).diagnostics
    assert (warning.code.number, warning.location.line) == ("W308", 2)
    assert "too many paths" in warning.message


@pytest.mark.parametrize("step", ["fold(s);", "for (int i = 0; i < *x; ++i) s[threadIdx.x] += 1;"])
def test_lockstep_that_is_not_followed_to_the_end_gets_a_warning(translate, step):
    source = f"""\
__device__ void fold(volatile int *s) {{ s[threadIdx.x] += s[threadIdx.x + 1]; }}
__global__ void k(int *x) {{ __shared__ int s[64]; s[threadIdx.x] = 0; {step} }}
"""
    [warning] = translate(source + OTHER, MOST_LOCKSTEP_STEPS=1).diagnostics
    assert (warning.code.number, warning.location.line) == ("W304", 2)
    assert "too many paths" in warning.message
