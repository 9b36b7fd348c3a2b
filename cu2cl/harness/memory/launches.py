"""Walks the original's launches in order, checking the kernels and the host code at each."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace

from cu2cl.harness.findings import Findings
from cu2cl.harness.memory import pinning
from cu2cl.harness.memory.closures import check_closures, check_library_objects
from cu2cl.harness.memory.hosts import HostCheck
from cu2cl.harness.memory.kernels import Judge, KernelState, varies_by_itself
from cu2cl.harness.memory.pairing import Counterparts, set_aside, short_name
from cu2cl.harness.memory.variation import Variation
from cu2cl.harness.replay.client import Replayer
from cu2cl.harness.running.originals import Original
from cu2cl.harness.running.runs import Run
from cu2cl.harness.running.trace import Launch
from cu2cl.harness.state.snapshots import Snapshot, UnreadableError
from cu2cl.harness.state.textures import lasting_content
from cu2cl.harness.tolerance import Tolerance
from cu2cl.harness.verdict import Difference, KernelCheck
from cu2cl.translation import Profile
from cu2cl.wording import counted, listed

Profiles = Mapping[tuple[str, str], Profile]  # by the .cl file and the name there

_PAST_THE_LIMIT = "raise --trace-limit or use a smaller problem"
_LIBRARIES = "the work of libraries is compared only by what the program does with it"


class LaunchCheck:
    def __init__(
        self,
        original: Original,
        translated: Run,
        profiles: Profiles,
        tolerance: Tolerance,
        findings: Findings,
        *,
        timeout: float,
        is_sized_by_device: bool,
    ) -> None:
        self._theirs = original.baseline.trace
        self._run = translated
        self._ours = Counterparts(self._theirs, translated.trace)
        self._findings = findings
        self._is_sized_by_device = is_sized_by_device
        device = next(iter(translated.trace.devices), "")
        self._judge = Judge(
            Replayer(device, timeout),
            Variation(original, self._theirs, tolerance),
            tolerance,
            findings,
            original.ptx if "NVIDIA" in _options(translated) else (),
        )
        work = translated.trace.libraries  # which also shows the calls that the original hides
        self.libraries = work if work.is_any else self._theirs.libraries
        self.host = HostCheck(self._judge, is_sized_by_device, self.libraries)
        self.has_faults = False
        self._is_on_cpu = original.kind == "cpu"
        self._has_heap = any(profile.uses_heap for profile in profiles.values())
        self._kernels: dict[int, KernelState] = {}
        for theirs, ours in self._ours.stubs.items():
            built = translated.trace.kernels.get(ours)
            if built and (profile := profiles.get((built.module, built.name))):
                self._kernels[theirs] = KernelState(profile, built)

    @property
    def is_rounded(self) -> bool:
        """Whether results may differ in their last bits."""
        is_exact = self.host.is_exact and self.host.is_complete and not self.libraries.is_any
        return self._judge.variation.is_rounded or not is_exact

    def run(self) -> None:
        with contextlib.closing(self._judge.replayer):
            for launch in self._theirs.launches:
                kernel = self._kernels.get(launch.stub)
                if kernel is None or not launch.finished:
                    self.host.skip(launch)
                elif not kernel.is_wrong:
                    self._check(kernel, launch)
        if not self._findings.faults:
            self._blame_unfinished()
        if not self._findings.faults and self._run.finished:
            self._compare_counts()
        self.has_faults = bool(self._findings.faults)
        self._summarise()

    def _check(self, kernel: KernelState, launch: Launch) -> None:
        counterpart = self._ours.by_order(launch)
        blocks = (counterpart and counterpart.blocks) or ()
        hints = {
            b.variable: lasting_content(self._ours.trace, blocks, b) for b in blocks if b.variable
        }
        try:
            original = Snapshot(self._theirs, launch, kernel.profile, hints)
            own = self._ours.find(original)
            if self._has_heap and original.may_hold_stray_address:
                raise UnreadableError("its memory may hold addresses in the device's heap")
            check_closures(original, own)
            if not self._is_on_cpu:
                check_library_objects(original, own)
        except UnreadableError as error:
            text = f"{kernel.profile.original} was not compared, because {error}"
            self._findings.gap(text, launch.printed)
            self.host.skip(launch)
            return
        was_clean = not self._findings.faults  # after a fault, the runs have parted
        judged = self._judge.replay(kernel, original, own)
        if own is None:
            self.host.skip(launch)
            if self._ours.is_threaded(launch.stub):
                text = f"a launch of {kernel.profile.original} by one of several host threads"
                self._findings.gap(f"{text} has no counterpart in the translation", launch.printed)
        elif was_clean and not kernel.is_wrong:
            self.host.compare(kernel, original, own, judged)
        # Two CPUs may take threads in the same order, and agree on what no GPU would compute.
        if self._is_on_cpu and not self._findings.faults and not kernel.has_race:
            self._look_for_race(kernel, original)
        kernel.compared += judged is not None or own is not None

    def _look_for_race(self, kernel: KernelState, original: Snapshot) -> None:
        if found := self._judge.variation.race(original):
            kernel.has_race = True
            self._findings.gap(varies_by_itself(kernel, found), original.launch.printed)

    def _blame_unfinished(self) -> None:
        """The launch in which the translated program crashed or hung, if the original did not."""
        last = next(reversed(self._run.trace.launches), None)
        if self._run.finished or last is None or last.finished or last.blocks is None:
            return
        for stub, kernel in self._kernels.items():
            if self._ours.stubs[stub] == last.stub and self._run.status is not None:
                what = f"the translated program {self._run.ending} here"
                if kernel.replayed >= last.ordinal:
                    what += ", though the kernel works on the original's input"
                kind = "input" if kernel.replayed >= last.ordinal else "kernel"
                self._findings.faults.append(pinning.at_launch(kind, kernel.profile, last, what))

    def _compare_counts(self) -> None:
        ours = self._ours
        kinds = (False,) if self._theirs.has_unseen_graphs else (False, True)
        for stub in dict.fromkeys(launch.stub for launch in self._theirs.launches):
            for in_graph in kinds:
                expected, actual = self._theirs.counts[stub, in_graph], ours.count(stub, in_graph)
                if expected != actual:
                    varies = self._judge.variation.of_count(stub, in_graph)
                    self._miscount(self._name(stub), expected, actual, varies)
        for stub in set_aside({stub for stub, _ in ours.trace.counts}, ours.stubs):
            if actual := sum(ours.trace.counts[stub, in_graph] for in_graph in kinds):
                self._miscount(short_name(ours.trace.signature(stub)), 0, actual, False)

    def _miscount(self, name: str, expected: int, actual: int, varies: bool) -> None:
        text = f"{name} is launched {counted(actual, 'time')}, and by the original {expected}"
        found = Difference("launches", text, str(expected), str(actual), kernel=name)
        if varies:
            self._findings.gap(f"{text}, a number that varies between its own runs")
        elif self._is_sized_by_device:
            self._findings.gap(f"{text}; the program sizes its work by the device")
        elif expected and actual and not self.host.is_exact:
            hint = "; if a test for convergence decides that, rounding may be the cause"
            self._findings.faults.append(replace(found, message=text + hint))
        else:
            self._findings.faults.append(found)

    def _name(self, stub: int) -> str:
        kernel = self._kernels.get(stub)
        return kernel.profile.original if kernel else short_name(self._theirs.signature(stub))

    def _summarise(self) -> None:
        findings, counts = self._findings, self._theirs.counts
        totals = {stub: counts[stub, False] + counts[stub, True] for stub, _ in list(counts)}
        for stub, total in totals.items():
            kernel = self._kernels.get(stub)
            check = KernelCheck(self._name(stub), total, 0)
            if kernel:
                times = kernel.time, kernel.original_time
                check = KernelCheck(check.name, total, kernel.replayed, *times)
            findings.kernels.append(check)
        if compared := sum(kernel.compared for kernel in self._kernels.values()):
            names = sum(kernel.compared > 0 for kernel in self._kernels.values())
            launches = counted(compared, "launch", "launches")
            findings.compared.append(f"{launches} of {counted(names, 'kernel')}")
        if not findings.faults:
            self._report_coverage(totals)

    def _report_coverage(self, totals: dict[int, int]) -> None:
        findings, launches = self._findings, self._theirs.launches
        if self._theirs.has_unseen_graphs:
            findings.gap("the launches within graphs were not compared, as CUDA does not show them")
        if self.libraries.last_from is not None:
            findings.gap(_LIBRARIES, self.libraries.last_from)
        elif self.libraries.is_any:
            findings.note(_LIBRARIES)
        recorded = {launch.stub for launch in launches if launch.blocks is not None}
        unseen = [stub for stub in totals if stub not in recorded]
        self._leave_out(unseen, "no launch of {} was recorded; " + _PAST_THE_LIMIT)
        finished = {launch.stub for launch in launches if launch.finished}
        failed = [stub for stub in totals if stub in recorded - finished]
        self._leave_out(failed, "{} failed or was held up in the original, and is not compared")
        unjudged = [s for s in finished if s not in self._kernels or not self._kernels[s].compared]
        self._leave_out(unjudged, "no launch of {} was compared")
        sampled, total = sum(launch.blocks is not None for launch in launches), sum(totals.values())
        if 0 < sampled < total:
            findings.note(
                f"{sampled} of {total} launches were sampled; for more, {_PAST_THE_LIMIT}"
            )

    def _leave_out(self, stubs: list[int], text: str) -> None:
        if stubs:
            firsts = {launch.stub: launch.printed for launch in reversed(self._theirs.launches)}
            printed = max(firsts.get(stub, 0) for stub in stubs)
            self._findings.gap(text.format(listed(list(map(self._name, stubs)))), printed)


def _options(run: Run) -> str:
    return next((kernel.options for kernel in run.trace.kernels.values()), "")
