"""`cu2cl doctor`: tries each tool and device, and says how to get what is missing."""

import json
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from cu2cl import toolchain
from cu2cl.cli import console
from cu2cl.cli.report import Report
from cu2cl.diagnostics import Code, Diagnostic
from cu2cl.packages import PACKAGES

_PROBE_SECONDS = 120
_OPTIONAL = {
    toolchain.CMAKE: "make builds the output as well",
    toolchain.GIT: "only --merge needs it",
    toolchain.OCLGRIND: "only verify --sanitize needs it",
}
_OUTCOMES = {
    True: "ran a kernel with SVM",
    False: "ran a kernel on a buffer; without SVM, device memory cannot hold pointers",
}
_CUDA_THREADS, _CUDA_SHARED = 1024, 48 << 10
_REINSTALL = "Install cu2cl again, in a virtual environment with no other libclang package."
_DEVICE_ADVICE = "Install your GPU's OpenCL driver, or PoCL for the CPU. " + (
    toolchain.install_advice("pocl-opencl-icd")
)


@dataclass(frozen=True)
class Check:
    subject: str
    ok: bool
    detail: str
    advice: str = ""
    required: bool = True


class _ProbeError(Exception):
    pass


def execute(arguments: Namespace, report: Report) -> None:
    tools = [_show(check) for check in _tool_checks()]
    devices = [_show(check) for check in _device_checks()]
    report.details.update(tools=list(map(asdict, tools)), devices=list(map(asdict, devices)))
    sys.stdout.flush()
    for check in tools:
        if check.required and not check.ok:
            message = f"{check.subject}: {check.detail}"
            report.add(Diagnostic(Code.MISSING_TOOL, message, advice=check.advice))
    if not any(check.ok for check in devices):
        message = "no OpenCL device can run translated programs"
        report.add(Diagnostic(Code.MISSING_TOOL, message, advice=_DEVICE_ADVICE))
    if report.status == 0:
        console.out(("Ready to translate, build and run.", "bold green"))


def _show(check: Check) -> Check:
    verdict = ("ok  ", "green") if check.ok else ("no  ", "red" if check.required else "yellow")
    console.out(verdict, (f"{check.subject:<14}", "bold"), check.detail)
    if not check.ok and not check.required and check.advice:
        console.out(f"{'':18}{check.advice}")
    return check


def _tool_checks() -> Iterator[Check]:
    try:
        yield Check("libclang", True, _probe("libclang"))
    except _ProbeError as error:
        yield Check("libclang", False, str(error), _REINSTALL)
    for tool in (toolchain.CXX, toolchain.CC, toolchain.MAKE, *_OPTIONAL):
        required = tool not in _OPTIONAL
        if command := tool.command():
            yield Check(tool.title, True, toolchain.version(command), required=required)
        else:
            detail = "not found" if required else f"not found; {_OPTIONAL[tool]}"
            yield Check(tool.title, False, detail, tool.advice, required)
    compiler = toolchain.CXX.command()
    problem = toolchain.opencl_problem(compiler) if compiler else "not tried, with no compiler"
    if problem:
        yield Check("OpenCL", False, problem, toolchain.OPENCL_ADVICE)
    else:
        yield Check("OpenCL", True, "a program builds with the headers and the loader")
    for package in PACKAGES:
        if compiler:
            problem = toolchain.package_problem(compiler, package)
        detail = problem or f"found; only programs that use {package.replaces} need it"
        advice = toolchain.package_advice(package) if problem else ""
        yield Check(package.title, not problem, detail, advice, required=False)


def _device_checks() -> Iterator[Check]:
    try:
        devices = _probe("devices")
    except _ProbeError as error:
        yield Check("devices", False, f"pyopencl cannot list them: {error}", _REINSTALL, False)
        return
    if not devices:
        yield Check("devices", False, "the OpenCL loader lists none")
    for index, device in enumerate(devices):
        try:
            ok, outcome = True, _OUTCOMES[_probe("device", str(index))]
        except _ProbeError as error:
            ok, outcome = False, f"failed to run a kernel: {error}"
        facts = [device["type"], device["platform"], device["opencl"]]
        facts += [] if device["doubles"] else ["no doubles"]
        facts += [] if device["long_atomics"] else ["no 64-bit atomics"]
        facts += [f"{device['threads']} threads a block"] * (device["threads"] < _CUDA_THREADS)
        facts += [f"{device['local']} bytes of shared memory"] * (device["local"] < _CUDA_SHARED)
        detail = f"{device['name']} ({', '.join(facts)}): {outcome}"
        yield Check(f"device {index}", ok, detail, required=False)


def _probe(*question: str) -> Any:
    command = [sys.executable, "-P", "-m", "cu2cl.cli.probe", *question]
    try:
        result = subprocess.run(command, capture_output=True, timeout=_PROBE_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise _ProbeError(f"no answer in {_PROBE_SECONDS} seconds") from None
    try:
        reply = json.loads(result.stdout.splitlines()[-1])  # a driver may print before it
    except (IndexError, ValueError):
        raise _ProbeError(f"it crashed, with status {result.returncode}") from None
    if "problem" in reply:
        raise _ProbeError(reply["problem"])
    return reply["answer"]
