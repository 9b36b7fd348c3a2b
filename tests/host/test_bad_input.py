"""Bad input gets a diagnostic and a status, and the user's files stay as they were."""

import pytest

MAIN = "int main() {}\n"
TWO_KERNELS = """\
#include <cstdio>
%s
__global__ void good(int *x) { *x = 7; }
__global__ void bad(int *x) {
    %s
}
int main() {
    int *d, x = 0;
    cudaMalloc(&d, 4);
    good<<<1, 1>>>(d);
    cudaMemcpy(&x, d, 4, cudaMemcpyDeviceToHost);
    printf("good %%d\\n", x);
    bad<<<1, 1>>>(d);
    cudaDeviceSynchronize();
    puts("went on");
}
"""
DEEP = {
    "sum": "x = " + "+".join(["x"] * 100_000) + ";",
    "not": "x = " + "!" * 20_000 + "x;",
    "parentheses": "x = " + "(" * 5_000 + "x" + ")" * 5_000 + ";",
    "else-if": "".join(f"if (x == {n}) x = 1; else " for n in range(10_000)) + "x = 0;",
}


@pytest.mark.parametrize(
    ("source", "files", "expected"),
    [
        ('#include "gone.h"\n' + MAIN, {}, "main.cu:1:10: error[E103]: 'gone.h' file not found"),
        ("int main() {\n  return 1 +;\n}\n", {}, "main.cu:2:13: error[E104]"),
        ('#include "a.h"\n' + MAIN, {"a.h": b"\nint a = ;\n"}, "a.h:2:9: error[E104]"),
        (b"\x7fELF\0\0\1", {}, "main.cu: error[E102]"),
        ('#include "a.h"\n' + MAIN, {"a.h": b"\x89PNG\0"}, "a.h: error[E102]"),
    ],
    ids=["missing header", "syntax", "syntax in a header", "binary", "binary header"],
)
def test_invalid_input_writes_nothing(cuda, source, files, expected):
    translated = cuda.translate(source, files=files)
    assert translated.status == 2
    assert expected in translated.stderr
    given = {"main.cu": source.encode() if isinstance(source, str) else source, **files}
    assert {path.name: path.read_bytes() for path in cuda.folder.iterdir()} == given


def test_a_missing_file(cuda):
    result = cuda.cu2cl("translate", "gone.cu", "-o", "out")
    assert result.returncode == 2
    assert "gone.cu: error[E101]" in result.stderr
    assert list(cuda.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("header", "statement", "code", "line"),
    [
        ("", "x = *new int[2][2]{{1}};", "E203", 5),
        ("", "*x = __isGlobal(x);", "E201", 5),
        ("#include <cute/tensor.hpp>", "*x = cute::thread0();", "E202", 5),
    ],
    ids=["construct", "name", "header"],
)
def test_an_untranslated_kernel_fails_alone(cuda, header, statement, code, line):
    source = TWO_KERNELS % (header, statement)
    translated = cuda.translate(source)
    assert translated.status == 1
    assert any(
        text.startswith(f"main.cu:{line}:") and f"error[{code}]" in text
        for text in translated.stderr.splitlines()
    ), translated.stderr
    assert f"CU2CL {code}" in translated.text("main.cl")
    assert (cuda.folder / "main.cu").read_text() == source

    result = cuda.cu2cl("run", "main.cu")
    assert result.stdout == "good 7\n"
    assert result.returncode != 0
    assert "kernel bad cannot run" in result.stderr


def test_an_unsupported_runtime_call_is_marked_on_its_line(cuda):
    translated = cuda.translate("int main() {\n  cudaIpcCloseMemHandle(0);\n}\n")
    assert translated.status == 1
    assert "main.cu:2:3: error[E201]" in translated.stderr
    assert "  cudaIpcCloseMemHandle(0); /* CU2CL E201: " in translated.text("main.cpp")


@pytest.mark.slow
@pytest.mark.parametrize("qualifier", ["", "__global__"], ids=["host", "device"])
@pytest.mark.parametrize("shape", DEEP)
def test_deep_nesting_is_translated_or_named(cuda, monkeypatch, qualifier, shape):
    monkeypatch.setenv("CU2CL_PARSE_SECONDS", "5")
    source = f"{qualifier} void f(int x) {{ {DEEP[shape]} }}\n{MAIN}"
    translated = cuda.translate(source)
    assert "Traceback" not in translated.stderr
    assert translated.out.exists() == (translated.status in (0, 1))
    assert translated.status == 0 or "nest" in translated.stderr, translated.stderr[:500]
    assert len(translated.stderr) < 5_000
    assert (cuda.folder / "main.cu").read_text() == source


@pytest.mark.slow
def test_an_edited_kernel_that_does_not_build_stops_the_program(cuda):
    translated = cuda.translate(TWO_KERNELS % ("", "*x = 8;"))
    text = translated.text("main.cl").replace("*x = 7;", "*x = misspelt;")
    (translated.out / "main.cl").write_text(text)
    line = text.count("\n", 0, text.index("misspelt")) + 1
    built = cuda.build("make -j2 -C out LIBRARY_FLAGS=-O0")
    assert built.returncode == 0, built.stderr

    result = cuda.execute([translated.out / "main"])
    assert result.returncode != 0
    assert result.stdout == ""
    assert f"main.cl:{line}:" in result.stderr
    assert "misspelt" in result.stderr
