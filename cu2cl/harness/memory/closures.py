"""The original's compiler lays out a lambda's captures as it likes, so ours is only a guess."""

from cu2cl.harness.memory.mismatches import mismatches
from cu2cl.harness.memory.snapshots import Snapshot, UnreadableError
from cu2cl.harness.tolerance import Tolerance
from cu2cl.tree.program import records_in


def check_closures(original: Snapshot, own: Snapshot | None) -> None:
    """Raises UnreadableError, unless the translation's launch has the same values in them."""
    profile = original.profile
    parts = {
        part
        for part, (_, type_) in enumerate(profile.parameters)
        if any(r.is_closure and len(r.fields) > 1 for r in records_in(type_, profile.records))
    }
    if not parts:
        return
    if own is not None:
        before = own.in_layout_of(original, own.before)
        found = mismatches(original, original.before, before, Tolerance())
        if not any(mismatch.column.part in parts for mismatch in found):
            return
    raise UnreadableError("the original may lay out a lambda's captures in another way")
