"""The public Python interface, which `cu2cl` itself exports.

Each function imports what it needs when it is called, so that importing cu2cl stays quick.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from cu2cl.defaults import TIMEOUT, TRACE_LIMIT, default_jobs
from cu2cl.diagnostics import Code, Diagnostic, InputError, exit_status
from cu2cl.harness.verdict import Stage, VerifyResult

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class TranslateResult:
    """What `translate` did. Paths are absolute."""

    output: Path
    program: Path | None  # the first of `programs`
    programs: tuple[Path, ...]  # where `make` will put them
    libraries: tuple[Path, ...]
    files: tuple[Path, ...]  # the translations of the project's own files
    kernels: int
    failed_kernels: int  # of those, the ones that stop the program when launched
    diagnostics: tuple[Diagnostic, ...]
    backups: tuple[Path, ...]  # of the files that `force` replaced, or `merge` could not merge
    carried: tuple[Path, ...]  # the files that needed no translation
    merged: tuple[Path, ...]  # the files whose hand edits were kept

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
    target: str | None = None,
    compile_commands: StrPath | None = None,
    build_flags: str = "",
    read_build: bool = True,
    rules: Iterable[StrPath] = (),
    instantiate: Iterable[str] = (),
    jobs: int | None = None,
    force: bool = False,
    merge: bool = False,
    on_progress: Callable[[int, int], object] | None = None,
) -> TranslateResult:
    """Writes the OpenCL project for a CUDA project, as `cu2cl translate` does.

    `paths` are source files or a folder, and each of `defines` is `NAME` or `NAME=VALUE`.
    `instantiate` names instances of kernel templates that no source does, as `k<double, 8>`.
    `on_progress` is told how many sources are done, and of how many.
    Raises `InputError`, having written nothing, where the command would exit with status 2.
    """
    from cu2cl.output.write import write_project
    from cu2cl.pipeline import translate_with_rules
    from cu2cl.project.discover import find_project
    from cu2cl.project.instances import with_instances
    from cu2cl.review.stored import render_stored

    if force and merge:
        raise InputError(Diagnostic(Code.USAGE, "force and merge exclude each other"))
    project = find_project(
        paths,
        include_dirs=include_dirs,
        defines=defines,
        std=std,
        nvcc_flags=nvcc_flags,
        target=target,
        compile_commands=compile_commands,
        build_flags=build_flags,
        read_build=read_build,
        jobs=jobs,
    )
    project = with_instances(project, instantiate)
    translation = translate_with_rules(project, list(map(Path, rules)), jobs, on_progress)
    folder = Path(os.path.realpath(output))
    source_map = render_stored(translation)
    tree, written = write_project(
        project, translation, source_map, folder, force=force, merge=merge
    )
    kernels = [kernel for u in translation.units if u.module for kernel in u.module.kernels]
    programs = tuple(folder / file for file in tree.plan.programs)
    return TranslateResult(
        output=folder,
        program=next(iter(programs), None),
        programs=programs,
        libraries=tuple(
            folder / g.file for g in tree.plan.goals if g.file not in tree.plan.programs
        ),
        files=tuple(folder / file.path for file in translation.files),
        kernels=len(kernels),
        failed_kernels=sum(kernel.failure is not None for kernel in kernels),
        diagnostics=translation.diagnostics + written.diagnostics,
        backups=written.backups,
        carried=written.carried,
        merged=written.merged,
    )


def verify(
    paths: StrPath | Iterable[StrPath],
    arguments: Iterable[str] = (),
    *,
    include_dirs: Iterable[StrPath] = (),
    defines: Iterable[str] = (),
    std: str | None = None,
    nvcc_flags: str = "",
    target: str | None = None,
    compile_commands: StrPath | None = None,
    build_flags: str = "",
    read_build: bool = True,
    rules: Iterable[StrPath] = (),
    jobs: int | None = None,
    device: str | None = None,
    translated: StrPath | None = None,
    reference: str = "auto",
    expect: StrPath | None = None,
    cwd: StrPath | None = None,
    stdin: bytes = b"",
    rtol: float | None = None,
    atol: float = 0.0,
    masks: Iterable[str] = (),
    drop_masks: Iterable[str] = (),
    timeout: float = TIMEOUT,
    trace_limit: int = TRACE_LIMIT,
    sanitize: bool = False,
    on_stage: Callable[[Stage], object] | None = None,
) -> VerifyResult:
    """Runs a CUDA program and its translation and compares them, as `cu2cl verify` does.

    `reference` is "auto", "gpu", "cpu", or "none" to run the translation alone. `timeout` is in
    seconds for each run, and `trace_limit` in bytes. `on_stage` is told of each stage reached.
    `sanitize` first runs the translation under Oclgrind, whose findings become `hazards`.
    Raises `InputError` where the command would exit with status 2.
    """
    from cu2cl.harness import verify as harness
    from cu2cl.harness.request import Request
    from cu2cl.harness.shown.masks import MaskChoice
    from cu2cl.harness.tolerance import Tolerance
    from cu2cl.project.discover import find_project
    from cu2cl.project.selection import the_program

    project = find_project(
        paths,
        include_dirs=include_dirs,
        defines=defines,
        std=std,
        nvcc_flags=nvcc_flags,
        target=target,
        compile_commands=compile_commands,
        build_flags=build_flags,
        read_build=read_build,
        jobs=jobs,
    )
    request = Request(
        project=the_program(project),
        arguments=tuple(arguments),
        jobs=jobs or default_jobs(),
        reference=reference,
        cwd=Path(cwd or ".").resolve(),
        stdin=stdin,
        timeout=timeout,
        trace_limit=trace_limit,
        masks=MaskChoice.read(masks, drop_masks),
        tolerance=Tolerance(rtol, atol),
        rules=tuple(map(Path, rules)),
        device=device,
        translated=None if translated is None else Path(translated),
        expect=None if expect is None else Path(expect),
        sanitize=sanitize,
    )
    return harness.verify(request, on_stage or (lambda _: None))
