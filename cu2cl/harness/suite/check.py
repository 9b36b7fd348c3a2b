"""Checks one program in this process, with `verify` and perhaps the program's own verdict."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from cu2cl.defaults import TIMEOUT, TRACE_LIMIT
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location, Severity
from cu2cl.harness.request import Request
from cu2cl.harness.shown.masks import MaskChoice
from cu2cl.harness.suite.model import Outcome, Program, Result, ending, rank, result_for
from cu2cl.harness.suite.own_check import own_verdict
from cu2cl.harness.suite.processes import how_it_ended
from cu2cl.harness.suite.projects import project_of
from cu2cl.harness.tolerance import Tolerance
from cu2cl.harness.verdict import Difference, Stage, Verdict, VerifyResult
from cu2cl.harness.verify import verify
from cu2cl.text.reading import unreadable

_OnStage = Callable[[Stage], object]


def check_program(program: Program, jobs: int, on_stage: _OnStage) -> Result:
    """Raises `InputError` only for a missing tool or device, which every program would meet."""
    reached = [Stage.NONE]

    def note_stage(stage: Stage) -> None:
        if rank(stage) > rank(reached[-1]):
            reached.append(stage)
            on_stage(stage)

    try:
        return _check(program, jobs, note_stage)
    except InputError as error:
        if missing := [each for each in error.diagnostics if each.code is Code.MISSING_TOOL]:
            raise InputError(*missing) from None
        reason = _line(max(error.diagnostics, key=lambda each: each.code.exit_status))
        failure = result_for(program, Outcome.FAILED, reason, reached[-1])
        return _with_diagnostics(failure, error.diagnostics)


def _check(program: Program, jobs: int, on_stage: _OnStage) -> Result:
    check = program.settings.check or "auto"
    if check == "own":
        return _by_own_line(program, _verify(program, jobs, on_stage, alone=True))
    verified = _verify(program, jobs, on_stage)
    compared = _from_verify(program, verified)
    if check == "reference" or verified.verdict is not Verdict.UNCHECKED:
        return compared
    own = _by_own_line(program, verified)
    if own.verdict is Outcome.UNCHECKED:
        return replace(compared, notes=[*compared.notes, f"Its own check: {own.reason}"])
    note = f"Fell back to the program's own check, because {compared.reason}"
    return replace(own, reason=f"{own.reason} (no comparison)", notes=[note, *own.notes])


def _verify(program: Program, jobs: int, on_stage: _OnStage, alone: bool = False) -> VerifyResult:
    settings = program.settings
    try:
        stdin = settings.stdin.read_bytes() if settings.stdin else b""
    except OSError as error:
        raise unreadable(settings.stdin or program.folder, error.strerror) from error
    request = Request(
        project=project_of(program, jobs),
        arguments=settings.args or (),
        jobs=jobs,
        reference="none" if alone else settings.reference or "auto",
        cwd=(settings.cwd or program.folder).resolve(),
        stdin=stdin,
        timeout=TIMEOUT if settings.timeout is None else settings.timeout,
        trace_limit=TRACE_LIMIT if settings.trace_limit is None else settings.trace_limit,
        masks=MaskChoice.read(settings.masks, settings.drop_masks),
        tolerance=Tolerance(settings.rtol, settings.atol or 0.0),
        rules=settings.rules,
        device=settings.device,
        expect=None if alone else settings.expect,
        sanitize=bool(settings.sanitize),
    )
    return verify(request, on_stage)


def _by_own_line(program: Program, verified: VerifyResult) -> Result:
    result = _from_verify(program, verified)
    if verified.verdict is Verdict.DIFFER:  # it was not translated, or does not build
        return result
    if program.settings.sanitize and not verified.sanitized:
        return replace(result, reason=verified.notes[-1] if verified.notes else verified.reason)
    verdict, reason = _judge(program, verified)
    stage = Stage.MATCHED if verdict is Outcome.MATCH else result.stage
    return replace(result, verdict=verdict, reason=reason, stage=stage, check="own")


def _judge(program: Program, verified: VerifyResult) -> tuple[Outcome, str]:
    status, settings = verified.exit_status, program.settings
    said = own_verdict(verified.stdout, settings.pass_pattern, settings.fail_pattern)
    if said and not said.passed:
        return Outcome.DIFFER, f"it printed '{said.line}'"
    if status != 0 and verified.reference != "none":  # the original may have done no better
        return Outcome.UNCHECKED, "it did not end well enough for its own check"
    if status is None:
        return Outcome.FAILED, "it did not finish within the timeout for one run"
    if status:
        return Outcome.DIFFER, f"it ended {how_it_ended(status)}"
    if said is None:
        return Outcome.UNCHECKED, "it printed neither PASS nor FAIL"
    return Outcome.MATCH, f"it printed '{said.line}'"


def _from_verify(program: Program, verified: VerifyResult) -> Result:
    result = replace(
        result_for(program, Outcome(verified.verdict.value), verified.reason, verified.stage),
        check="none" if verified.reference == "none" else "reference",
        reference=verified.reference,
        device=verified.device,
        first_difference=_plain(verified.differences[0]) if verified.differences else None,
        notes=list(verified.notes),
        masked=[asdict(masked) for masked in verified.masked],
        kernels=[asdict(kernel) for kernel in verified.kernels],
        exit_status=verified.exit_status,
        stdout=ending(verified.stdout),
        stderr=ending(verified.stderr),
        log=verified.log[:4000],  # a compiler's first error is the one that counts
    )
    return _with_diagnostics(result, verified.diagnostics)


def _with_diagnostics(result: Result, diagnostics: tuple[Diagnostic, ...]) -> Result:
    errors = [each for each in diagnostics if each.code.severity is Severity.ERROR]
    warnings = [each for each in diagnostics if each.code.severity is Severity.WARNING]
    return replace(
        result,
        errors=len(errors),
        warnings=len(warnings),
        first_error=_line(errors[0]) if errors else None,
        first_warning=_line(warnings[0]) if warnings else None,
    )


def _plain(difference: Difference) -> dict[str, Any]:
    """The fields that apply. JSON has no infinity or NaN, so those become text."""
    found = {**asdict(difference), "location": difference.location and _place(difference.location)}
    return {
        name: str(value) if str(value) in ("inf", "-inf", "nan") else value
        for name, value in found.items()
        if value is not None
    }


def _line(diagnostic: Diagnostic) -> str:
    place = f"{_place(diagnostic.location)}: " if diagnostic.location else ""
    return place + diagnostic.headline


def _place(location: Location) -> str:
    return f"{location.path}:{location.line}" if location.line else str(location.path)
