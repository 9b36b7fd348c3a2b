"""Reads one target's recipe from a Makefile.

Even `make -n` runs `$(shell ...)`, marked recipes and the rules for included files. So this reads
the common part of make's language itself, and gives `UNKNOWN` for the rest.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cu2cl.harness.suite.shell import UNKNOWN

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([^\s:#=+?!]+)\s*(:{0,3}|[+?!])=\s*(.*)")
_CONDITION = re.compile(r"(else\s+)?(ifn?eq|ifn?def)\b\s*(.*)")
_OPERANDS = re.compile(r"""\(((?:[^,()]|\([^()]*\))*),(.*)\)|["'](.*?)["']\s+["'](.*)["']""")
_LONGEST_TEXT = 1 << 20
_MOST_EXPANSIONS = 100_000
_MOST_CHARACTERS = 1 << 26  # that all expansions together go through
_DEEPEST = 40


def read_text(path: Path) -> str:
    """The start of a text file. A file that is binary, or cannot be read, has none."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            content = file.read(_LONGEST_TEXT)
    except (OSError, ValueError):
        return ""
    return "" if b"\0" in content else content.decode("utf-8-sig", "surrogateescape")


def recipe(makefile: Path, target: str) -> list[tuple[Path, int, str]]:
    """The target's commands with their files and lines, as the shell would get them."""
    reader = _Reader(makefile.parent, target)
    reader.variables.update(CURDIR=".", PWD=".", MAKE="make", RM="rm -f")
    reader.read(makefile)
    needs = reader.prerequisites
    reader.variables.update({"@": target, "<": "".join(needs[:1]), "^": " ".join(needs)})
    reader.variables.update(reader.target_variables)
    return [(path, line, reader.expand(text).lstrip("@+- \t")) for path, line, text in reader.lines]


