"""`verify`, `record` and `run --original`, as a person uses them."""

import json
import zipfile

import pytest

SOURCE = """\
#include <cstdio>
#include <cstdlib>
__global__ void scale(float *x, float k) {
    int i = threadIdx.x;
    x[i] = k * (i + 1);
}
int main(int argc, char **argv) {
    float *x, first;
    int given = 0;
    if (scanf("%d", &given) != 1) given = -1;
    cudaMalloc(&x, 4 * sizeof(float));
    scale<<<1, 4>>>(x, argc > 1 ? atof(argv[1]) : 1);
    cudaThreadSynchronize();
    cudaMemcpy(&first, x, sizeof first, cudaMemcpyDeviceToHost);
    printf("first %.1f given %d\\n", first, given);
    return given == 7 ? 7 : 0;
}
"""


@pytest.fixture
def broken(cuda):
    """A translation in `out` that gets only the elements wrong that are never printed."""
    translated = cuda.translate(SOURCE)
    (translated.out / "main.cl").write_text(
        translated.text("main.cl").replace("i + 1", "2 * i + 1")
    )
    return cuda


def test_run_original_gives_the_programs_streams_and_status(cuda):
    cuda.write({"main.cu": SOURCE})
    result = cuda.cu2cl("run", "--original", "main.cu", "--", "2.5", stdin="7")
    assert (result.returncode, result.stdout) == (7, "first 2.5 given 7\n")


def test_run_original_says_what_it_cannot_run(cuda):
    cuda.write({"main.cu": "#include <cudnn.h>\nint main() {}\n"})
    result = cuda.cu2cl("run", "--original", "--reference", "cpu", "main.cu")
    assert result.returncode == 3
    assert "error[E501]" in result.stderr
    assert "cudnn.h" in result.stderr


def test_a_difference_is_shown_with_its_values_errors_and_line(broken):
    arguments = ("main.cu", "--translated", "out", "--json", "report.json")
    result = broken.cu2cl("verify", *arguments, "--", "0.5")
    assert result.returncode == 1
    assert result.stdout.splitlines()[:5] == [
        "main.cu:5: kernel scale, launch 1: x[1] differs (3 of 4 values)",
        "    5 |     x[i] = k * (i + 1);",
        "  original:   1.0",
        "  translated: 1.5",
        "  error:      absolute 0.5, relative 0.5, 4194304 ULP",
    ]
    report = json.loads((broken.folder / "report.json").read_text())
    assert (report["version"], report["status"], report["verdict"]) == (1, 1, "differ")
    first = report["differences"][0]
    assert (first["argument"], first["element"], first["line"]) == ("x", "x[1]", 5)
    assert not (broken.folder / "out" / "main").exists()


@pytest.mark.parametrize(("command", "status"), [("run", 1), ("verify", 2)])
def test_without_a_device_nothing_falls_back_to_the_reference(cuda, command, status):
    cuda.write({"main.cu": SOURCE, "none/empty": ""})
    hidden = {"OCL_ICD_VENDORS": str(cuda.folder / "none"), "OCL_ICD_FILENAMES": ""}
    result = cuda.cu2cl(command, "main.cu", env=hidden)
    assert (result.returncode, result.stdout) == (status, "")
    assert "no OpenCL device was found" in result.stderr


def test_a_recording_stands_in_for_the_original(broken):
    made = broken.cu2cl("record", "main.cu", "-o", "run.zip", "--", "3", stdin="4")
    assert made.returncode == 0, made.stderr
    result = broken.cu2cl("verify", "main.cu", "--expect", "run.zip")
    assert result.stdout.endswith("match: compared 1 line of output and 1 launch of 1 kernel\n")
    result = broken.cu2cl("verify", "main.cu", "--expect", "run.zip", "--translated", "out")
    assert result.returncode == 1
    assert "x[1] differs" in result.stdout
    assert "original:   6.0" in result.stdout
    assert "to see any hand edits, run: cu2cl diff out --attention" in result.stdout

    def refusal(*arguments):
        result = broken.cu2cl("verify", "main.cu", "--expect", *arguments)
        assert result.returncode == 2
        return result.stderr

    assert "other arguments: ['3']" in refusal("run.zip", "--", "5")
    broken.write({"cut.zip": (broken.folder / "run.zip").read_bytes()[:300]})
    assert "it is damaged" in refusal("cut.zip")
    with zipfile.ZipFile(broken.folder / "new.zip", "w") as archive:
        archive.writestr("recording.json", '{"version": 2}')
    assert "version 2" in refusal("new.zip")
    broken.write({"main.cu": SOURCE + "// changed\n"})
    assert "another version of main.cu" in refusal("run.zip")


def test_expected_text_is_compared_with_standard_output(cuda):
    cuda.write({"main.cu": SOURCE, "right": "first 1.0 given 2\n", "wrong": "first 1.1 given 2\n"})
    result = cuda.cu2cl("verify", "main.cu", "--expect", "right", stdin="2")
    assert result.returncode == 0
    assert "only standard output was compared" in result.stdout
    assert cuda.cu2cl("verify", "main.cu", "--expect", "wrong", stdin="2").returncode == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--mask", "("], "not a regular expression"),
        (["--no-mask", "colour"], "no mask is named 'colour'"),
        (["--rtol", "nan"], "not a number"),
        (["--timeout", "0"], "time limit"),
        (["--trace-limit", "lots"], "a size"),
        (["--expect", "absent"], "cannot be read"),
        (["--cwd", "absent"], "does not exist"),
        (["--translated", "."], "not an output of cu2cl"),
    ],
)
def test_wrong_usage_is_refused(cuda, options, message):
    cuda.write({"main.cu": SOURCE})
    result = cuda.cu2cl("verify", "main.cu", *options)
    assert result.returncode == 2
    assert message in result.stderr
