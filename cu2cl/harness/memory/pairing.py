"""Says which kernel and which launch of one run stands for which of another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from cu2cl.harness.memory.mismatches import mismatches
from cu2cl.harness.running.trace import Launch, Trace
from cu2cl.harness.state.snapshots import Snapshot, UnreadableError
from cu2cl.harness.tolerance import Tolerance

_MOST_CANDIDATES = 64
# Types whose names differ: a lambda's, as GCC and nvcc spell it, and those of CUDA's libraries.
_OWN_SPELLING = re.compile(r"lambda|__nv_h?dl_wrapper_t|\b(thrust|cub|cuda)::|\bcurandState")


def short_name(signature: str) -> str:
    """`ns::fold<2>`, from `void ns::fold<2>(float*)`."""
    depth = 0
    for position, letter in enumerate(signature):
        depth += (letter == "<") - (letter == ">")
        if letter == "(" and depth == 0:
            return signature[:position].removeprefix("void ")
    return signature


def pair_kernels(original: Trace, other: Trace) -> dict[int, int]:
    """The other's stub for each of the original's. Namesakes pair in the order of first launch."""
    launched = list(dict.fromkeys(launch.stub for launch in other.launches))
    paired: dict[int, int] = {}
    for key in (str, short_name, _template_name):
        for candidates in (launched, list(other.kernels)):
            free: dict[str, list[int]] = defaultdict(list)
            for stub in set_aside(candidates, paired):
                free[key(other.signature(stub))].append(stub)
            for stub in dict.fromkeys(launch.stub for launch in original.launches):
                name = key(original.signature(stub))
                is_clear = candidates is launched or len(free[name]) == 1
                may_differ = _OWN_SPELLING.search(short_name(original.signature(stub)))
                is_loose = key is _template_name and not may_differ
                if stub not in paired and name and free[name] and is_clear and not is_loose:
                    paired[stub] = free[name].pop(0)
    return paired


def set_aside(stubs: Iterable[int], paired: Mapping[int, int]) -> Iterator[int]:
    taken = set(paired.values())
    return (stub for stub in stubs if stub not in taken)


def _template_name(signature: str) -> str:
    return re.sub(r"<.*", "", short_name(signature))


def _with_copies_joined(original: Trace, other: Trace) -> Trace:
    """Each unit has its own copy of a header's kernel template, where the original may have one."""
    namesakes = Counter(map(original.signature, {stub for stub, _ in original.counts}))
    copies: dict[str, list[int]] = defaultdict(list)
    for stub in dict.fromkeys(stub for stub, _ in other.counts):
        copies[other.signature(stub)].append(stub)
    first = {
        stub: stubs[0]
        for name, stubs in copies.items()
        if "<" in short_name(name) and len(stubs) > 1 and namesakes[name] == 1
        for stub in stubs
    }
    if not first:
        return other
    counts: Counter[tuple[int, bool]] = Counter()
    for (stub, in_graph), count in other.counts.items():
        counts[first.get(stub, stub), in_graph] += count
    listed = Counter((first.get(each.stub), each.in_graph) for each in other.launches)
    ordinals: Counter[tuple[int, bool]] = Counter()
    launches = []
    for launch in other.launches:
        if launch.stub not in first:
            launches.append(launch)
        elif listed[key := (first[launch.stub], launch.in_graph)] == counts[key]:
            ordinals[key] += 1  # a sample of the launches would not show their places
            launches.append(replace(launch, stub=key[0], ordinal=ordinals[key]))
    kernels = {stub: each for stub, each in other.kernels.items() if first.get(stub, stub) == stub}
    return replace(other, launches=launches, counts=counts, kernels=kernels)


def _distance(original: Snapshot, other: Snapshot) -> tuple[int, int]:
    """How many values of the arguments differ, and how many of the memory."""
    before = other.in_layout_of(original, other.before)
    found = list(mismatches(original, original.before, before, Tolerance()))
    in_memory = sum(m.count for m in found if m.column.part in original.blocks)
    return sum(m.count for m in found) - in_memory, in_memory


class Counterparts:
    """Finds in another run the launches of the original."""

    def __init__(self, original: Trace, other: Trace) -> None:
        self.trace = other = _with_copies_joined(original, other)
        self.stubs = pair_kernels(original, other)
        self._launches: dict[tuple[int, bool], dict[int, Launch]] = defaultdict(dict)
        for launch in other.launches:
            self._launches[launch.stub, launch.in_graph][launch.ordinal] = launch
        threads = defaultdict(set)
        for launch in original.launches:
            threads[launch.stub].add(launch.thread)
        self._threaded = {stub for stub, seen in threads.items() if len(seen) > 1}
        self._taken: dict[Launch, Launch] = {}  # the original's, by the other's

    def count(self, stub: int, in_graph: bool) -> int:
        return self.trace.counts[self.stubs.get(stub, -1), in_graph]

    def is_threaded(self, stub: int) -> bool:
        """Whether several host threads launch the kernel, so that its launches have no order."""
        return stub in self._threaded

    def by_order(self, launch: Launch) -> Launch | None:
        return self._siblings(launch).get(launch.ordinal)

    def find(self, original: Snapshot) -> Snapshot | None:
        """The counterpart, if there is one and its memory was recorded."""
        launch = original.launch
        if not launch.in_graph and not self.is_threaded(launch.stub):
            return self._snapshot(self.by_order(launch), original)
        # A graph's branches may run in any order, too.
        free = [
            other
            for other in self._siblings(launch).values()
            if other.finished and self._taken.get(other, launch) is launch
        ]
        snapshots = [self._snapshot(other, original) for other in free[:_MOST_CANDIDATES]]
        for parts in (None, len(launch.arguments))[: 1 + launch.in_graph]:
            for snapshot in filter(None, snapshots):
                before = snapshot.in_layout_of(original, snapshot.before)
                if all(map(np.array_equal, before[:parts], original.before)):
                    self._taken[snapshot.launch] = launch
                    return snapshot
        if launch.in_graph:
            return self._snapshot(self.by_order(launch), original)
        return self._nearest(original, list(filter(None, snapshots)), len(free))

    def _nearest(self, original: Snapshot, some: list[Snapshot], free: int) -> Snapshot | None:
        """One with other inputs will do only if the true counterpart must be among these."""
        launch = original.launch
        if not some:
            return None
        distances = [_distance(original, snapshot) for snapshot in some]
        recorded = sum(other.finished for other in self._siblings(launch).values())
        is_whole = len(some) == free and recorded == self.count(launch.stub, False)
        if any(min(distances)) and not is_whole:
            return None
        nearest = some[distances.index(min(distances))]
        self._taken[nearest.launch] = launch
        return nearest

    def _siblings(self, launch: Launch) -> dict[int, Launch]:
        return self._launches[self.stubs.get(launch.stub, -1), launch.in_graph]

    def _snapshot(self, launch: Launch | None, original: Snapshot) -> Snapshot | None:
        if launch is None or not launch.finished:
            return None
        hints = {name: original.before[part] for name, part in original.variables.items()}
        try:
            return Snapshot(self.trace, launch, original.profile, hints)
        except UnreadableError:
            return None
