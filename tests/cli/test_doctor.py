"""`cu2cl doctor`."""

import json


def test_this_machine_is_ready(cuda):
    result = cuda.cu2cl("doctor", "--json", "report.json")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "ran a kernel with SVM" in result.stdout
    assert any(d["ok"] for d in json.loads((cuda.folder / "report.json").read_text())["devices"])


def test_says_how_to_get_what_is_missing(cuda):
    result = cuda.cu2cl("doctor", env={"PATH": str(cuda.folder), "CXX": "", "MAKE": ""})
    assert result.returncode == 2
    assert "apt-get install g++" in result.stderr
    assert "apt-get install make" in result.stderr


def test_a_missing_package_is_not_an_error(cuda):
    result = cuda.cu2cl("doctor", env={"CLBLAST_LIBS": "-lno-such-library"})
    assert result.returncode == 0
    assert "does not find CLBlast" in result.stdout
    assert "apt-get install libclblast-dev" in result.stdout


def test_no_driver_is_an_error(cuda):
    result = cuda.cu2cl(
        "doctor", env={"OCL_ICD_VENDORS": str(cuda.folder), "OCL_ICD_FILENAMES": ""}
    )
    assert result.returncode == 2
    assert "apt-get install pocl-opencl-icd" in result.stderr
