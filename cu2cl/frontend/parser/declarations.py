"""The CUDA declarations that the parser sees, so that no toolkit is needed.

A few headers are on disk. The rest are made here, from the rule table and the support library's
own headers, so that what parses and what translates cannot drift apart.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from cu2cl.cache import cache_key, cached_value
from cu2cl.native import HEADER_LIBRARIES, NATIVE, is_header_library
from cu2cl.rules.model import DRIVER_HEADER, Grade, Rule, RuleKind, RuleTable
from cu2cl.text.source import as_source

INCLUDE_DIR = NATIVE / "cuda"
PRELUDE = INCLUDE_DIR / "prelude.h"

_HOST_HEADERS = (
    "cu2cl_types.h",
    "cu2cl_graphs.h",
    "cu2cl_hints.h",
    "cu2cl_graph_params.h",
    "cu2cl_textures.h",
    "cu2cl_api.h",
    "cu2cl_math.h",
)
_STD = NATIVE / "support" / "cu2cl_std.h"
_HALF_HEADERS = {"__half": "cu2cl_fp16.h", "__nv_bfloat16": "cu2cl_bf16.h"}
_STAND_INS = {_STD.name: f'#include "{_STD}"\n', DRIVER_HEADER: "#include <cuda.h>\n"}
_SUPPORT_NAME = re.compile(r"\b(?:(?:make_)?cu2cl|CU2CL)\w*")
_PREFIX = re.compile("cu2cl(?=[A-Z])")
_CLANG_BUILTINS = ("__syncthreads",)  # clang refuses a static declaration of these
_HOST_DEVICE = "#define CU2CL_HOST_DEVICE __host__ __device__\n"


@lru_cache(maxsize=1)  # a unit may be parsed several times
def virtual_headers(rules: RuleTable) -> Mapping[str, str]:
    """The source of each header in INCLUDE_DIR that is not on disk, by absolute path."""
    if rules.identity is None:
        return _made_headers(rules)
    return cached_value("declarations", identity(rules), lambda: _made_headers(rules))


@lru_cache(maxsize=1)
def identity(rules: RuleTable) -> str:
    """A key for all that the headers are made from, given the shipped rows."""
    read = [Path(__file__), *(NATIVE / "support" / h for h in (*_HOST_HEADERS, DRIVER_HEADER))]
    on_disk = [*INCLUDE_DIR.rglob("*"), *HEADER_LIBRARIES.iterdir()]
    return cache_key(
        [str(rules.identity), *sorted(map(str, on_disk))], ((p.name, p.read_bytes()) for p in read)
    )


def _made_headers(rules: RuleTable) -> dict[str, str]:
    headers = {
        rule.name: _stand_in(rule.replacement)
        for rule in _supported(rules, RuleKind.HEADER)
        if not rule.name.endswith("/")
        and not rule.origin
        and not (INCLUDE_DIR / rule.name).exists()
    }
    headers.update(_half_headers(rules))
    headers["cu2cl_device_functions.h"] = _device_functions(rules)
    headers.update(_host_api(rules))
    return {str(INCLUDE_DIR / name): as_source(text) for name, text in headers.items()}


def _stand_in(replacement: str) -> str:
    if is_header_library(replacement):
        return f'#include "{HEADER_LIBRARIES / replacement}"\n'
    return _STAND_INS.get(replacement, "#include <cu2cl_runtime.h>\n")


def _supported(rules: RuleTable, kind: RuleKind) -> Iterator[Rule]:
    return (r for r in rules.rules if r.kind is kind and r.grade is not Grade.UNSUPPORTED)


def is_cudas(rule: Rule) -> bool:
    """Whether a function row's signature is one that the shipped table has."""
    return rule.origin is None or bool(rule.shipped and rule.shipped.signature)


def half_header(rule: Rule) -> str:
    """The support library's header that has the types in a row's signature, if it takes one."""
    types = " ".join(rule.signature.parameters) if rule.signature else ""
    return next((header for name, header in _HALF_HEADERS.items() if name in types), "")


def _half_headers(rules: RuleTable) -> dict[str, str]:
    """Each is the host's header, and the functions that only device code has."""
    lines = dict.fromkeys(_HALF_HEADERS.values(), "")
    for rule in rules.rules:
        if (header := half_header(rule)) and rule.signature and is_cudas(rule):
            lines[header] += f"static __device__ {rule.signature.declaring(rule.name)};\n"
    headers = {}
    before = "cu2cl_runtime.h"
    for header, declared in lines.items():
        own = f"device_{header}"
        headers[own] = (
            f'#pragma once\n#include <{before}>\n#include "{NATIVE / "support" / header}"\n'
            f"#ifdef __CUDA__\n{declared}#endif\n"
        )
        before = own
        for rule in _supported(rules, RuleKind.HEADER):
            if rule.replacement == header and not rule.origin:
                headers[rule.name] = f"#include <{own}>\n"
    return headers


def _device_functions(rules: RuleTable) -> str:
    """A declaration for each row that has a signature.

    They are static because a program may then define one itself, static or not, as old programs
    do with atomicAdd for doubles.
    """
    lines = ["#pragma once"]
    overloads: Counter[str] = Counter()
    for rule in rules.rules:
        if rule.signature and is_cudas(rule) and not half_header(rule):
            storage = "extern" if rule.name in _CLANG_BUILTINS else "static"
            lines.append(f"{storage} __device__ {rule.signature.declaring(rule.name)};")
            overloads[rule.name] += 1
    # Overloaded maths functions must be in std before <cmath> declares its own there.
    in_std = [
        name
        for name, count in overloads.items()
        if count > 1 and name not in ("min", "max") and not name.startswith(("_", "atomic"))
    ]
    lines += ["namespace std {", *(f"using ::{name};" for name in in_std), "}", ""]
    return "\n".join(lines)


def _host_api(rules: RuleTable) -> dict[str, str]:
    """The support library's public headers, with CUDA's names put back."""
    cuda_names: dict[str, list[str]] = {}
    for row in _supported(rules, RuleKind.RUNTIME):
        if (rule := row.shipped if row.origin else row) and rule.replacement:
            cuda_names.setdefault(rule.replacement, []).append(rule.name)
    aliases: dict[str, str] = {}
    declared_names: set[str] = set()

    def cuda_name(match: re.Match[str]) -> str:
        names = cuda_names.get(match[0], [])
        # The namesake stays declared even if a user's row sends it somewhere else.
        namesake = _PREFIX.sub("cuda", match[0])
        declared = names[0] if names and not rules.find(RuleKind.RUNTIME, namesake) else namesake
        aliases.update((name, declared) for name in names)
        declared_names.add(declared)
        return declared

    headers = {}
    for header in _HOST_HEADERS:
        text = (NATIVE / "support" / header).read_text(encoding="utf-8")
        headers[header] = _HOST_DEVICE + _SUPPORT_NAME.sub(cuda_name, text)

    def new_aliases() -> str:
        lines = [f"#define {a} {name}\n" for a, name in aliases.items() if a not in declared_names]
        aliases.clear()
        return "".join(lines)

    headers["cu2cl_aliases.h"] = new_aliases()
    text = (NATIVE / "support" / DRIVER_HEADER).read_text(encoding="utf-8")
    text = _SUPPORT_NAME.sub(cuda_name, text).replace('"cu2cl_api.h"', "<cu2cl_runtime.h>")
    headers["cuda.h"] = text + new_aliases()
    return headers
