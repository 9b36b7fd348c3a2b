"""The output is still the user's code. These checks share no code with the translator."""

import re
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
PROGRAMS = [
    path
    for pattern in ("tests/programs/*/*", "rodinia_samples/*")
    for path in sorted(REPOSITORY.glob(pattern))
    if path.is_dir()
]
HOST_SUFFIXES = {".cu": ".cpp", ".cuh": ".hpp", ".h": ".h", ".cpp": ".cpp", ".c": ".c"}
COMMENT_OR_LITERAL = re.compile(
    rb"""(//(?:\\\r?\n|[^\r\n])*|/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'""", re.DOTALL
)
CUDA = re.compile(rb"cuda[A-Z]|\bCUDA|\b__\w+__\b|<< ?<|>> ?>|#\s*include")
DEVICE_CODE = re.compile(rb"(template\s*<[^;{}]*>\s*)?[^\n;{}]*\b__(global|device|shared)__\b")
DEFINES_KERNEL = re.compile(rb"#define (\w+)(?:\\\n|[^\n])*__global__")

# A line's last comment says where it must be found unchanged: on the Host, the Device or Both.
COMMENTED = """\
/* Licence: caf\xe9,\t
 * second line. */
#include <cstdio>  // H
#define TWICE(x) /* inside a macro */ \\
\t((x) + (x))  // B

// About the struct.
struct Pair {  // B
\tint a, /* between fields */ b;  // B
};  // H

/** Before a helper. */
static /* q1 */ __device__ /* q2 */ int /* q3 */ helper(int v /* parameter */) {  // brace
\t// Continued \\
\t   on the next line.
\tint   w = v  *  3;\t// D
\treturn TWICE( w ) /* operand */ + 1;  // D
}  // after a helper
__device__ int unused(int v);  /* after a prototype */

template </* t1 */ class T /* t2 */>  // t3
__device__ T same(T v) { return /* in a template */ v; }
template <class T> __device__ T never(T v) { return v; /* in an unused template */ }

__constant__ int table[2] = {1, /* in an initialiser */ 2};  // after a variable
__shared__ int scratch[4];  // after a shared variable

// Before a kernel.
__global__ void /* k1 */ __launch_bounds__(/* k2 */ 32) fill(int *out,  // first parameter
                     Pair pair)  // last parameter
{  // opening
\t__shared__ int tile[/* size */ 4];  /* a tile */
\tint i = /* b1 */ threadIdx.x /* b2 */;
\tif (i > 3) return;  // early
\ttile[i] = scratch[i] = table[/* index */ 1];
\t__syncthreads(/* nothing */);
#if 0
\tnot code // in a dead arm
#endif
\tint sum  =  pair.a+pair.b ;  // D
\tatomicAdd(/* a1 */ out, /* a2 */ same</* a3 */ int>(sum) + helper(tile[0]) /* a4 */);
\tif (i < 0) printf(/* p1 */ "%f" /* p2 */, sqrtf(/* m1 */ 2) /* p3 */);
\tfloat2 v = make_float2(/* v1 */ 1, /* v2 */ static_cast<float /* c1 */>(/* c2 */ i));
\t/* closing */ }

int main( ) {  // H
\tconst char *text = "cudaMalloc k<<<1, 1>>>() // not a comment";  // H
\tint *d,h = 0 ;   // H
\tcudaMalloc(&d, /* bytes */ 4); cudaMemset(d, 0, 4);  // cudaMalloc in a comment
\tfill /* l1 */ <<< /* l2 */ 1,  // l3
\t    4 /* l4 */ >>> /* l5 */ (d, Pair{1, 2});
\tcudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
\tprintf("%d %.10s", h, text);  // H
}  // H"""


def comments(text: bytes) -> list[bytes]:
    return [match[1] for match in COMMENT_OR_LITERAL.finditer(text) if match[1]]


