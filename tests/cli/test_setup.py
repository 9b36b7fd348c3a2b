"""The set-up script on a bare machine, which is played by a PATH of stand-ins."""

import shutil
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "setup.sh"
PACKAGES = (
    "python3-venv g++ make ocl-icd-opencl-dev libclblast-dev libvkfft-dev "
    "ccache cmake ninja-build chromium git oclgrind"
)


@pytest.fixture
def install(cuda):
    def install(user_id, *tools):
        scripts = {tool: f'echo "ran {tool} $*" >&2' for tool in tools} | {"id": f"echo {user_id}"}
        for name, body in scripts.items():
            cuda.write({f"bin/{name}": f"#!/bin/sh\n{body}\n"})
            (cuda.folder / "bin" / name).chmod(0o755)
        (cuda.folder / "bin/env").symlink_to(shutil.which("env"))
        steps = 'set -euo pipefail; source "$0"; install_system_packages test'
        env = {"PATH": str(cuda.folder / "bin"), "CXX": "", "OCL_ICD_FILENAMES": "a driver"}
        return cuda.execute([shutil.which("bash"), "-c", steps, SCRIPT], env=env)

    return install


@pytest.mark.parametrize(("user_id", "first"), [(0, "apt-get"), (1000, "sudo")])
def test_says_what_is_missing_and_then_installs_it(install, user_id, first):
    result = install(user_id, "apt-get", "sudo")
    assert result.returncode == 0, result.stderr
    assert result.stderr.index("the OpenCL headers") < result.stderr.index("ran ")
    last = result.stderr.splitlines()[-1]
    assert last.startswith(f"ran {first} ")
    assert last.endswith(PACKAGES)


@pytest.mark.parametrize(
    ("tools", "advice"),
    [((), "your system's package manager"), (("apt-get",), f"apt-get install {PACKAGES}")],
)
def test_names_what_it_cannot_install(install, tools, advice):
    result = install(1000, *tools)
    assert result.returncode == 2
    assert advice in result.stderr
    assert "ran " not in result.stderr
