"""Textures and surfaces give what NVIDIA's hardware gives, in the translation and the reference."""

import re
from pathlib import Path

FOLDER = Path(__file__).parent / "textures"


def test_sampling_gives_what_a_gpu_gave(cuda):
    arguments = (FOLDER / "sampling.cu", "--", FOLDER / "measured.txt")
    translated, original = (
        cuda.cu2cl("run", *arguments),
        cuda.cu2cl("run", "--original", *arguments),
    )
    assert (translated.returncode, original.returncode) == (0, 0), translated.stderr
    expected = (FOLDER / "sampling.txt").read_text() + "117 measured, 0 wrong\n"  # from an H100
    assert (translated.stdout, original.stdout) == (expected, expected)


def test_references_surfaces_copies_and_stored_handles(cuda):
    result = cuda.cu2cl("run", FOLDER / "references", "--", "overrun")
    assert result.stdout == "cudaErrorIllegalAddress\n", result.stderr
    assert "a surface is accessed out of range" in result.stderr


def test_references_and_handles_in_arguments_need_no_svm(cuda):
    result = cuda.cu2cl("run", FOLDER / "references", env={"CU2CL_MEMORY": "buffers"})
    assert result.stdout == "cudaSuccess\n", result.stderr


def test_what_has_no_translation_is_reported_at_its_line(cuda):
    result = cuda.translate(
        """texture<float> t;
        __global__ void a(double *x, cudaTextureObject_t o) { *x = tex1Dfetch<double>(o, 0); }
        __global__ void b(float *x, int o) { *x = tex1Dfetch<float>(o, 0); }
        __global__ void c(float *x, texture<float> u) { *x = tex1Dfetch(u, 0); }
        __global__ void d(int *x) { *x = t.normalized; }
        __global__ void e(float *x) { *x = tex1DGrad(t, 0, 1, 1); }
        int main() { return cudaChannelFormatKindUnsignedBlockCompressed1; }"""
    )
    found = re.findall(r"main.cu:(\d+):\d+: \w+\[(\w+)\]", result.stderr)
    assert found == [*((line, "E210") for line in "2345"), ("6", "W302"), ("7", "E201")]


def test_unused_graphics_and_a_forgotten_header_are_mended(cuda):
    cuda.write(
        {
            "app/Makefile": "app: main.cu\n\tnvcc main.cu -o app -lGL -lglfw -lm\n",
            "app/main.cu": "int main() { return getpid() <= 0; }\n",
            "drawn.cu": "#include <GL/absent.h>\nint main() { return 0; }\n",
            "draws.cu": "#include <GL/absent.h>\nint main() { return absentInit(); }\n",
        }
    )
    mended = cuda.cu2cl("translate", "app", "-o", "out")
    assert (mended.returncode, re.findall(r"\[(\w+)\]:", mended.stderr)) == (0, ["N410", "W311"])
    assert "#include <unistd.h>" in (cuda.folder / "out/main.cpp").read_text()
    assert "-lGL" not in (cuda.folder / "out/Makefile").read_text()
    assert "W310" in cuda.cu2cl("translate", "drawn.cu", "-o", "drawn").stderr
    assert "#include <GL" not in (cuda.folder / "drawn/drawn.cpp").read_text()
    assert "E103" in cuda.cu2cl("translate", "draws.cu", "-o", "draws").stderr
