"""The order of a verification: translate, build, run, run the original, compare."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from cu2cl import toolchain
from cu2cl.cache import scratch_folder
from cu2cl.diagnostics import Code, Diagnostic, InputError, Location, Severity
from cu2cl.harness.comparison import compare_with_original, compare_with_text
from cu2cl.harness.findings import Findings
from cu2cl.harness.reference.choose import build_reference
from cu2cl.harness.reference.cpu_errors import link_failure
from cu2cl.harness.reference.model import NoReferenceError
from cu2cl.harness.request import Request
from cu2cl.harness.running.originals import LiveOriginal, Original
from cu2cl.harness.running.recording import Recording, digests, is_recording
from cu2cl.harness.running.runs import PLAIN, Invocation, Pinned, Run, execute
from cu2cl.harness.running.translated import UnobservableError, as_edited, build_translated
from cu2cl.harness.sanitize.run import Sanitized, as_diagnostic, sanitize
from cu2cl.harness.traits import Traits
from cu2cl.harness.verdict import Difference, Stage, Verdict, VerifyResult
from cu2cl.output.cache import BuildError
from cu2cl.output.tree import Tree, assemble
from cu2cl.pipeline import translate_with_rules
from cu2cl.review.fingerprints import run_fingerprints
from cu2cl.text.reading import unreadable
from cu2cl.wording import counted, listed

_STUCK = 50  # times the original's time


def verify(request: Request, on_stage: Callable[[Stage], object]) -> VerifyResult:
    """Raises `InputError`."""
    if request.sanitize:
        toolchain.OCLGRIND.require()
    with scratch_folder() as folder:
        return _Verification(request, folder, on_stage).result()


class _Verification:
    def __init__(self, request: Request, folder: Path, on_stage: Callable[[Stage], object]) -> None:
        self._request, self._folder, self._on_stage = request, folder, on_stage
        self._traits = Traits.of(request.project)
        self._expected = self._read_expected(request.expect) if request.expect else None
        self._translation = translate_with_rules(request.project, request.rules, request.jobs)
        # An existing output may have been finished by hand.
        diagnostics = () if request.translated else self._translation.diagnostics
        self._so_far = VerifyResult(Verdict.DIFFER, "", Stage.NONE, diagnostics=diagnostics)

    def result(self) -> VerifyResult:
        request = self._request
        tree = assemble(request.project, self._translation)
        if request.translated:
            tree = as_edited(tree, request.translated)
        self._so_far = replace(self._so_far, fingerprints=run_fingerprints(self._translation, tree))
        if errors := sum(d.code.severity is Severity.ERROR for d in self._so_far.diagnostics):
            return replace(self._so_far, reason=f"the translation has {counted(errors, 'error')}")
        self._reach(Stage.TRANSLATED)
        try:
            program = build_translated(tree, request.jobs, self._folder)
        except BuildError as error:
            return replace(self._so_far, reason=Code.BUILD_FAILED.title, log=error.log)
        except UnobservableError as error:
            self._reach(Stage.BUILT)
            reason = f"with the probe that records its runs, {link_failure(str(error)).reason}"
            return replace(self._so_far, verdict=Verdict.UNCHECKED, reason=reason, log=str(error))
        self._reach(Stage.BUILT)
        invocation = self._invocation(program)
        sanitized = self._sanitize(program, invocation, tree) if request.sanitize else None
        if sanitized and sanitized.hazards:
            return self._with_hazards(sanitized)
        plain = self._run_plain(program, invocation)
        try:
            findings = self._compare(program, invocation, plain)
        except NoReferenceError as error:
            findings = _alone(plain, f"the original cannot be run here: {error.reason}")
            self._so_far = replace(self._so_far, log=error.log)
        if sanitized:
            self._note_sanitized(sanitized.doubt(plain.status), findings)
        verdict, reason = findings.verdict()
        if verdict is Verdict.MATCH:
            self._reach(Stage.MATCHED)
        return replace(
            self._so_far,
            verdict=verdict,
            reason=reason,
            differences=tuple(findings.differences),
            masked=tuple(findings.masked.values()),
            notes=tuple(findings.notes),
            kernels=tuple(findings.kernels),
        )

    def _sanitize(self, program: Path, invocation: Invocation, tree: Tree) -> Sanitized:
        return sanitize(program, invocation, self._translation, tree, self._folder / "sanitized")

    def _with_hazards(self, sanitized: Sanitized) -> VerifyResult:
        """Nothing more is run, since such a kernel may crash or hang a real device."""
        doubt = sanitized.doubt(usual_status=0)
        return replace(
            self._so_far,
            reason=f"Oclgrind found {counted(len(sanitized.hazards), 'fault')}",
            diagnostics=(*self._so_far.diagnostics, *map(as_diagnostic, sanitized.hazards)),
            notes=(f"there may be more, because {doubt}",) * bool(doubt),
            exit_status=sanitized.run.status,
            sanitized=not doubt,
            hazards=sanitized.hazards,
        )

    def _note_sanitized(self, doubt: str, findings: Findings) -> None:
        self._so_far = replace(self._so_far, sanitized=not doubt)
        if doubt:
            findings.doubt(doubt)
        findings.note(doubt or "Oclgrind found no race, divergent barrier or bad access")

    def _reach(self, stage: Stage) -> None:
        self._so_far = replace(self._so_far, stage=stage)
        self._on_stage(stage)

    def _invocation(self, program: Path) -> Invocation:
        invocation = self._request.invocation(program)
        if not isinstance(self._expected, Recording):
            return invocation
        setting = self._expected.setting
        return replace(
            invocation,
            arguments=setting.arguments,
            stdin=self._expected.stdin,
            pinned=Pinned(setting.pinned),
            trace_limit=setting.trace_limit,
        )

    def _run_plain(self, program: Path, invocation: Invocation) -> Run:
        run = execute(program, invocation, PLAIN, self._folder / "plain")
        stderr = run.stderr.decode(errors="replace")
        if run.trace.lacks_device:
            message = stderr[stderr.rfind("cu2cl: ") :].removeprefix("cu2cl: ").strip()
            raise InputError(Diagnostic(Code.MISSING_TOOL, message))
        self._so_far = replace(
            self._so_far,
            device=next(iter(run.trace.devices), ""),
            exit_status=run.status,
            stdout=run.stdout.decode(errors="replace"),
            stderr=stderr,
        )
        if run.status == 0:
            self._reach(Stage.RAN)
        return run

    def _compare(self, program: Path, invocation: Invocation, plain: Run) -> Findings:
        request, expected = self._request, self._expected
        if plain.trace.refusals:
            return _alone(plain, plain.trace.refusals[0])
        if isinstance(expected, bytes):
            self._so_far = replace(self._so_far, reference="text")
            return compare_with_text(request, self._traits, expected, plain)
        if expected is None and request.reference == "none":
            return _alone(plain, "the original was not run")
        original: Original = expected or LiveOriginal(
            request.project,
            build_reference(request.project, request.reference, request.jobs),
            invocation,
            request.jobs,
            self._folder / "original",
        )
        self._so_far = replace(self._so_far, reference="recording" if expected else original.kind)
        original.require_finished()
        if plain.status and plain.status == original.baseline.status:
            self._reach(Stage.RAN)
        if plain.status is None and plain.seconds < _STUCK * original.baseline.seconds:
            return _alone(plain, "there is no telling slow from stuck without a longer --timeout")
        traced = execute(program, invocation, original.conditions, self._folder / "traced")
        return compare_with_original(
            request, self._traits, self._translation, original, traced, plain, invocation
        )

    def _read_expected(self, path: Path) -> Recording | bytes:
        try:
            if not is_recording(path):
                return path.read_bytes()
        except OSError as error:
            raise unreadable(path, error.strerror) from error
        recording = Recording(path, self._folder / "original")
        if other := self._unlike(recording):
            message = f"the recording was made with {other}"
            advice = "Verify what was recorded, or record again."
            raise InputError(Diagnostic(Code.USAGE, message, Location(path), advice))
        return recording

    def _unlike(self, recording: Recording) -> str:
        request, setting = self._request, recording.setting
        sources = digests(self._traits.files)
        names = {**sources, **setting.sources}
        if changed := [name for name in names if sources.get(name) != setting.sources.get(name)]:
            return f"another version of {listed(changed)}"
        if request.arguments not in ((), setting.arguments):
            return f"other arguments: {list(setting.arguments)}"
        if dict(request.project.units[0].flags.defines) != setting.defines:
            return f"other macros: {dict(setting.defines)}"
        return "another standard input" if request.stdin not in (b"", recording.stdin) else ""


def _alone(plain: Run, why: str) -> Findings:
    """With nothing to compare with, not even a crash is known to be the translation's doing."""
    findings = Findings()
    findings.doubt(why)
    if plain.status != 0:
        ending = f"the translated program {plain.ending}"
        findings.doubts = [(f"{why}, and {ending}", Difference("status", ending))]
    return findings
