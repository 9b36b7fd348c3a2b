"""Writes PTX as C++ statements on 64-bit registers. It uses none of the translator's rules."""

import re
import struct
from collections.abc import Callable

PTX = "::cu2cl_ref::ptx::"
_PIECE = re.compile(r"\s*([{}]|[^;]+;?)")
_STATEMENT = re.compile(r"(?:@(!?\s*[\w%$]+)\s+)?([\w.:]+(?:\s+\.\w+)*)\s*([^;]*);")
_WORD = re.compile(r"%\d+(?:\.[bh][0-3]\b)?|[\w%$.]+(?:(?<=\d[eE])[-+]\d+)?")
_TYPE = re.compile(r"[busf](8|16|32|64)|b?f16(x2)?|tf32|pred")
_PLACES = re.compile(
    r"global|shared(::cta)?|local|const|cta|gpu|sys|weak|nc|ca|cs|lu|wb|L[12]::\w+"
    r"|volatile|relaxed|acquire|release|acq_rel|mmio|cg|cv|wt"
)
_SEEN_BY_OTHERS = {"volatile", "relaxed", "acquire", "release", "mmio", "cg", "cv", "wt"}
_INTEGERS = {"8": "char", "16": "short", "32": "int", "64": "long long"}
_LANE = "(1u << ::cu2cl_ref::lane())"
_INDEXES = {"tid": "threadIdx", "ntid": "blockDim", "ctaid": "blockIdx", "nctaid": "gridDim"}
_SPECIAL = {
    **{f"%{name}.{axis}": f"::{own}.{axis}" for name, own in _INDEXES.items() for axis in "xyz"},
    "%laneid": "::cu2cl_ref::lane()",
    "%warpid": "::cu2cl_ref::threadRank() / 32",
    "%nwarpid": "64",
    "%lanemask_eq": _LANE,
    "%lanemask_lt": f"{_LANE} - 1",
    "%lanemask_le": f"{_LANE} | ({_LANE} - 1)",
    "%lanemask_gt": f"-{_LANE} << 1",
    "%lanemask_ge": f"-{_LANE}",
    "WARP_SZ": "32",
}
_LOGIC = {"and": "&", "or": "|", "xor": "^"}


class UnknownError(Exception):
    """Gives the part of a statement that the reference cannot run."""


def register(name: str) -> str:
    return "cu2cl_ref_" + re.sub(r"\W", lambda match: f"_{ord(match[0])}", name)


