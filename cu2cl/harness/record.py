"""Runs the original alone, and saves its runs for `verify`."""

from pathlib import Path

from cu2cl.cache import scratch_folder
from cu2cl.harness.reference.choose import build_reference
from cu2cl.harness.request import Request
from cu2cl.harness.running import recording
from cu2cl.harness.running.originals import LiveOriginal
from cu2cl.harness.traits import Traits


def record(request: Request, path: Path) -> tuple[str, int]:
    """The kind of reference and its number of launches. Raises `NoReferenceError`."""
    project = request.project
    reference = build_reference(project, request.reference, request.jobs)
    invocation = request.invocation(reference.program)
    with scratch_folder() as folder:
        original = LiveOriginal(project, reference, invocation, request.jobs, folder)
        original.require_finished()
        setting = recording.Setting(
            request.arguments,
            invocation.pinned.value,
            request.trace_limit,
            dict(project.units[0].flags.defines),
            recording.digests(Traits.of(project).files),
        )
        recording.save(original, setting, request.stdin, path)
        return original.kind, original.baseline.trace.counts.total()
