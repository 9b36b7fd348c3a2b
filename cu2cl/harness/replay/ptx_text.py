"""Cuts one kernel out of nvcc's PTX, and fixes in its text what OpenCL has no call to set."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from cu2cl.text.mangling import source_name

_COMMENT = re.compile(r'("[^"\n]*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_HEADER = re.compile(r"^[ \t]*\.(?:version|target|address_size)\b.*\n", re.MULTILINE)
_NAME = r"(?<![\w$.%])[A-Za-z_$][\w$]*"
_FUNCTION = re.compile(rf"\.(entry|func)\s*(?:\.attribute\([^)]*\)\s*)?(?:\([^)]*\)\s*)?({_NAME})")
_VARIABLE = re.compile(
    rf"""\.(?P<space>global|const|shared)\s+(?:\.attribute\([^)]*\)\s*)?
         (?:\.align\s+(?P<alignment>\d+)\s+)?\.[a-z]+(?P<bits>\d+)\s+
         (?P<name>{_NAME})(?:\[(?P<count>\d*)\])?\s*(?:=(?P<value>[^;]*))?;""",
    re.VERBOSE,
)
_POINTER_MARK = re.compile(r"\s*\.ptr(?:\s*\.(?:global|const|shared|local))?(?:\s*\.align\s+\d+)?")
_SERIAL_NUMBER = re.compile(r"(?<=BB)\d+|(?<=_depot)\d+|(?<=\$str)\$\d+|(?<=__unnamed_)\d+")
_DYNAMIC_SHARED = "cu2cl_dynamic_shared"
_DRIVER_FUNCTIONS = ("vprintf",)
_MOST_VARIABLE_BYTES = 16 << 20  # the driver's assembler is slow over a long list of numbers


class PtxError(Exception):
    """An original kernel cannot be loaded through OpenCL."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class _Item:
    """A declaration or definition at the top level."""

    name: str
    text: str
    variable: re.Match[str] | None
    is_kernel: bool = False

    @property
    def is_extern(self) -> bool:
        return self.text.startswith(".extern")


def kernel_text(
    modules: Iterable[str], name: str, *, shared_bytes: int, variables: Mapping[str, bytes]
) -> str:
    """A module with only this kernel and what it uses. Raises `PtxError`.

    Variables are matched by `source_name`. One that is not given keeps its initial value.
    """
    contents = {source_name(key): value for key, value in variables.items()}
    texts = [
        _rewrite(header, _reached(items, name), shared_bytes, contents)
        for header, items in (_parse(module) for module in modules if name in module)
        if any(item.is_kernel and item.name == name and not item.is_extern for item in items)
    ]
    if not texts:
        raise PtxError("the kernel is not in the program's PTX")
    if len({_SERIAL_NUMBER.sub("", text) for text in texts}) > 1:
        raise PtxError("several sources have different kernels of this name")
    return texts[0]


@functools.lru_cache(maxsize=16)
def _parse(module: str) -> tuple[str, tuple[_Item, ...]]:
    text = _COMMENT.sub(lambda match: match[1] or "", module)
    header = "".join(_HEADER.findall(text))
    items = []
    for piece in _top_level_pieces(_HEADER.sub("", text)):
        if function := _FUNCTION.search(piece.partition("{")[0]):
            items.append(_Item(function[2], piece, None, function[1] == "entry"))
        elif variable := _VARIABLE.search(piece):
            items.append(_Item(variable["name"], piece, variable))
    return header, tuple(items)


def _top_level_pieces(text: str) -> Iterator[str]:
    """Each ends with a semicolon, or with the brace that closes a function."""
    start = depth = 0
    is_initialiser = False
    for mark in re.finditer(r"[{};=]", text):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth:
            continue
        if mark[0] == "=":
            is_initialiser = True
        elif mark[0] == ";" or not is_initialiser:
            yield text[start : mark.end()].strip()
            start, is_initialiser = mark.end(), False


def _reached(items: tuple[_Item, ...], name: str) -> list[_Item]:
    uses: dict[str, set[str]] = {}
    for item in items:
        uses.setdefault(item.name, set()).update(re.findall(_NAME, item.text))
    reached, pending = {name}, [name]
    while pending:
        new = (uses[pending.pop()] & uses.keys()) - reached
        reached |= new
        pending += new
    return [item for item in items if item.name in reached]


def _rewrite(
    header: str, items: list[_Item], shared_bytes: int, contents: Mapping[str, bytes]
) -> str:
    dynamic = [v for v in (i.variable for i in items) if v and _is_dynamic_shared(v)]
    aliases = {variable["name"] for variable in dynamic}
    body = "\n".join(_definition(item, contents) for item in items if item.name not in aliases)
    if "%envreg" in body:  # where only a cooperative launch puts the grid's barrier
        raise PtxError("the kernel synchronises its whole grid, which OpenCL cannot arrange")
    body = re.sub(r"%dynamic_smem_size\b", str(shared_bytes), body)
    if dynamic:  # all of them start at the same address
        body = re.sub(_NAME, lambda m: _DYNAMIC_SHARED if m[0] in aliases else m[0], body)
        alignment = max(16, *(int(variable["alignment"] or 1) for variable in dynamic))
        body = f".shared .align {alignment} .b8 {_DYNAMIC_SHARED}[{max(shared_bytes, 1)}];\n{body}"
    return f"{header}\n{body}\n"


def _is_dynamic_shared(variable: re.Match[str]) -> bool:
    return variable["space"] == "shared" and variable["count"] == ""


def _definition(item: _Item, contents: Mapping[str, bytes]) -> str:
    name = source_name(item.name)
    if item.variable and item.variable["space"] != "shared" and name in contents:
        return _initialised(item.variable, name, contents[name])
    if item.name == "__assertfail":  # OpenCL has nothing that reports a failed assertion
        return item.text.removeprefix(".extern").removesuffix(";").strip() + "\n{\n\ttrap;\n}"
    if item.is_extern and item.name not in _DRIVER_FUNCTIONS:
        raise PtxError(f"the kernel uses {name}, which is defined outside its source")
    if item.variable:
        return re.sub(r"\.attribute\(\.managed\)\s*", "", item.text)
    # The driver would want a buffer for a parameter that is marked as a pointer.
    return _POINTER_MARK.sub("", item.text) if item.is_kernel else item.text


def _initialised(variable: re.Match[str], name: str, content: bytes) -> str:
    if re.search(_NAME, variable["value"] or ""):
        raise PtxError(f"the variable {name} holds an address within the module")
    element = int(variable["bits"]) // 8
    size = len(content) if variable["count"] == "" else element * int(variable["count"] or 1)
    if len(content) != size:
        raise PtxError(f"the variable {name} has {size} bytes, but {len(content)} were recorded")
    content = content.rstrip(b"\0")  # the rest is zero anyway
    if len(content) > _MOST_VARIABLE_BYTES:
        raise PtxError(f"the variable {name} is too large to be written into PTX")
    value = f" = {{{', '.join(map(str, content))}}}" if content else ""
    alignment = variable["alignment"] or element
    return f".{variable['space']} .align {alignment} .b8 {variable['name']}[{size}]{value};"