class Interpreter:
    """For one `asm` statement. `lasting` are the registers that outlive their statements."""

    def __init__(self, operands: int, lasting: set[str], serial: int) -> None:
        self._known = {f"%{number}" for number in range(operands)} | lasting
        self._lasting = lasting
        self._site = f"::cu2cl_ref::Site({serial})"
        self._name = ""  # these four are of the instruction at hand
        self._types: list[str] = []
        self._modifiers: list[str] = []
        self._operands: list[str] = []

    def statements(self, text: str) -> str:
        pieces = _PIECE.findall(re.sub(r"//[^\n]*|/\*.*?\*/", "", text, flags=re.DOTALL).strip())
        paired = _paired_braces(pieces)
        written, depth = [], 0
        for index, piece in enumerate(pieces):
            if index in paired:
                depth += 1 if piece == "{" else -1
                written.append(piece)
            elif piece.startswith(".reg"):
                written.append(self._declaration(piece, is_local=depth > 0))
            elif piece not in "{}":
                written.append(self._guarded(piece))
        return " ".join(written)

    def _declaration(self, text: str, *, is_local: bool) -> str:
        match = re.fullmatch(r"\.reg\s*\.(\w+)\s+([^;.]+);", text)
        if not match or not _TYPE.fullmatch(match[1]):
            raise UnknownError(text)
        names = []
        for name, count in re.findall(r"([\w%$]+)\s*(?:<(\d{1,3})>)?", match[2]):
            names += [f"{name}{number}" for number in range(int(count))] if count else [name]
        self._known.update(names)
        if not is_local:
            self._lasting.update(names)
        return "".join(f"{PTX}Bits {register(name)} = 0;" for name in names if is_local)

    def _guarded(self, text: str) -> str:
        match = _STATEMENT.fullmatch(text)
        if not match:
            raise UnknownError(text)
        opcode, operands = ("".join(part.split()) for part in match.group(2, 3))
        self._name, *words = opcode.split(".")
        self._types = [word for word in words if _TYPE.fullmatch(word)]
        self._modifiers = [word for word in words if not _TYPE.fullmatch(word)]
        self._operands = re.findall(r"(?:\{.*?\}|\[.*?\]|[^,])+", operands)
        if "L2::cache_hint" in words:
            self._operands.pop()
        try:
            code = self._instruction()
        except (LookupError, ValueError, TypeError, OverflowError):  # not the operands it takes
            raise UnknownError(opcode) from None
        return f"if ({self._value(match[1])}) {{ {code} }}" if match[1] else f"{{ {code} }}"

    def _instruction(self) -> str:
        families: dict[str, Callable[[], str]] = {
            **dict.fromkeys(("ld", "ldu", "st"), self._access),
            **dict.fromkeys(("atom", "red"), self._atomic),
            **dict.fromkeys(("setp", "set"), self._comparison),
            **dict.fromkeys(("bar", "barrier"), self._barrier),
            **dict.fromkeys(("vote", "match", "redux", "activemask"), self._collective),
            "mov": self._move,
            "cvta": self._address_conversion,
            "shfl": self._shuffle,
            "createpolicy": lambda: self._set(self._operands[0], "0"),
            **dict.fromkeys(("membar", "fence", "nanosleep"), lambda: "::__threadfence();"),
            **dict.fromkeys(("prefetch", "prefetchu"), lambda: ""),
            "trap": lambda: "::__trap();",
            "exit": lambda: "throw ::cu2cl_ref::ThreadExit();",
        }
        if self._name in families:
            return families[self._name]()
        if not self._operands or not self._types:
            raise UnknownError(self._name)
        target, *sources = self._operands
        meaning = self._decoded([self._name, *self._modifiers, *self._types], len(sources))
        types = self._types[-1:] * len(sources)
        if self._name.startswith("v"):
            types[:2] = self._types[-2:]
        return meaning + self._set(target, f"op({', '.join(map(self._value, sources, types))})")

    def _decoded(self, words: list[str], count: int) -> str:
        if count > 4:
            raise UnknownError(self._name)
        return f'static const {PTX}Instruction op("{".".join(words)}", {count}, {self._site}); '

    def _value(self, text: str, type_: str = "b32") -> str:
        """PTX's constant expressions are C's, so only names and floats need a change."""
        if re.fullmatch(r"-?(0[fFdD][\da-fA-F]+|\d*\.\d*([eE][-+]?\d+)?|\d+[eE][-+]?\d+)", text):
            return _float_bits(text, type_)
        if not re.fullmatch(r"[\w%$.()!~+*&|^<> -]+", text):
            raise UnknownError(text)
        return f"({_WORD.sub(lambda word: self._word(word[0], type_), text)})"

    def _word(self, word: str, type_: str) -> str:
        name, _, part = word.partition(".")
        if word in self._known:
            return register(word)
        if name in self._known and re.fullmatch("[bh][0-3]", part):
            bits = 8 if part[0] == "b" else 16
            return f"({_integer(f'{type_[0]}{bits}')})({register(name)} >> {bits * int(part[1])})"
        if word in _SPECIAL:
            return f"({_SPECIAL[word]})"
        if not word[0].isdigit():
            raise UnknownError(word)
        return word + "ll"

    def _set(self, target: str, value: str) -> str:
        if target not in self._known and target != "_":
            raise UnknownError(target)
        return f"(void)({value});" if target == "_" else f"{register(target)} = {value};"

    def _set_both(self, targets: str, first: str, second: str) -> str:
        """Of `d|p`, in which `p` is optional."""
        one, _, other = targets.partition("|")
        held = f"const {PTX}Bits first = {first}, second = {second};"
        return held + self._set(one, "first") + self._set(other or "_", "second")

    def _move(self) -> str:
        targets, sources = (operand.strip("{}").split(",") for operand in self._operands)
        (type_,) = self._types
        if len(targets) == len(sources) == 1:
            return self._set(targets[0], self._value(sources[0], type_))
        bits = int(type_[1:]) // max(len(targets), len(sources))
        mask = "" if len(sources) == 1 else f" & {(1 << bits) - 1}ull"
        whole = " | ".join(
            f"({self._value(s)}{mask}) << {bits * at}" for at, s in enumerate(sources)
        )
        parts = (self._set(name, f"whole >> {bits * at}") for at, name in enumerate(targets))
        return f"const {PTX}Bits whole = {whole};" + "".join(parts)

    def _comparison(self) -> str:
        targets, a, b, *other = self._operands
        logic = [_LOGIC[word] for word in self._modifiers if word in _LOGIC]
        words = ["setp", *(w for w in self._modifiers if w not in _LOGIC), self._types[-1]]
        test = f"op({self._value(a, words[-1])}, {self._value(b, words[-1])})"
        rest = "".join(f" {op} !!{self._value(c)}" for op, c in zip(logic, other, strict=True))
        if self._name == "setp":
            return self._decoded(words, 2) + self._set_both(targets, test + rest, f"!{test}{rest}")
        yes = {"u32": "-1", "s32": "-1", "f32": "0x3f800000"}[self._types[0]]
        return self._decoded(words, 2) + self._set(targets, f"({test}{rest}) ? {yes} : 0")

    def _address(self, text: str) -> str:
        """A generic address in place of one in shared memory is taken as a GPU takes it."""
        address = self._value(text.removeprefix("[").removesuffix("]"))
        if not any(word.startswith("shared") for word in self._modifiers):
            return address
        own = f"({PTX}Bits){PTX}sharedPointer({address})"
        return f"({address} >> 33 && ~{address} >> 33 ? {address} : {own})"

    def _address_conversion(self) -> str:
        target, source = self._operands
        value = self._value(source)
        changes = {
            "global": value,
            "to.global": value,
            "shared": f"({PTX}Bits){PTX}sharedPointer({value})",
            "to.shared": f"{PTX}sharedAddress((void *){value})",
        }
        return self._set(target, changes[".".join(self._modifiers)])

    def _access(self) -> str:
        if any(not _PLACES.fullmatch(w) and w not in ("v2", "v4") for w in self._modifiers):
            raise ValueError
        (type_,), is_load = self._types, self._name != "st"
        listed, address = self._operands if is_load else self._operands[::-1]
        is_seen = bool(_SEEN_BY_OTHERS.intersection(self._modifiers))
        element = "volatile " * ("volatile" in self._modifiers) + _integer(type_)
        code = f"auto *at = ({element} *){self._address(address)};"
        code += "::__threadfence();" * is_seen
        for at, name in enumerate(listed.strip("{}").split(",")):
            code += (
                self._set(name, f"at[{at}]")
                if is_load
                else f"at[{at}] = {self._value(name, type_)};"
            )
        return code + "::cu2cl_ref::progress();" * (is_seen and not is_load)

    def _atomic(self) -> str:
        target, address, *sources = ["_"] * (self._name == "red") + self._operands
        (name,), (type_,) = [w for w in self._modifiers if not _PLACES.fullmatch(w)], self._types
        values = ", ".join(self._value(source, type_) for source in sources)
        call = f"{PTX}atomic<{_integer(type_)}>(op, {self._address(address)}, {values})"
        return self._decoded([name, type_], 1 + len(sources)) + self._set(target, call)

    def _barrier(self) -> str:
        form = [word for word in self._modifiers if word not in ("cta", "aligned")]
        if form == ["warp", "sync"]:
            return f"::__syncwarp({self._value(*self._operands)}, {self._site});"
        if form == ["sync"] and len(self._operands) == 1:
            return f"::__syncthreads({self._site});"
        target, _, vote = self._operands
        name = {"red.popc": "count", "red.and": "and", "red.or": "or"}[".".join(form)]
        return self._set(target, f"::__syncthreads_{name}({self._value(vote)}, {self._site})")

    def _mask(self, given: list[str]) -> str:
        return self._value(*given) if given else f"::__activemask({self._site})"

    def _shuffle(self) -> str:
        targets, value, by, bounds, *mask = self._operands
        (way,) = {"up", "down", "bfly", "idx"}.intersection(self._modifiers)
        found = f"{PTX}shuffledLane('{way[0]}', {self._value(by)}, {self._value(bounds)})"
        source = "from < 0 ? ::cu2cl_ref::lane() : from"
        given = f"{self._mask(mask)}, (unsigned){self._value(value)}"
        read = f"::cu2cl_ref::shuffle({given}, {source}, {self._site})"
        return f"const int from = {found};" + self._set_both(targets, read, "from >= 0")

    def _collective(self) -> str:
        if self._name == "activemask":
            return self._set(self._operands[0], self._mask([]))
        targets, source, *mask = self._operands
        (mode,), (type_,) = set(self._modifiers) - {"sync"}, self._types
        value = f"({_integer(type_.replace('pred', 'b32'))}){self._value(source)}"
        prefix = {"vote": "", "match": "match_", "redux": "reduce_"}[self._name]
        if (
            mode not in ("all", "any", "uni", "ballot", "add", "min", "max", *_LOGIC)
            or type_[0] == "f"
        ):
            raise ValueError
        same = ", &same" * (prefix + mode == "match_all")
        call = f"::__{prefix}{mode}_sync({self._mask(mask)}, {value}{same}, {self._site})"
        return "int same = 0;" + self._set_both(targets, call, "same")


def _paired_braces(pieces: list[str]) -> set[int]:
    """The indexes of those whose partner is in the same statement."""
    paired: set[int] = set()
    opened = []
    for index, piece in enumerate(pieces):
        if piece == "{":
            opened.append(index)
        elif piece == "}" and opened:
            paired |= {opened.pop(), index}
    return paired


def _integer(type_: str) -> str:
    return f"{'signed' if type_[0] == 's' else 'unsigned'} {_INTEGERS[type_[1:]]}"


def _float_bits(text: str, type_: str) -> str:
    digits = text.lstrip("-")
    if digits[:2].lower() in ("0f", "0d"):
        (value,) = struct.unpack(f">{digits[1].lower()}", bytes.fromhex(digits[2:]))
    else:
        value = float(digits)
    packed = struct.pack(
        ">d" if type_.endswith("64") else ">f", -value if text[0] == "-" else value
    )
    return f"0x{packed.hex()}ull"
