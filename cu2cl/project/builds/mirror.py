"""A copy of the file system as a build sees it, in which the build may write.

Everything starts as a link to the real thing. The project's folder is copied whole, but for large
files. Anything else is copied when a command names it. Machine code and bookkeeping are
left out, so that what an earlier build made is made again.
"""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from cu2cl.project.origins import origin

_LARGEST_COPY = 32 << 20
_MACHINE_CODE = (b"\x7fELF", b"!<ar")
_BUILD_FILE = re.compile(r"(GNU)?[Mm]ake(file)?(\..*)?|CMakeLists\.txt|.*\.(mk|cmake|sh)")
_TOOLKIT_PATH = re.compile(rb"(?<![\w.})/-])/(?:usr/local|opt)/cuda[-\d.]*(?![\w-])")
_NVCC_PATH = re.compile(rb"(?<![\w.})/-])/[\w./+-]*/bin/nvcc\b")
_SHELL_FLAGS = re.compile(rb"^\.SHELLFLAGS[ \t]*:*=(.*?)(?:-c|c)[ \t]*$", re.MULTILINE)
_STAMP = re.compile(r".*(stamp|built|done).*")


def shell_script(toolkit: Path) -> str:
    """What make's shell runs. With no target it serves $(shell), whose trials need true answers."""
    return f"{toolkit}/$(if $@,recipe,trial).sh"


class Mirror:
    def __init__(self, scratch: Path) -> None:
        self.root = scratch / "root"
        self.toolkit = scratch / "toolkit"
        self.aside = scratch / "aside"  # generated files, as they were compiled

    def of(self, path: Path) -> Path:
        return self.root / self.origin(path).relative_to("/")

    def origin(self, path: Path) -> Path:
        return origin(path, self.root)

    def outside(self, text: str) -> str:
        """The text as a real build would have written it."""
        return text.replace(str(self.root), "").replace(str(self.toolkit), "/usr/local/cuda")

    def start(self, project: Path) -> Path:
        """Copies the project at every depth, less hidden folders and CMake's build folders."""
        self.aside.mkdir()
        self.root.symlink_to("/")
        for folder in reversed(project.parents):
            self._take_over(self.of(folder), copies=False)
        for name, subfolders, files in os.walk(project):
            is_built = "CMakeCache.txt" in files and Path(name) != project
            if is_built or Path(name) == self.root.parent:
                subfolders.clear()
                continue
            self._take_over(self.of(Path(name)))
            subfolders[:] = [each for each in subfolders if not each.startswith(".")]
        return self.of(project)

    def reach(self, path: Path) -> None:
        """Makes sure that writing to this path of the mirror changes nothing real."""
        place = self.root
        for part in path.relative_to(self.root).parts:
            place = self.of(Path(os.path.normpath(self.origin(place) / part)))
            if os.path.islink(place) and not self._stands_in(place):  # noqa: PTH114 (never raises)
                target = self.of(Path(os.path.realpath(place)))
                if target.is_symlink() and not self._stands_in(target):
                    return  # a loop
                self.reach(place := target)
            self._take_over(place)

    def restore(self, place: Path) -> None:
        """Brings back machine code that was left out."""
        real = self.origin(place)
        with contextlib.suppress(OSError):
            if not os.path.lexists(place) and is_machine_code(real):
                shutil.copy2(real, place)
                os.utime(place, (1, 1))

    def restore_all(self) -> None:
        for folder in {path.parent for path in self.files()}:
            with contextlib.suppress(OSError):
                for real in self.origin(folder).iterdir():
                    self.restore(folder / real.name)

    def files(self) -> Iterator[Path]:
        """Those that are the mirror's own, in order of name."""
        for folder, subfolders, names in os.walk(self.root):
            subfolders.sort()
            paths = (Path(folder, name) for name in sorted(names))
            yield from (path for path in paths if not path.is_symlink())

    def _stands_in(self, place: Path) -> bool:
        return os.path.islink(place) and place.readlink() == self.origin(place)  # noqa: PTH114

    def _take_over(self, place: Path, *, copies: bool = True) -> None:
        real = self.origin(place)
        with contextlib.suppress(OSError):  # it is unreadable, or a parallel command came first
            if self._stands_in(place) and real.is_dir():
                place.unlink()
                place.mkdir()
                for entry in real.iterdir():
                    with contextlib.suppress(OSError):
                        self._add(place / entry.name, entry, copies=copies)
            elif self._stands_in(place) and real.is_file():
                place.unlink()
                self._copy(place, real)

    def _add(self, place: Path, real: Path, *, copies: bool) -> None:
        if real.is_symlink():
            target = real.readlink()
            place.symlink_to(self.of(target) if target.is_absolute() else target)
        elif not copies or not real.is_file():
            place.symlink_to(real)
        elif is_machine_code(real) or _is_bookkeeping(real):
            return
        elif real.stat().st_size > _LARGEST_COPY:
            place.symlink_to(real)
        else:
            self._copy(place, real)

    def _copy(self, place: Path, real: Path) -> None:
        if _BUILD_FILE.fullmatch(real.name):
            place.write_bytes(self._adapted(real.read_bytes()))
        else:
            shutil.copyfile(real, place)
        status = real.stat()
        place.chmod(status.st_mode | 0o600)
        os.utime(place, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _adapted(self, text: bytes) -> bytes:
        """Leads a build file to our nvcc, to our toolkit if its own is absent, and to our shell."""
        toolkit, script = bytes(self.toolkit), shell_script(self.toolkit).encode()
        text = _TOOLKIT_PATH.sub(lambda m: m[0] if os.access(m[0], os.F_OK) else toolkit, text)
        text = _NVCC_PATH.sub(lambda _: toolkit + b"/bin/nvcc", text)
        return _SHELL_FLAGS.sub(lambda m: b"override .SHELLFLAGS =%s %s" % (m[1], script), text)


def _is_bookkeeping(path: Path) -> bool:
    """A stamp, or a list of dependencies, which names headers of a toolkit that may not be here."""
    if _STAMP.fullmatch(path.name) and not path.stat().st_size:
        return True
    return path.suffix == ".d" and bool(re.match(rb"\S+\.o ?:", path.read_bytes()))


def is_machine_code(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in _MACHINE_CODE