@dataclass
class _Reader:
    folder: Path
    target: str
    variables: dict[str, str] = field(default_factory=dict)
    target_variables: dict[str, str] = field(default_factory=dict)
    prerequisites: list[str] = field(default_factory=list)
    lines: list[tuple[Path, int, str]] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    expansions: int = 0
    characters: int = 0

    def read(self, path: Path) -> None:
        self.files.append(path)
        arms: list[str] = []  # for each open conditional: "active", "waiting" or "done"
        rule: list[str] | None = None  # the targets to which a recipe line would belong
        defining = False
        for number, line in _logical_lines(read_text(path)):
            text = re.sub(r"(?<!\\)#.*", "", line).replace("\\#", "#").strip()
            active = all(arm == "active" for arm in arms)
            if defining:
                defining = text != "endef"
            elif line.startswith("\t") and rule is not None:
                if active and self.target in rule:
                    self.lines.append((path, number, line))
            elif definition := re.match(r"define\s+([^\s:+?=]+)", text):
                defining, self.variables[definition[1]] = True, UNKNOWN
            elif text and not self._conditional(text, arms) and active:
                rule = self._statement(text, path, number)

    def _conditional(self, text: str, arms: list[str]) -> bool:
        condition = _CONDITION.fullmatch(text)
        holds = self._holds(condition[2], condition[3]) if condition else True
        if condition and not condition[1]:
            arms.append("active" if holds else "waiting")
        elif (condition or text == "else") and arms:
            arms[-1] = "done" if arms[-1] != "waiting" else "active" if holds else "waiting"
        elif text == "endif" and arms:
            arms.pop()
        else:
            return False
        return True

    def _holds(self, keyword: str, text: str) -> bool:
        if keyword.endswith("def"):
            return bool(self.variables.get(self.expand(text))) == (keyword == "ifdef")
        operands = _OPERANDS.fullmatch(text)
        sides = [side for side in (operands.groups() if operands else ()) if side is not None]
        return (len({self.expand(side).strip() for side in sides}) == 1) == (keyword == "ifeq")

    def _statement(self, text: str, path: Path, number: int) -> list[str] | None:
        """Takes in an assignment, an include or a rule. For a rule, returns its targets."""
        if assignment := _ASSIGNMENT.fullmatch(text):
            self._assign(self.variables, *assignment.groups())
            return None
        if include := re.fullmatch(r"[-s]?include\s+(.*)", text):
            for name in self.expand(include[1]).split():
                if self.folder / name not in self.files and len(self.files) < _DEEPEST:
                    self.read(self.folder / name)
            return None
        head, _, command = text.partition(";")
        names, colon, rest = self.expand(head).partition(":")
        if self.target in names.split():
            if assignment := _ASSIGNMENT.fullmatch(rest.strip()):
                self._assign(self.target_variables, *assignment.groups())
            else:
                self.prerequisites += rest.lstrip(":").partition("|")[0].split()
                self.lines += [(path, number, command)] if command else []
        return names.split() if colon else None

    def _assign(self, scope: dict[str, str], name: str, kind: str, value: str) -> None:
        name = self.expand(name)
        if kind == "+":
            value = f"{scope.get(name, self.variables.get(name, ''))} {value}".strip()
        elif kind == "!":
            value = UNKNOWN
        elif kind.startswith(":"):
            value = self.expand(value).replace("$", "$$")
        if kind != "?" or name not in self.variables:
            scope[name] = value

    def expand(self, text: str, depth: int = 0) -> str:
        self.expansions += 1
        done = ""
        while "$" in text:
            is_spent = self.expansions > _MOST_EXPANSIONS or not self._affords(len(text))
            if is_spent or depth > _DEEPEST or len(done) > _LONGEST_TEXT:
                return UNKNOWN
            before, _, text = text.partition("$")
            reference, text = _reference(text)
            done += before + ("$" if reference == "$" else self._value(reference, depth + 1))
        return done + text

    def _affords(self, characters: int) -> bool:
        self.characters += characters
        return self.characters <= _MOST_CHARACTERS

    def _value(self, reference: str, depth: int) -> str:
        if call := re.fullmatch(r"([a-z-]+)\s+(.*)", reference):
            text = self.expand(call[2], depth)
            added, _, words = text.rpartition(",")
            return _call(call[1], text) if self._affords(len(added) * len(words)) else UNKNOWN
        name, _, change = self.expand(reference, depth).partition(":")
        value = self.expand(self.variables.get(name, ""), depth)
        if not self._affords(len(value) * (len(change) + 1)):
            return UNKNOWN
        if "=" not in change:
            return value
        old, _, new = change.partition("=")
        return _substitute(*((old, new) if "%" in old else (f"%{old}", f"%{new}")), value)


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Lines joined at their backslashes, each with the number of its first."""
    number = 1
    for line in re.findall(r"(?:\\.|[^\n])++\n?|\n", text.replace("\r\n", "\n"), re.DOTALL):
        yield number, re.sub(r"(\\\\)|\\\n", lambda m: m[1] or " ", line).removesuffix("\n")
        number += line.count("\n")


def _reference(text: str) -> tuple[str, str]:
    """Splits what follows a dollar sign into the reference and the rest."""
    closing = {"(": ")", "{": "}"}.get(text[:1])
    if closing is None:
        return text[:1], text[1:]
    depth = 0
    for index, character in enumerate(text):
        depth += (character == text[0]) - (character == closing)
        if depth == 0:
            return text[1:index], text[index + 1 :]
    return "", ""


def _call(function: str, text: str) -> str:
    match [function, *text.split(",")]:
        case ["strip", words]:
            return " ".join(words.split())
        case ["firstword", words]:
            return "".join(words.split()[:1])
        case ["notdir", words]:
            return " ".join(word.rpartition("/")[2] for word in words.split())
        case ["basename", words]:
            return " ".join(re.sub(r"\.[^./]*$", "", word) for word in words.split())
        case ["addprefix", prefix, words]:
            return " ".join(prefix + word for word in words.split())
        case ["addsuffix", suffix, words]:
            return " ".join(word + suffix for word in words.split())
        case ["subst", old, new, words] if old:
            return words.replace(old, new)
        case ["patsubst", old, new, words]:
            return _substitute(old, new, words)
    return UNKNOWN


def _substitute(old: str, new: str, words: str) -> str:
    pattern = re.compile("(.*)".join(map(re.escape, old.strip().split("%", 1))))
    matches = ((word, pattern.fullmatch(word)) for word in words.split())
    return " ".join(new.replace("%", "".join(m.groups()), 1) if m else word for word, m in matches)
