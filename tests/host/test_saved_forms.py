"""Sources as editors save them translate like clean ones, and keep their bytes."""

import codecs
import itertools
import json
import re
import sys

import pytest

from cu2cl.diagnostics import InputError
from cu2cl.output.line_ends import with_line_ends
from cu2cl.text.reading import read_saved, read_source

MAIN = """\
// Opening words.
#include <cstdio>
#include "lib/outer.cuh"

#define TWICE(x) \\
\t((x) + (x))
\f
__global__ void fill(int *out) {
\t// A comment.
\tint  kept = 1;

\tkept++;
\tout[threadIdx.x] = TWICE(shifted(threadIdx.x));

\tout[threadIdx.x] += __LINE__ - kept;
}

int main() {
\tint *d, h[2];
\tcudaMalloc(&d, sizeof h);
\tfill<< <1, 2>> >(d);
\tcudaMemcpy(h, d, sizeof h, cudaMemcpyDeviceToHost);
\tprintf("%d %d\\n", h[0], h[1]);
}
"""
CLEAN = {
    "main.cu": MAIN,
    "lib/outer.cuh": '#pragma once\n#include "../inner.h"\n'
    "__device__ int shifted(int x) {\n\t// Größe\n\treturn x + OFFSET;\n}\n",
    "inner.h": "// The offset.\n#define OFFSET 5\n",
}
ODD = "my código \udce9"  # the last byte is not UTF-8


def mixed(text, *ends):
    kinds = itertools.cycle(ends)
    return re.sub(r"\n+", lambda run: next(kinds) * len(run[0]), text).encode()


FORMS = {
    "cr": lambda text: mixed(text, "\r"),
    "crlf-first": lambda text: mixed(text, "\r\n", "\n"),
    "all-ends": lambda text: mixed(text, "\n", "\r", "\r\n"),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "ctrl-z": lambda text: text.encode() + b"\x1a",
}


def translated(cuda, name, files):
    cuda.write({f"{name}/{path}": content for path, content in files.items()})
    result = cuda.cu2cl("translate", name, "-o", f"{name}.out")
    assert result.returncode == 0, result.stderr
    out = cuda.folder / f"{name}.out"
    listed = json.loads((out / "cu2cl.json").read_text())["files"]
    return {f["path"]: (out / f["path"]).read_bytes() for f in listed if f["source"]}, result.stderr


def test_each_form_gives_the_clean_result_with_its_own_line_ends(cuda):
    clean, _ = translated(cuda, "clean", CLEAN)
    for name, save in FORMS.items():
        files = {path: save(text) for path, text in CLEAN.items()}
        output, stderr = translated(cuda, name, files)
        assert {p: text.splitlines() for p, text in output.items()} == {
            p: text.splitlines() for p, text in clean.items()
        }, name
        assert stderr.count("note[N404]") == 3 * name.startswith(("utf-16", "ctrl-z")), name
        saved = files["main.cu"]
        saved = saved.decode("utf-16").encode() if name.startswith("utf-16") else saved
        assert re.search(rb"\t// A comment.*kept\+\+;\s+", saved, re.DOTALL)[0] in output["main.cl"]
        assert re.search(rb"int main.*h\[2\];\s+", saved, re.DOTALL)[0] in output["main.cpp"]


@pytest.mark.slow
def test_verify_reads_them_too_under_odd_paths_and_links(cuda):
    cuda.write(
        {
            f"{ODD}/main.cu": FORMS["utf-16-le"](MAIN),
            f"{ODD}/real lib/outer.cuh": FORMS["ctrl-z"](CLEAN["lib/outer.cuh"]),
            f"{ODD}/kept.txt": FORMS["utf-16-be"](CLEAN["inner.h"].replace("\n", "\r")),
        }
    )
    (cuda.folder / f"{ODD}/lib").symlink_to("real lib")
    (cuda.folder / f"{ODD}/inner.h").symlink_to("kept.txt")
    assert cuda.cu2cl("run", ODD).stdout == "23 25\n"
    result = cuda.cu2cl("verify", ODD, "--reference", "cpu")
    assert result.returncode == 0, result.stdout + result.stderr


