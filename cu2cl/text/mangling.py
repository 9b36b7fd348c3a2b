"""Reads C++'s mangled names, with the C++ runtime's own demangler."""

import ctypes
import functools
import re

_UNIT_PREFIX = re.compile(r"__nv_static_(\d+)_")
_UNIT_SCOPE = re.compile(r"(?:_INTERNAL_\w+|_GLOBAL__N_\w+|\(anonymous namespace\)|\(in .*?\))::")


def demangled(name: str) -> str:
    if not name.startswith("_Z"):
        return name
    runtime = _cxx_runtime()
    demangle = runtime["__cxa_demangle"]
    demangle.restype = ctypes.c_void_p
    plain = demangle(name.encode(), None, None, None)
    if not plain:
        return name
    text = ctypes.string_at(plain).decode(errors="replace")
    runtime.free(ctypes.c_void_p(plain))
    return text


def source_name(name: str) -> str:
    """A variable's qualified name, without the scopes that make it private to one source."""
    if prefix := _UNIT_PREFIX.match(name):  # relocatable code has this, with its length
        name = name[prefix.end() + int(prefix[1]) + 1 :]
    return _UNIT_SCOPE.sub("", demangled(name))


@functools.cache
def _cxx_runtime() -> ctypes.CDLL:
    return ctypes.CDLL("libstdc++.so.6")
