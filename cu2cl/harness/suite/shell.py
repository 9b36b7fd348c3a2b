"""Finds the commands in a shell script that start a program from its folder. It runs nothing."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

UNKNOWN = "\0"  # stands for text that only running something could tell

_SUBSTITUTION = r"\$\((?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+\)|`[^`]*`"
_QUOTED = rf"""'[^']*'|"(?:\\.|{_SUBSTITUTION}|[^"\\])*+"|\\."""
_LINE_PIECE = re.compile(rf"(?<![^\s;&|()])#[^\n]*|{_QUOTED}", re.DOTALL)
_LINE = re.compile(rf"(?:{_LINE_PIECE.pattern}|[^\n])++\n?|\n", re.DOTALL)
_PLAIN_LINE = re.compile(r".+\n?|\n")
_TOKEN = re.compile(
    rf"""(?P<redirection>\d?<<?<?-?|[\d&]?>[>&|]?)
       | (?P<separator>&&|\|\||\|&?|[;&()])
       | (?P<word>(?:{_QUOTED}|{_SUBSTITUTION}|\$\{{[^}}]*\}}|[^\s;&|()<>])+)""",
    re.VERBOSE,
)
_VARIABLE = r"\$(?:\{(?P<braced>[^}]*)\}|(?P<bare>[A-Za-z_]\w*|[\d@*#?$!]))"
_EXPANSION = re.compile(rf"\\(?P<escaped>[$`\"\\])|{_SUBSTITUTION}|{_VARIABLE}")
_PIECE = re.compile(rf"{_QUOTED}|{_SUBSTITUTION}|{_VARIABLE}|.")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_KEYWORDS = ("do", "then", "else", "if", "elif", "while", "until", "!", "{", "export", "readonly")
_LAUNCHERS = re.compile(
    r"time|env|exec|command|nice|nohup|timeout|stdbuf|taskset|numactl|srun|mpirun|mpiexec|nvprof"
    r"|nsys|ncu|compute-sanitizer|cuda-memcheck|valgrind|optirun|prime-run|\0"
)
_BREAK = "\1"  # where an unquoted variable splits into words


@dataclass(frozen=True)
class Invocation:
    line: int
    executable: Path
    arguments: tuple[str, ...]
    stdin: Path | None
    cwd: Path

    @property
    def is_known(self) -> bool:
        return UNKNOWN not in "".join([*self.arguments, str(self.stdin)])


@dataclass
class _Command:
    words: list[str] = field(default_factory=list)  # as written
    stdin: str | None = None
    piped_from: "_Command | None" = None
    here_document: str | None = None  # the line that ends it


def invocations(script: str, folder: Path, first_line: int = 1) -> Iterator[Invocation]:
    shell = _Shell(folder)
    script = script.replace("\r\n", "\n")
    start, number, skip_to = 0, first_line, None
    while found := (_LINE if skip_to is None else _PLAIN_LINE).match(script, start):
        if skip_to is not None:
            skip_to = None if found[0].strip() == skip_to else skip_to
        else:
            for command in _commands(_LINE_PIECE.sub(_joined, found[0])):
                skip_to = command.here_document or skip_to
                if invocation := shell.follow(command, number):
                    yield invocation
        start, number = found.end(), number + found[0].count("\n")


def _joined(piece: re.Match[str]) -> str:
    """Takes out a comment, and each backslash that continues a line."""
    if piece[0].startswith(("#", "'")):
        return piece[0] * (piece[0][0] == "'")
    return re.sub(r"(\\[^\n])|\\\n", r"\1", piece[0])


def _commands(line: str) -> Iterator[_Command]:
    command, redirection = _Command(), ""
    for token in _TOKEN.finditer(line):
        if token["separator"]:
            yield command
            command = _Command(piped_from=command if token[0] in ("|", "|&") else None)
        elif token["word"] and not redirection:
            command.words.append(token[0])
        elif token["word"] and redirection in ("<", "0<"):
            command.stdin = token[0]
        elif token["word"] and redirection.startswith("<<"):
            command.stdin = UNKNOWN
            command.here_document = None if redirection == "<<<" else token[0].strip("'\"")
        redirection = token["redirection"] or ""
    yield command


