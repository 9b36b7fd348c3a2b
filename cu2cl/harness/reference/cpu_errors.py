"""Says in one line why the compiler or the linker rejected an original."""

import re
from pathlib import Path

from cu2cl.harness.reference.cpu_runtime import HEADERS
from cu2cl.harness.reference.model import NoReferenceError

_ERROR = re.compile(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", re.MULTILINE | re.IGNORECASE)
_MISSING_HEADER = re.compile(r"(.+): No such file or directory|'(.+)' file not found")
_UNDECLARED = re.compile(r"'(\w+)' (?:was not declared|does not name a t|has not been declared)")
_CUDA_NAME = re.compile(r"(?:cuda|cu|CU)[A-Z_a-z]|__|tex[123]D|surf[123]D")
_TOOLKIT_HEADER = re.compile(r"cu(?!til)|nv|npp|nccl|thrust/|cooperative_groups|mma\.h")


def lacks_header(name: str, log: str = "") -> NoReferenceError:
    return NoReferenceError(f"it includes {name}, which the CPU reference lacks", log)


def compile_failure(log: str) -> NoReferenceError:
    error = _ERROR.search(log.replace("\u2018", "'").replace("\u2019", "'"))
    if error is None:
        last = log.strip().rpartition("\n")[2]
        return NoReferenceError(f"the compiler failed: {last}", log)
    place, message = f"{error[1]}:{error[2]}", error[3]
    if Path(error[1]).is_relative_to(HEADERS) or error[1].startswith("/usr/"):
        user = re.search(r"^(?!/usr/)(.+?:\d+):\d+: +required from here", log, re.MULTILINE)
        place = user[1] if user else place
    if missing := _MISSING_HEADER.fullmatch(message):
        name = missing[1] or missing[2]
        if _TOOLKIT_HEADER.match(name):
            return lacks_header(name, log)
        return NoReferenceError(f"it includes {name}, which was not found ({place})", log)
    if (undeclared := _UNDECLARED.match(message)) and _CUDA_NAME.match(undeclared[1]):
        reason = f"it uses {undeclared[1]}, which the CPU reference lacks ({place})"
        return NoReferenceError(reason, log)
    return NoReferenceError(f"it does not compile for the CPU: {place}: {message}", log)


def link_failure(log: str) -> NoReferenceError:
    found = re.search(
        r"(?:undefined reference to|multiple definition of) .*?'|cannot find \S+", log
    )
    detail = found[0].rstrip(":") if found else log.strip().partition("\n")[0]
    return NoReferenceError(f"it does not link: {detail}", log)
