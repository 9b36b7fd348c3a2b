"""Runs a Makefile or a CMake project in a mirror, with stand-ins for the compilers."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from cu2cl import toolchain
from cu2cl.cache import scratch_folder
from cu2cl.project.builds import nvcc, toolkit
from cu2cl.project.builds.confinement import writing_only_to
from cu2cl.project.builds.mirror import Mirror, is_machine_code
from cu2cl.project.builds.products import Product, read_product

_SECONDS = 1800
_COMPLAINT = re.compile(r"error\b|\*\*\*|not found|denied|no such file|can't", re.IGNORECASE)
_NOT_FOUND = re.compile(r"^-- (Could NOT find .*|.* not found\b.+)", re.MULTILINE)
_LONGEST_COMPLAINT = 300


class Rehearsal:
    def __init__(self, scratch: Path, project: Path) -> None:
        self.mirror = Mirror(scratch)
        self._build_folders: dict[Path, Path] = {}  # CMake's, and their places in the project
        self._scratch, self._project = scratch, project
        self._environment = toolkit.environment(self.mirror.toolkit, project)
        toolkit.lay_out(self.mirror.toolkit)
        self.mirror.start(project)

    def make(self, folder: Path, words: Sequence[str]) -> str | None:
        """Returns the first sign of why it failed, if it did."""
        command = [*toolchain.MAKE.require(), "--keep-going", *words]
        prelude = f"{self.mirror.toolkit}/prelude.mk"
        log = self._run(command, self.mirror.of(folder), MAKEFILES=prelude)
        if log and "No rule to make target" in log:  # it may need machine code that it ships
            self.mirror.restore_all()
            log = self._run(command, self.mirror.of(folder), MAKEFILES=prelude)
        return log and self._complaint(log)

    def cmake(
        self, top: Path, folder: Path, words: Sequence[str], goals: Sequence[str], jobs: int
    ) -> str | None:
        """Configures the project at `top`, and builds the part of it in `folder`."""
        build = self.mirror.of(folder) / "generated"
        while os.path.lexists(build):
            build = build.with_name(f"{build.name}_")
        if top == folder and (top / "CMakeCache.txt").is_file():  # so its leftovers are replaced
            build = self.mirror.of(top)
            (build / "CMakeCache.txt").unlink()
            shutil.rmtree(build / "CMakeFiles", ignore_errors=True)
        self.mirror.reach(self.mirror.of(top))
        command = [*toolchain.CMAKE.require(), "-G", "Unix Makefiles", "-Wno-dev"]
        command += ["-S", str(self.mirror.of(top)), "-B", str(build)]
        command += [f"-DCMAKE_TOOLCHAIN_FILE={self.mirror.toolkit}/toolchain.cmake"]
        command += ["-DCMAKE_POLICY_VERSION_MINIMUM=3.5", "-DCMAKE_RULE_MESSAGES=OFF"]
        command += words
        if log := self._run(command, self.mirror.of(folder), CU2CL_TRYING="1"):
            return self._complaint(log)
        part = build / folder.relative_to(top)
        self._build_folders |= dict.fromkeys([part, build], folder.relative_to(self._project))
        missing = _NOT_FOUND.findall((self._scratch / "output").read_text(errors="replace"))
        failure = self.make(part, [f"-j{jobs}", "--", *goals]) if part.is_dir() else None
        if missing and not failure and not self.products():
            return self._complaint(f"it has no target, and CMake says: {missing[-1]}")
        return failure

    def name_of(self, path: Path) -> str:
        """A product's path from the project, as if CMake had built it there."""
        places = {**self._build_folders, self.mirror.of(self._project): Path()}
        top = next(filter(path.is_relative_to, places), None)
        return path.name if top is None else str(places[top] / path.relative_to(top))

    def products(self) -> dict[Path, Product]:
        """What the build has left, by its path in the mirror."""
        found = ((path, read_product(path)) for path in self.mirror.files())
        return {path: made for path, made in found if made}

    def new_files(self) -> Iterator[Path]:
        """What else it has left that holds anything, and is no copy of a file of the project's."""
        files = [path for path in self.mirror.files() if "CMakeFiles" not in path.parts]
        new = {path for path in files if not os.path.lexists(self.mirror.origin(path))}
        known = {(path.name, path.stat().st_size) for path in files if path not in new}
        for path in sorted(new):
            size = path.stat().st_size
            if size and (path.name, size) not in known and not read_product(path):
                yield from [] if is_machine_code(path) else [path]

    def took_trial_on_trust(self) -> bool:
        """Whether nvcc's stand-in has passed a trial of the build's own since it was last asked."""
        mark = self.mirror.toolkit / nvcc.TOOK_ON_TRUST
        did = mark.exists()
        mark.unlink(missing_ok=True)
        return did

    def _run(self, command: Sequence[str], folder: Path, **variables: str) -> str | None:
        """The command's messages if it fails."""
        usual = filter(Path.is_dir, map(Path, ("/dev/shm", "/tmp")))
        shared = [folder for folder in usual if folder not in self._project.parents]
        with (
            writing_only_to([self._scratch, *shared]) as confine,
            (self._scratch / "log").open("w+", errors="replace") as log,
            (self._scratch / "output").open("w") as output,
        ):
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**self._environment, "PWD": str(folder), **variables},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=log,
                start_new_session=True,
                preexec_fn=confine,  # noqa: PLW1509 (it makes two system calls and takes no lock)
            )
            try:
                if process.wait(_SECONDS) == 0:
                    return None
            except subprocess.TimeoutExpired:
                return f"error: it did not finish within {_SECONDS // 60} minutes"
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            log.seek(0)
            return log.read() or "it gave no reason"

    def _complaint(self, log: str) -> str:
        text = self.mirror.outside(log)
        text = re.sub(r"\S*/(recipe|trial)\.sh: (line )?\d+: (eval: )?", "", text)
        lines = re.sub(r"\n+  +", " ", text).splitlines()  # CMake indents what an error says
        line = next((e for e in lines if _COMPLAINT.search(e) and "Warning" not in e), lines[-1])
        return " ".join(line.split())[:_LONGEST_COMPLAINT]


@contextlib.contextmanager
def rehearsal(project: Path) -> Iterator[Rehearsal]:
    with scratch_folder() as cached, contextlib.ExitStack() as stack:
        scratch = Path(os.path.realpath(cached))
        if not re.fullmatch(r"[\w./+-]+", str(scratch)):  # a Makefile would split or misread it
            scratch = Path(os.path.realpath(stack.enter_context(tempfile.TemporaryDirectory())))
        yield Rehearsal(scratch, project)
