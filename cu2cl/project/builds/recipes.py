"""Prepares each shell command of a build, so that it uses the stand-ins and stays in the mirror."""

import glob
import os
import re
import shlex
from pathlib import Path

from cu2cl.project.builds.mirror import Mirror

_START = r"""(?:^|[;&|(`{\n]|\b(?:then|do|else|time|nice|env|exec|s?ccache)\s)\s*(?:\w+=\S*\s+)*"""
_HOST_TOOL = r"(?P<tool>g\+\+|gcc|cc|c\+\+|clang\+\+|clang|ar|ld|ranlib|strip)(?:-[\d.]+)?"
_ENDING = r"(?![^\s;&|)`])"
_NVCC = re.compile(
    rf""""[^"]*/nvcc"|'[^']*/nvcc'|(?:\\.|[^\s"'=;&|()`])*/nvcc(?:-[\d.]+)?{_ENDING}"""
)
_HOST = re.compile(rf"(?P<start>{_START})(?:/\S*/)?(?:\w+-linux-gnu-)?{_HOST_TOOL}{_ENDING}")
_PROGRAM = re.compile(rf"""{_START}(?P<path>[^\s;&|()`"']+)""")


def prepare(command: str, mirror: Mirror, project: Path) -> str:
    tools = mirror.toolkit / "bin"
    command = _NVCC.sub(lambda _: str(tools / "nvcc"), command)
    command = _HOST.sub(lambda found: f"{found['start']}{tools / found['tool']}", command)
    in_project = rf"""(?:^|(?<=[\s"'=>,])|(?<=-[ILo])){re.escape(str(project))}(?![\w.+-])"""
    command = re.sub(in_project, lambda _: str(mirror.of(project)), command)
    folder = mirror.of(Path.cwd())
    mirror.reach(folder)
    for found in _PROGRAM.finditer(command):
        mirror.restore(mirror.of(Path(os.path.normpath(folder / found["path"]))))
    _reach_named(command, folder, mirror)
    return command if folder == Path.cwd() else f"cd {shlex.quote(str(folder))} || exit\n{command}"


def _reach_named(command: str, folder: Path, mirror: Mirror) -> None:
    reader = shlex.shlex(command.replace("\\\n", " "), posix=True, punctuation_chars=True)
    reader.whitespace_split, reader.commenters = True, ""
    try:
        words = list(reader)
    except ValueError:
        words = command.split()
    folders = [folder]
    for before, word in zip(["", *words], words, strict=False):
        name = re.sub(r"^(-[ILoC]|[\w-]+=)", "", word)
        for path in [start / name for start in folders]:
            if path.is_relative_to(mirror.root):
                for each in [path, *map(Path, glob.glob(str(path)))]:  # noqa: PTH207
                    mirror.reach(each)
                folders += [path] * (before in ("cd", "pushd", "-C"))
