"""Builds the CPU reference's runtime, once for each compiler."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cu2cl import toolchain
from cu2cl.cache import cache_key, cached, folder_contents
from cu2cl.harness.linking import initialised_at
from cu2cl.harness.probe import PROBE_FOLDER
from cu2cl.harness.reference.model import NoReferenceError
from cu2cl.native import HEADER_LIBRARIES, NATIVE, is_header_library
from cu2cl.rules.load import load_rules
from cu2cl.rules.model import RuleKind

FOLDER = NATIVE / "reference"
HEADERS = FOLDER / "include"

# The toolkit's headers that hold some part of what cuda_runtime.h does.
_ALIASES = (
    "builtin_types.h",
    "channel_descriptor.h",
    "cuda_surface_types.h",
    "cuda_texture_types.h",
    "cuda_gl_interop.h",
    "cuda_profiler_api.h",
    "cuda_runtime_api.h",
    "device_atomic_functions.h",
    "device_functions.h",
    "device_launch_parameters.h",
    "device_types.h",
    "driver_functions.h",
    "driver_types.h",
    "host_defines.h",
    "math_functions.h",
    "sm_20_atomic_functions.h",
    "sm_20_intrinsics.h",
    "sm_30_intrinsics.h",
    "sm_32_intrinsics.h",
    "sm_60_atomic_functions.h",
    "surface_functions.h",
    "surface_indirect_functions.h",
    "surface_types.h",
    "texture_fetch_functions.h",
    "texture_indirect_functions.h",
    "texture_types.h",
    "vector_functions.h",
    "vector_types.h",
)
# Headers of what it lacks, which are harmless if a program only includes them.
_UNUSED = ("cuda_awbarrier.h",)
# Empty stand-ins, for a program that names these and uses nothing of them.
_GRAPHICS_HEADERS = ("gl.h", "glu.h", "glew.h", "glut.h", "freeglut.h")
_STD_HEADERS = (
    "algorithm", "array", "cassert", "cfloat", "climits", "cmath", "complex", "cstddef", "cstdint",
    "cstdlib", "cstring", "functional", "initializer_list", "limits", "numeric", "ratio", "tuple",
    "type_traits", "utility",
)  # fmt: skip

# The C library's functions that do something else in a kernel.
_MATHS = ("lrint", "llrint", "lround", "llround", "jn", "yn", "remquo")
_RELEASING = ("free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm")
_WRAPPED = ("printf", "__assert_fail", *_RELEASING, *_MATHS, *(f"{name}f" for name in _MATHS))


@dataclass(frozen=True)
class Runtime:
    folder: Path

    @property
    def include_dirs(self) -> tuple[Path, Path]:
        return HEADERS, self.folder / "include"

    @property
    def last_resort(self) -> Path:
        """The folder that is searched after the system's."""
        return self.folder / "absent"

    def around(self, objects: list[str]) -> list[str]:
        """The words that link a program's objects with the runtime.

        The runtime comes first. It then keeps its own copies of inline functions, where the
        program's might yield.
        """
        margin = str(self.folder / "margin.o")
        own = [str(path) for path in sorted(self.folder.glob("*.o"))]
        wrapped = "-Wl," + ",".join(f"--wrap={name}" for name in _WRAPPED)
        return [*(path for path in own if path != margin), margin, *objects, margin, wrapped]


def built_runtime(compiler: list[str], jobs: int) -> Runtime:
    command = [*compiler, "-std=c++17", "-O2", f"-I{HEADERS}", f"-I{PROBE_FOLDER}", "-c"]
    early = [*toolchain.OBJCOPY.require(), initialised_at(0)]  # even ahead of shared libraries
    # What the runtime allocates on a kernel's thread does not come from the device's heap.
    early += (f"--redefine-sym={n}=__real_{n}" for n in ("malloc", "_Znwm", "_Znam", *_RELEASING))
    libraries = {
        row.name: f'#include "{HEADER_LIBRARIES / row.replacement}"\n'
        for row in load_rules().rules
        if row.kind is RuleKind.HEADER and is_header_library(row.replacement)
    }

    def build(folder: Path) -> None:
        std = folder / "include" / "cuda" / "std"
        std.mkdir(parents=True)
        for name in _STD_HEADERS:
            (std / name).write_text("#include <cu2cl_ref/std.h>\n")
        for name in (*_ALIASES, *_UNUSED):
            (folder / "include" / name).write_text("#include <cuda_runtime.h>\n")
        for name, text in libraries.items():
            (folder / "include" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "include" / name).write_text(text)
        (folder / "absent" / "GL").mkdir(parents=True)
        for name in _GRAPHICS_HEADERS:
            (folder / "absent" / "GL" / name).touch()
        commands = [[*command, str(path)] for path in sorted(FOLDER.glob("runtime/*.cpp"))]
        with ThreadPoolExecutor(jobs) as pool:
            results = list(pool.map(lambda words: toolchain.capture(words, folder), commands))
        results += (toolchain.capture([*early, str(path)]) for path in folder.glob("*.o"))
        if log := "".join(result.stdout for result in results if result.returncode):
            raise NoReferenceError("the CPU reference does not compile with this compiler", log)

    files = [
        *folder_contents(FOLDER),
        *((name, text.encode()) for name, text in libraries.items()),
        *folder_contents(HEADER_LIBRARIES),  # the runtime includes some
        *((h.name, h.read_bytes()) for h in sorted(PROBE_FOLDER.glob("*.h"))),
    ]
    key = cache_key(
        [*command, *early, toolchain.version(compiler), *_ALIASES, *_UNUSED, *_STD_HEADERS], files
    )
    return Runtime(cached("reference-runtime", key, build))