DOUBLE_BYTE = """\
#include <cstdio>
__global__ void k(int *out) {
    int n = 1;  // WORD
    n += 10;
    const char text[] = "WORD";  /* {@[`|}] OTHER */
    *out = n + 100 * sizeof text;
    printf("OTHER WORD\\n");
}
int main() {
    int *d, n;  // WORD
    cudaMalloc(&d, 4);
    k<<<1, 1>>>(d);
    cudaMemcpy(&n, d, 4, cudaMemcpyDeviceToHost);
    printf("WORD%d WORD", n);
}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("encoding", "word", "other"),
    [("cp932", "性能", "ボマソ表示"), ("latin-1", "café", "Größe")],
)
def test_legacy_comments_and_literals_in_kernels(cuda, encoding, word, other):
    source = DOUBLE_BYTE.replace("WORD", word).replace("OTHER", other).encode(encoding)
    cuda.write({"main.cu": source})
    cuda.execute(["sh", "-c", '"$0" -P -m cu2cl run main.cu > printed', sys.executable])
    assert (cuda.folder / "printed").read_text(encoding) == f"{other} {word}\n{word}511 {word}"
    result = cuda.cu2cl("verify", "main.cu", "--reference", "cpu")
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("encoding", "saved", "read"),
    [
        ("cp932", "// 可能\nint a;", "// 可能 //\nint a;"),
        ("cp932", "// 表 \r\nint a;", "// 表 // \r\nint a;"),
        ("cp932", 'f("表示", "ソ", "能\\n", "表1");', 'f("表\\示", "ソ\\", "能\\\\n", "表\\1");'),
        ("cp950", 'f("成功");  // 允許\n', 'f("成功\\");  // 允許 //\n'),
        ("gbk", "// 誠\n", "// 誠 //\n"),
        ("cp932", 'f("表\\示", "ソ\\");', None),  # already written for GCC
        ("cp932", '#include "表.h"\nR"(表)" /* 能\n */ // 表示\n', None),
        ("gbk", 'f("中文\\n");  // 中文\\\n', None),
        ("euc-kr", 'f("한국어\\n");', None),
        ("latin-1", 'f("café\\n", "à\\n", "café\\\\t", "é\\"");  // café\\\n', None),
        ("cp1251", 'f("Ответ\\n", "ОТВЕТ\\n");', None),
        ("utf-8", 'f("表\\n", "é\\n");  // 能\\\n', None),
    ],
)
def test_only_halves_of_characters_are_disarmed(tmp_path, encoding, saved, read):
    (tmp_path / "a.cu").write_bytes(saved.encode(encoding))
    found = read_saved(tmp_path / "a.cu")
    assert found.text.encode("latin-1").decode(encoding) == (read or saved)
    assert len(found.notes) == (read is not None)


@pytest.mark.parametrize(
    ("encoding", "newline", "words"),
    [
        ("utf-8-sig", "\r", "größe"),
        ("utf-16", "\r\n", "表示"),
        ("utf-32", "\n", "表示"),
        ("cp1252", "\n", "Größe, déjà"),
        ("cp1252", "\n", "it’s Müller"),
        ("cp932", "\r\n", "表示できる"),
        ("gbk", "\n", "计算结果"),
    ],
)
def test_places_are_as_an_editor_shows_them(tmp_path, encoding, newline, words):
    line = f'\tputs("{words}"); here'
    (tmp_path / "a.cu").write_bytes(newline.join([line, "", line, ""]).encode(encoding))
    source = read_source(tmp_path / "a.cu")
    places = [source.locate(match.start()) for match in re.finditer("here", source.text)]
    assert [(p.line, p.column, p.source_line) for p in places] == [
        (number, line.index("here") + 1, line) for number in (1, 3)
    ]


@pytest.mark.parametrize("content", [b"\xff\xfei\0n", b"i\0n\0t\0", b"\xff\xfea\0\0\0"])
def test_what_is_not_text_is_refused(tmp_path, content):
    (tmp_path / "a.cu").write_bytes(content)
    with pytest.raises(InputError, match="E102"):
        read_saved(tmp_path / "a.cu")


def test_a_carriage_return_does_not_swallow_an_added_empty_line():
    assert with_line_ends(b"a\n\nb\nc\n", b"a\rb\nc\n") == b"a\r\rb\nc\n"