@dataclass
class _Shell:
    cwd: Path
    variables: dict[str, str] = field(default_factory=dict)

    def follow(self, command: _Command, line: int) -> Invocation | None:
        written = list(command.words)
        while written and (written[0] in _KEYWORDS or _ASSIGNMENT.fullmatch(written[0])):
            if assignment := _ASSIGNMENT.fullmatch(written.pop(0)):
                self.variables[assignment[1]] = self._text(assignment[2]).replace(_BREAK, " ")
        match words := self._words(written):
            case ["for", name, "in", first, *_]:
                self.variables[name] = first
            case ["cd", folder] if os.path.isdir(self.cwd / folder):  # noqa: PTH112
                self.cwd = Path(os.path.normpath(self.cwd / folder))
            case [first, *rest]:
                launched = _LAUNCHERS.fullmatch(Path(first).name)
                for index, word in enumerate(words if launched else [first]):
                    if self._is_program(word):
                        executable = Path(os.path.normpath(self.cwd / word.replace(UNKNOWN, ".")))
                        arguments = tuple(rest[index:])
                        return Invocation(line, executable, arguments, self._in(command), self.cwd)
        return None

    def _is_program(self, word: str) -> bool:
        """Whether a word is a relative path, and not to a script."""
        if "/" not in word or word.startswith(("/", "-", "~")) or "=" in word:
            return False
        path = self.cwd / word
        if path.suffix in (".sh", ".py", ".pl"):
            return False
        try:
            if not path.is_file():
                return not path.exists()
            with path.open("rb") as file:
                return file.read(2) != b"#!"
        except (OSError, ValueError):
            return True

    def _in(self, command: _Command) -> Path | None:
        """The file that a command reads as its standard input."""
        if command.stdin is not None:
            return self.cwd / self._text(command.stdin).replace(_BREAK, " ")
        if command.piped_from is None:
            return None
        match self._words(command.piped_from.words):
            case ["cat", file]:
                return self.cwd / file
        return self.cwd / UNKNOWN

    def _words(self, written: list[str]) -> list[str]:
        words: list[str] = []
        for word in written:
            if word in ('"$@"', '"${@}"'):
                continue
            quoted = bool(re.search(_QUOTED, word))
            for part in self._text(word).split(_BREAK):
                if not quoted and UNKNOWN not in part and re.search(r"[*?[]", part):
                    words += sorted(glob.glob(part, root_dir=self.cwd)) or [part]  # noqa: PTH207
                elif part or quoted:
                    words.append(part)
        return words

    def _text(self, word: str) -> str:
        def unquote(piece: re.Match[str]) -> str:
            text = piece[0]
            if len(text) == 1:
                return text
            if text[0] in "'\\":
                return text[1:-1] if text[0] == "'" else text[1]
            if text[0] == '"':
                return _EXPANSION.sub(self._value, text[1:-1])
            return re.sub(r"\s+", _BREAK, _EXPANSION.sub(self._value, text))

        return _PIECE.sub(unquote, word)

    def _value(self, match: re.Match[str]) -> str:
        """The script is taken to have no arguments, and nothing from the environment."""
        if match["escaped"]:
            return match["escaped"]
        name, *default = re.split(":?[-=]", match["braced"] or match["bare"] or "", maxsplit=1)
        if self.variables.get(name) or (name in self.variables and not default):
            return self.variables[name] if len(self.variables[name]) < 1 << 16 else UNKNOWN
        if default:
            return self._text(default[0]).replace(_BREAK, " ")
        return "" if re.fullmatch(r"[1-9@*]", name) else UNKNOWN
