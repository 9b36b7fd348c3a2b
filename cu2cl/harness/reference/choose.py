"""Chooses between real CUDA and the CPU reference."""

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.harness.reference.cpu import build_cpu
from cu2cl.harness.reference.gpu import build_gpu, gpu_problem
from cu2cl.harness.reference.model import NoReferenceError, Reference
from cu2cl.project.model import Project


def build_reference(
    project: Project, wish: str, jobs: int, *, interleaved: bool = False
) -> Reference:
    """`wish` is "auto", "gpu" or "cpu". Raises `NoReferenceError`, or `InputError` for no GPU."""
    if wish == "cpu":
        return build_cpu(project, jobs, interleaved=interleaved)
    problem = gpu_problem()
    if problem and wish == "gpu":
        advice = "Use --reference cpu, or a machine with nvcc and an NVIDIA GPU."
        message = f"real CUDA cannot run here: {problem}"
        raise InputError(Diagnostic(Code.MISSING_TOOL, message, advice=advice))
    if problem:
        return build_cpu(project, jobs)
    try:
        return build_gpu(project, jobs)
    except NoReferenceError as error:
        if wish == "gpu":
            raise
        try:  # it takes old code that this nvcc may not
            return build_cpu(project, jobs)
        except NoReferenceError:
            raise error from None
