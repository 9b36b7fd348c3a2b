"""Has Linux's Landlock refuse a build's writes outside some folders, where the kernel offers it."""

import ctypes
import os
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_FOR_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38
# Writing, removing and making files of any kind; then moving them; then truncating them.
_WRITES_BY_VERSION = (0x1FF2, 0x3FF2, 0x7FF2)
_CONTENTS = 0x4002  # of files that exist, which is all that devices need


@contextmanager
def writing_only_to(folders: Iterable[Path]) -> Iterator[Callable[[], None] | None]:
    """Gives the function with which a child process confines itself."""
    libc = ctypes.CDLL(None)
    number = ctypes.c_long
    version = -1
    if sys.platform == "linux":
        version = libc.syscall(number(_CREATE_RULESET), None, number(0), number(_ASK_FOR_VERSION))
    if version < 1:
        yield None
        return
    writes = _WRITES_BY_VERSION[min(version, len(_WRITES_BY_VERSION)) - 1]
    rules = libc.syscall(number(_CREATE_RULESET), struct.pack("Q", writes), number(8), number(0))
    allowed = {Path("/dev"): writes & _CONTENTS, **dict.fromkeys(folders, writes)}
    for folder, rights in allowed.items():
        opened = os.open(folder, os.O_PATH)
        rule = struct.pack("=Qi", rights, opened)
        libc.syscall(number(_ADD_RULE), number(rules), number(_PATH_BENEATH), rule, number(0))
        os.close(opened)

    def confine() -> None:
        libc.prctl(_NO_NEW_PRIVILEGES, number(1), number(0), number(0), number(0))
        libc.syscall(number(_RESTRICT_SELF), number(rules), number(0))

    try:
        yield confine
    finally:
        os.close(rules)
