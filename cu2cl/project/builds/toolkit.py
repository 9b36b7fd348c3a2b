"""Lays out a pretended CUDA toolkit, with the stand-ins for nvcc and the host's tools."""

import os
import shlex
import sys
from pathlib import Path

import cu2cl
from cu2cl.project.builds import recipes, stand_ins  # noqa: F401 (so that their bytecode is cached)
from cu2cl.project.builds.mirror import shell_script

_HEADERS = ("cuda", "cuda_runtime", "cuda_runtime_api", "device_functions", "cublas_v2")
_LIBRARIES = (
    *("cuda", "cudart", "cudadevrt", "culibos", "cublas", "cublasLt", "cufft", "cufftw", "curand"),
    *("cusolver", "cusparse", "nvToolsExt", "nvrtc", "nvidia-ml", "cupti", "nvjpeg"),
)
# It skips the package's __init__, which would double the time of every call.
_LAUNCHER = """\
import sys
package = sys.modules["cu2cl"] = type(sys)("cu2cl")
package.__path__ = [{package!r}]
from cu2cl.project.builds.stand_ins import main
sys.exit(main(sys.argv[1], sys.argv[2:]))
"""
# Make passes each command to this, under the shell that the Makefile chose.
_RECIPE = """\
{setting}
cu2cl_command=$({launch} shell "$1") || exit
shift
eval "$cu2cl_command"
"""
_TOOLCHAIN = """\
set(CMAKE_C_COMPILER "{0}/bin/cc")
set(CMAKE_CXX_COMPILER "{0}/bin/c++")
set(CMAKE_CUDA_COMPILER "{0}/bin/nvcc")
set(CMAKE_AR "{0}/bin/ar" CACHE FILEPATH "")
set(CMAKE_RANLIB "{0}/bin/ranlib" CACHE FILEPATH "")
set(CUDA_TOOLKIT_ROOT_DIR "{0}" CACHE PATH "")
set(CUDAToolkit_ROOT "{0}")
"""


def lay_out(toolkit: Path) -> None:
    for folder in ("bin", "include", "lib64", "nvvm/libdevice", "tmp"):
        (toolkit / folder).mkdir(parents=True)
    for header in _HEADERS:
        (toolkit / "include" / f"{header}.h").touch()
    for library in _LIBRARIES:
        for name in (f"lib{library}.so", f"lib{library}.a", f"lib{library}_static.a"):
            (toolkit / "lib64" / name).write_bytes(b"!<arch>\n")
    (toolkit / "launch.py").write_text(_LAUNCHER.format(package=cu2cl.__path__[0]), "utf-8")
    launch = shlex.join([sys.executable, "-IS", str(toolkit / "launch.py")])
    for tool in stand_ins.TOOLS:
        (toolkit / "bin" / tool).write_text(f'#!/bin/sh\nexec {launch} {tool} "$@"\n')
        (toolkit / "bin" / tool).chmod(0o755)
    for name, setting in {"recipe": "unset CU2CL_TRYING", "trial": "export CU2CL_TRYING=1"}.items():
        (toolkit / f"{name}.sh").write_text(_RECIPE.format(launch=launch, setting=setting))
    (toolkit / "prelude.mk").write_text(f"override .SHELLFLAGS = {shell_script(toolkit)}\n")
    (toolkit / "toolchain.cmake").write_text(_TOOLCHAIN.format(toolkit))


def environment(toolkit: Path, project: Path) -> dict[str, str]:
    path = os.environ.get("PATH", os.defpath)
    homes = ("CUDA_PATH", "CUDA_HOME", "CUDA_ROOT", "CUDA_BIN_PATH", "CU2CL_TOOLKIT")
    dropped = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "GNUMAKEFLAGS", "CMAKE_GENERATOR", "CUDAHOSTCXX")
    return {
        **{name: value for name, value in os.environ.items() if name not in dropped},
        **dict.fromkeys(homes, str(toolkit)),
        "CUDACXX": f"{toolkit}/bin/nvcc",
        "PATH": f"{toolkit}/bin{os.pathsep}{path}",
        "TMPDIR": f"{toolkit}/tmp",
        "GIT_OPTIONAL_LOCKS": "0",
        "LANGUAGE": "en",
        "CU2CL_OUTER_FOLDERS": os.pathsep.join(
            os.environ.get(name, "") for name in stand_ins.INCLUDE_VARIABLES
        ),
        "CU2CL_REAL_PATH": path,
        "CU2CL_PROJECT": str(project),
    }
