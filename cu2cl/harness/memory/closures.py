"""The original's compiler lays out a lambda's captures as it likes, so ours is only a guess.

So is the layout of an iterator, where the original was built with NVIDIA's Thrust or CUB.
"""

from collections.abc import Callable

from cu2cl.harness.memory.mismatches import mismatches
from cu2cl.harness.state.snapshots import Snapshot, UnreadableError
from cu2cl.harness.tolerance import Tolerance
from cu2cl.tree.program import Record, records_in
from cu2cl.tree.types import library_of


def check_closures(original: Snapshot, own: Snapshot | None) -> None:
    """Raises UnreadableError, unless the translation's launch has the same values in them."""
    if not _agree(original, own, lambda record: record.is_closure):
        raise UnreadableError("the original may lay out a lambda's captures in another way")


def check_library_objects(original: Snapshot, own: Snapshot | None) -> None:
    """The same for the objects of libraries."""
    if not _agree(original, own, lambda record: bool(library_of(record.type.name))):
        raise UnreadableError("NVIDIA's library may lay out one of its arguments in another way")


def _agree(original: Snapshot, own: Snapshot | None, is_guess: Callable[[Record], bool]) -> bool:
    profile = original.profile
    parts = {
        part
        for part, (_, type_) in enumerate(profile.parameters)
        if any(is_guess(r) and len(r.fields) > 1 for r in records_in(type_, profile.records))
    }
    if not parts or own is None:
        return not parts
    before = own.in_layout_of(original, own.before)
    found = mismatches(original, original.before, before, Tolerance())
    return not any(mismatch.column.part in parts for mismatch in found)
