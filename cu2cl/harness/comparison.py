"""Runs every check on a translation's runs, against the original's or against a text."""

from cu2cl.harness.findings import Findings
from cu2cl.harness.memory.launches import LaunchCheck
from cu2cl.harness.request import Request
from cu2cl.harness.running.originals import TRACED, Original
from cu2cl.harness.running.runs import Invocation, Pinned, Run
from cu2cl.harness.shown.masks import CLOCK
from cu2cl.harness.shown.outputs import Comparer
from cu2cl.harness.shown.texts import TextRules, shows_results
from cu2cl.harness.shown.visible import VisibleCheck, blame, report
from cu2cl.harness.traits import Traits
from cu2cl.harness.verdict import Difference, Masked
from cu2cl.translation import Translation
from cu2cl.wording import counted

_LEAST_SECONDS, _SLOWDOWN = 20, 10  # bound one replay by the time of the whole traced run


def compare_with_original(
    request: Request,
    traits: Traits,
    translation: Translation,
    original: Original,
    traced: Run,
    plain: Run,
    invocation: Invocation,
) -> Findings:
    findings, baseline = Findings(), original.baseline
    profiles = {
        (str(unit.module.path), profile.name): profile
        for unit in translation.units
        for profile in unit.profiles
        if unit.module
    }
    launches = LaunchCheck(
        original,
        traced,
        profiles,
        request.tolerance,
        findings,
        timeout=min(request.timeout, _LEAST_SECONDS + _SLOWDOWN * traced.seconds),
        is_sized_by_device=traits.is_sized_by_device,
    )
    if not invocation.trace_limit:
        findings.gap("launches were not compared, since the trace limit is 0")
    elif baseline.trace.launches and traced.finished and not traced.trace.devices:
        findings.doubt("the output does not show its launches; translate it again with this cu2cl")
    else:
        launches.run()

    are_in_step = all(
        run.trace.clock_readings == baseline.trace.clock_readings and not run.trace.clocks_ran_free
        for run in (baseline, traced, plain)
    )
    hides_timing = invocation.pinned is not Pinned.CLOCKS or traits.reads_other_clocks
    is_rounded = launches.is_rounded or not (profiles and invocation.trace_limit)
    comparer = _comparer(request, traits, [baseline, plain], hides_timing, is_rounded)
    prints = any(kernel.log for kernel in traced.trace.kernels.values())
    VisibleCheck(original, comparer, findings, prints, are_in_step).run(traced, plain)
    if findings.gaps:
        later = baseline.stdout[max(findings.unjudged_from, baseline.trace.preamble or 0) :]
        findings.shows_results |= shows_results(later, comparer.rules.masks)

    if readings := plain.trace.clock_readings:
        example = f"{counted(readings, 'reading')} of clocks and random devices, made alike"
        findings.masked = {CLOCK: Masked(CLOCK, readings, example), **findings.masked}
    if launches.host.first_input and findings.faults and not launches.has_faults:
        findings.hints.append(launches.host.first_input)
    expects_launches = bool(profiles and invocation.trace_limit) and not launches.libraries.is_any
    _qualify(findings, original, traced, plain, expects_launches)
    return findings


def compare_with_text(request: Request, traits: Traits, expected: bytes, plain: Run) -> Findings:
    findings = Findings()
    comparer = _comparer(request, traits, [plain], True, True)
    comparison = comparer.stdout(expected, plain.stdout)
    report(comparison, findings)
    blame(comparison.divergences, findings, False)
    if not plain.finished:
        findings.faults.append(Difference("status", f"the translated program {plain.ending}"))
    elif plain.status:
        findings.note(f"the translated program {plain.ending}")
    findings.gap("only standard output was compared; a recording also has launches and files")
    later = plain.stdout[plain.trace.preamble or 0 :]
    is_whole = bool(later.strip() and comparison.compared and not comparison.masked)
    findings.shows_results = is_whole or shows_results(later, comparer.rules.masks)
    return findings


def _comparer(
    request: Request, traits: Traits, runs: list[Run], hides_timing: bool, is_rounded: bool
) -> Comparer:
    devices = [name for run in runs for name in run.trace.devices]
    printed = runs[0].trace.preamble
    preamble = None if printed is None else runs[0].stdout.count(b"\n", 0, printed)
    stems = [file.stem for file in traits.files]
    masks = request.masks.masks(devices, stems, traits.property_labels, preamble)
    rules = TextRules(masks, request.tolerance, hides_timing, is_rounded)
    return Comparer(rules, request.masks.added)


def _qualify(
    findings: Findings, original: Original, traced: Run, plain: Run, expects_launches: bool
) -> None:
    """Says what a reader should know before trusting the verdict."""
    baseline = original.baseline
    has_launches = baseline.trace.launches or baseline.trace.has_unseen_graphs
    if expects_launches and not has_launches:
        findings.doubt(
            f"the original launched no kernel and {baseline.ending}; check its arguments"
        )
    elif baseline.status and not findings.faults:
        findings.note(f"the original itself {baseline.ending}")
    if baseline.trace.unlike_gpu and findings.faults:
        reason = f"{baseline.trace.unlike_gpu}, which the CPU reference does not do as a GPU does"
        findings.doubts.insert(0, (reason, findings.differences[0]))
        findings.faults.clear()
    if original.conditions != TRACED:
        findings.note("the original fails unless new device memory is zero, which CUDA leaves open")
    if None in (traced.status, plain.status) and all(f.kind != "kernel" for f in findings.faults):
        findings.note("if the translation is slow and not stuck, raise --timeout")
