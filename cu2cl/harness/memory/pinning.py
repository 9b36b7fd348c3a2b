"""Puts a mismatch into words: the kernel, launch, argument, element, values and source line."""

from dataclasses import replace

import numpy as np

from cu2cl.diagnostics import Location
from cu2cl.harness.memory.mismatches import Mismatch, ulp_distance
from cu2cl.harness.running.runs import UNSET
from cu2cl.harness.running.trace import Launch
from cu2cl.harness.state.snapshots import Snapshot
from cu2cl.harness.verdict import Difference
from cu2cl.translation import Profile
from cu2cl.wording import counted, listed

_MOST_LINES = 6


def launch_title(profile: Profile, launch: Launch) -> str:
    return f"kernel {profile.original}, launch {launch.ordinal}{' in graphs' * launch.in_graph}"


def at_launch(kind: str, profile: Profile, launch: Launch, what: str) -> Difference:
    message = f"{launch_title(profile, launch)}: {what}"
    return Difference(
        kind, message, kernel=profile.original, launch=launch.ordinal, location=profile.location
    )


def wrong_output(snapshot: Snapshot, mismatch: Mismatch) -> Difference:
    """Its location is the statement that writes the element, if only one can."""
    stores = _stores(snapshot.profile, mismatch)
    what = f"{mismatch.column.element(mismatch.first)} differs{_extent(mismatch)}"
    if 1 < len(stores) <= _MOST_LINES:
        what += f"; lines {listed([str(store.line) for store in stores])} write to it"
    found = _with_values(snapshot, mismatch, "kernel", what)
    return replace(found, location=stores[0]) if len(stores) == 1 else found


def wrong_input(snapshot: Snapshot, mismatch: Mismatch) -> Difference:
    element = mismatch.column.element(mismatch.first)
    what = f"{element} differs before the launch{_extent(mismatch)}, so look at the host code"
    return _with_values(snapshot, mismatch, "input", what)


def wrong_shape(original: Snapshot, own: Snapshot) -> Difference:
    """For a launch with a smaller allocation, or else with another geometry."""
    what = "its grid, block or shared memory differs"
    theirs, ours = str(original.launch.geometry), str(own.launch.geometry)
    if name := next(iter(own.smaller_than(original)), None):
        what = f"the memory of {name} is smaller"
        theirs, ours = (counted(each.sizes[name], "byte") for each in (original, own))
    what += ", so look at the host code"
    found = at_launch("input", original.profile, original.launch, what)
    return replace(found, original=theirs, translated=ours, argument=name)


def _extent(mismatch: Mismatch) -> str:
    total = mismatch.beyond.size
    return f" ({mismatch.count} of {total} values)" if total > 1 else ""


def _stores(profile: Profile, mismatch: Mismatch) -> list[Location]:
    column = mismatch.column
    stores = [store for store in profile.stores if store.name == column.root]
    if column.name == column.root and column.first is not None:
        index = column.first + mismatch.first[0]
        stores = [store for store in stores if store.index in (None, index)]
    return list({(s.location.path, s.location.line): s.location for s in stores}.values())


def _with_values(snapshot: Snapshot, mismatch: Mismatch, kind: str, what: str) -> Difference:
    column, index = mismatch.column, tuple(mismatch.first)
    one, other = mismatch.expected[index], mismatch.actual[index]
    found = replace(
        at_launch(kind, snapshot.profile, snapshot.launch, what),
        argument=column.root,
        element=column.element(mismatch.first),
    )
    if column.leaf.target:
        original, translated = (snapshot.describe_pointer(int(value)) for value in (one, other))
        return replace(found, original=original, translated=translated)
    found = replace(found, original=_shown(one), translated=_shown(other))
    distance = abs(one.item() - other.item())
    if not np.isfinite(float(distance)):
        return found
    steps = ulp_distance(one, other) if column.is_float else distance
    return replace(
        found,
        absolute_error=float(distance),
        relative_error=distance / abs(one.item()) if one else None,
        ulp_error=steps >> 16 if steps and column.leaf.is_bfloat16 else steps,
    )


def _shown(value: np.generic) -> str:
    is_unset = value.itemsize > 1 and set(value.tobytes()) == {UNSET}
    return f"{value!s}{' (never set)' * is_unset}"
