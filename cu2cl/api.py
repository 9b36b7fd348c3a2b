"""The public Python interface, which `cu2cl` itself exports.

Each function imports what it needs when it is called, so that importing cu2cl stays quick.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from cu2cl.diagnostics import Diagnostic, exit_status

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class TranslateResult:
    """What `translate` did. Paths are absolute."""

    output: Path
    program: Path  # where `make` will put it
    files: tuple[Path, ...]  # the translations of the project's own files
    kernels: int
    failed_kernels: int  # of those, the ones that stop the program when launched
    diagnostics: tuple[Diagnostic, ...]
    backups: tuple[Path, ...]  # of the files that `force` replaced

    @property
    def status(self) -> int:
        """0 if everything was translated, 1 if `diagnostics` name places that were not."""
        return exit_status(self.diagnostics)


def translate(
    paths: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    include_dirs: Iterable[StrPath] = (),
    defines: Iterable[str] = (),
    std: str | None = None,
    nvcc_flags: str = "",
    rules: Iterable[StrPath] = (),
    jobs: int | None = None,
    force: bool = False,
) -> TranslateResult:
    """Writes the OpenCL project for one CUDA program, as `cu2cl translate` does.

    `paths` are source files or a folder, and each of `defines` is `NAME` or `NAME=VALUE`.
    Raises `InputError`, having written nothing, where the command would exit with status 2.
    """
    from cu2cl.output.tree import assemble
    from cu2cl.output.write import occupied_names, write_tree
    from cu2cl.project.discover import discover
    from cu2cl.project.options import read_options
    from cu2cl.project.translate import translate_with_rules

    named = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    project = discover(named, read_options(nvcc_flags, map(Path, include_dirs), defines, std))
    translation = translate_with_rules(project, list(map(Path, rules)), jobs)
    folder = Path(os.path.realpath(output))
    tree = assemble(project, translation, occupied_names(folder))
    backups = write_tree(tree, folder, force=force)
    kernels = [kernel for u in translation.units if u.module for kernel in u.module.kernels]
    return TranslateResult(
        output=folder,
        program=folder / tree.plan.program,
        files=tuple(folder / file.path for file in translation.files),
        kernels=len(kernels),
        failed_kernels=sum(kernel.failure is not None for kernel in kernels),
        diagnostics=translation.diagnostics,
        backups=tuple(backups),
    )
