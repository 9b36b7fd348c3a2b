"""What a review says of the files that it does not show: build files, library and carried ones."""

from collections.abc import Iterator, Set
from pathlib import Path

from cu2cl.diagnostics import Code
from cu2cl.output.entries import digest
from cu2cl.output.manifest import MANIFEST, read_manifest
from cu2cl.output.merge_text import conflicts
from cu2cl.review.fingerprints import present
from cu2cl.review.model import Notice
from cu2cl.wording import listed

_LARGEST_CARRIED = 1 << 22  # bytes; a larger file is data, and is not searched for conflicts


def conflict_notice(place: str = "") -> Notice:
    code, message = Code.MERGE_CONFLICT, f"{place}this conflict from a merge is not resolved"
    return Notice(code.severity.value, message, code.number, code.advice)


def other_notices(folder: Path, translated: Set[Path]) -> Iterator[Notice]:
    record = read_manifest(folder)
    if record is None:
        message = f"{MANIFEST} is gone or damaged, so merges and edits of other files are not known"
        yield Notice("warning", message)
        return
    edited = []
    for name, recorded in sorted(record.hashes.items()):
        path, is_carried = folder / name, name in record.carried
        if Path(name) in translated or (is_carried and not _is_small_file(path)):
            continue
        content = present(path)
        if content is None or digest(content) != recorded:
            edited += [] if is_carried else [str(name)]
            places = conflicts(path, content or b"")
            yield from (conflict_notice(f"{name}:{place.line}: ") for place in places)
    if edited:
        yield Notice("warning", f"also edited or removed by hand: {listed(edited)}")


def _is_small_file(path: Path) -> bool:
    try:
        return not path.is_symlink() and path.stat().st_size <= _LARGEST_CARRIED
    except OSError:
        return False