def plain_host_lines(text: bytes) -> list[bytes]:
    """The lines of code that hold nothing of CUDA and lie outside device functions."""
    code = COMMENT_OR_LITERAL.sub(lambda match: re.sub(rb"[^\n]", b" ", match[0]), text)
    masked = bytearray(code)
    for match in DEVICE_CODE.finditer(code):
        end, depth = match.end(), 0
        while end < len(code) and (depth or code[end - 1] not in b";}"):
            depth += (code[end] == ord("{")) - (code[end] == ord("}"))
            end += 1
        masked[match.start() : end] = re.sub(rb"[^\n]", b"@", code[match.start() : end])
    for name in DEFINES_KERNEL.findall(code):  # a use of one of these is device code too
        masked = masked.replace(name, b"@")
    for match in re.finditer(rb"\n[^\n]*(?=\n\s*<<<)", code):  # a launch begins at its name
        masked[match.start() + 1] = ord("@")
    pairs = zip(text.split(b"\n"), masked.split(b"\n"), strict=True)
    return [
        line for line, bare in pairs if bare.strip() and not CUDA.search(bare) and b"@" not in bare
    ]


def out_of_order(lines: list[bytes], text: bytes) -> bytes | None:
    """The first of the lines that the text lacks, when both are read from the top."""
    remaining = iter(text.split(b"\n"))
    return next((line for line in lines if line not in remaining), None)


def contents(folder: Path) -> dict[Path, bytes]:
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    "folder",
    [
        pytest.param(path, marks=[pytest.mark.slow, pytest.mark.exhaustive] * bool(index % 3))
        for index, path in enumerate(PROGRAMS)
    ],
    ids=lambda path: path.name,
)
def test_comments_and_lines_survive_and_the_bytes_repeat(cuda, folder):
    shutil.copytree(folder, cuda.folder / "elsewhere" / folder.name)
    for seed, source in [("1", folder), ("2", f"elsewhere/{folder.name}")]:
        result = cuda.cu2cl("translate", source, "-o", seed, env={"PYTHONHASHSEED": seed})
        assert result.returncode == 0, result.stderr
    output = contents(cuda.folder / "1")
    assert output == contents(cuda.folder / "2")

    sources = {p: text for p, text in contents(folder).items() if p.suffix in HOST_SUFFIXES}
    assert any(map(plain_host_lines, sources.values()))
    for path, text in sources.items():
        host = output[path.with_suffix(HOST_SUFFIXES[path.suffix])]
        both = host + output.get(path.with_suffix(".cl"), b"")
        assert [c for c in comments(text) if both.count(c) < text.count(c)] == []
        ending = b"\r\n" if b"\r\n" in text else b"\n"  # a last line gets one, if code follows
        whole, written = (each.removesuffix(ending) + ending for each in (text, host))
        assert out_of_order(plain_host_lines(whole), written) is None


@pytest.mark.parametrize(
    ("start", "newline", "encoding"),
    [(b"", "\n", "latin-1"), (b"\xef\xbb\xbf", "\r\n", "utf-8")],
    ids=["latin-1", "bom-crlf"],
)
def test_a_heavily_commented_file(cuda, start, newline, encoding):
    text = start + COMMENTED.replace("\n", newline).encode(encoding)
    translated = cuda.translate(text)
    assert translated.status == 0, translated.stderr
    host, device = ((translated.out / name).read_bytes() for name in ("main.cpp", "main.cl"))

    assert [c for c in comments(text) if c not in host + device] == []
    lines = (text + newline.encode()).split(b"\n")
    for output, marks in [(host, (b"// H", b"// B")), (device, (b"// D", b"// B"))]:
        assert out_of_order([ln for ln in lines if ln.rstrip().endswith(marks)], output) is None
        assert set(re.findall(rb"\r?\n", output)) == {newline.encode()}
    assert host.startswith(lines[0])
    assert cuda.cu2cl("run", "main.cu").stdout == "64 cudaMalloc"


def test_mixed_line_ends_and_a_missing_last_one_are_kept(cuda):
    header = b"// one\r\nint twice(int);\n\t// no line end"
    source = '#include "a.h"\n__global__ void k() {\n  int a = 1;\r\n  /* x\r\n y */\n}\n'
    translated = cuda.translate(source, files={"a.h": header})
    assert (translated.out / "a.h").read_bytes() == header
    assert "{\n  int a = 1;\r\n  /* x\r\n y */\n}" in translated.text("main.cl")


def test_the_checks_notice_a_change():
    text = b"int a;\n__global__ void k() {\n  int b;\n}\nint c; // cudaFree\n"
    assert plain_host_lines(text) == [b"int a;", b"int c; // cudaFree"]
    assert out_of_order([b"a", b"b"], b"b\na") == b"b"
    assert out_of_order([b"a"], b"a\r\n") == b"a"
