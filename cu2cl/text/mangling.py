"""Reads C++'s mangled names, with the C++ runtime's own demangler."""

import ctypes
import functools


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


@functools.cache
def _cxx_runtime() -> ctypes.CDLL:
    return ctypes.CDLL("libstdc++.so.6")
