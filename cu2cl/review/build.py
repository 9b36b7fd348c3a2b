"""The order in which a review is made: read the output, align each file, add what was found."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from cu2cl.diagnostics import Code, Diagnostic, InputError
from cu2cl.output.merge_text import conflicts
from cu2cl.review.alignment import aligned, compacted, destinations
from cu2cl.review.checks import Run, read_run, remembered, weightiest
from cu2cl.review.fingerprints import State, output_state, present
from cu2cl.review.hand_edits import with_hand_edits
from cu2cl.review.listing import Listing
from cu2cl.review.marking import Marker
from cu2cl.review.model import Block, Check, Half, Notice, Original, Reason, Review, Row
from cu2cl.review.other_files import conflict_notice, other_notices
from cu2cl.review.runs import Section, mapped_lines, sections
from cu2cl.review.stored import Stored, StoredDiagnostic, StoredFile, read_stored
from cu2cl.text.mapped import Origin


def build_review(folder: Path, names: Sequence[Path] = (), reports: Sequence[Path] = ()) -> Review:
    """`names` choose files or folders, and `reports` are `verify`'s. Raises `InputError`."""
    stored = read_stored(folder)
    chosen = _chosen(stored, folder, names)
    translated = {file.path for file in stored.files}
    state = output_state(folder, translated, stored.inputs)
    given = {path: read_run(path) for path in reports}
    runs = [run for run in given.values() or remembered() if state.is_covered_by(run.fingerprints)]
    builder = _Builder(stored, folder, state, runs if given else _latest(runs, stored, state))
    notices = [_notice(each) for each in stored.diagnostics if each.source is None]
    for path in (path for path, run in given.items() if run not in runs):
        message = f"{path.name} is left out: that run was of other sources, flags or edits"
        notices.append(Notice("warning", message, advice="Verify again, with --translated."))
    notices += other_notices(folder, translated)
    originals = [builder.original(path) for path in chosen]
    name = Path(os.path.abspath(folder)).name  # noqa: PTH100 (a link keeps its own name)
    return Review(name, originals, notices, [run.check for run in builder.runs])


def _chosen(stored: Stored, folder: Path, names: Sequence[Path]) -> list[Path]:
    """A name is a path in the output or the input, or the end of one."""
    found = set() if names else set(stored.originals)
    for name in names:
        real, root = Path(os.path.realpath(name)), Path(os.path.realpath(folder))
        within = real.relative_to(root) if real.is_relative_to(root) else name
        pairs = [(path, file.source) for file in stored.files for path in (file.path, file.source)]
        matching = {source for path, source in pairs if path.is_relative_to(within)}
        matching = matching or {s for p, s in pairs if _is_named(p, name)}
        matching = matching or {s for p, s in pairs if any(_is_named(f, name) for f in p.parents)}
        if not matching:
            advice = "Name an original, its translation, or a folder, as the output has them."
            message = f"the review has no file '{name}'"
            raise InputError(Diagnostic(Code.USAGE, message, advice=advice))
        found |= matching
    return sorted(found, key=lambda path: (path.parent.parts, path.name))


def _is_named(path: Path, name: Path) -> bool:
    """Whether one is the end of the other."""
    count = min(len(path.parts), len(name.parts))
    return count > 0 and path.parts[-count:] == name.parts[-count:]


def _latest(runs: Sequence[Run], stored: Stored, state: State) -> list[Run]:
    """Leaves out a run whose files a later one has all built too, with the same flags."""
    own = {state.digests.get(file.path) for file in stored.files} | stored.inputs
    kept: list[Run] = []
    for run in runs:
        if not any(run.fingerprints & own <= later.fingerprints for later in kept):
            kept.append(run)
    return kept


def _notice(diagnostic: StoredDiagnostic) -> Notice:
    return Notice(diagnostic.severity, diagnostic.message, diagnostic.code, diagnostic.advice)


class _Builder:
    def __init__(self, stored: Stored, folder: Path, state: State, runs: list[Run]) -> None:
        self.runs = runs
        self._stored, self._folder, self._state = stored, folder, state
        self._originals = {path: Listing(path, text) for path, text in stored.originals.items()}
        self._reasons = {name: Reason(*rule) for name, rule in stored.rules.items()}
        self._devices = {f.path: self._read(f) for f in stored.files if f.is_device}
        kernel_halves = [(path, found[1]) for path, found in self._devices.items() if found]
        self._places = destinations(kernel_halves, self._originals)
        self._namesakes = [self._count_kernels(run, kernel_halves) for run in runs]

    def original(self, path: Path) -> Original:
        original = Original(self._originals[path], [], [])
        files = [file for file in self._stored.files if file.source == path]
        for file in sorted(files, key=lambda file: not file.is_device):
            if found := self._devices[file.path] if file.is_device else self._read(file):
                original.halves.append(self._half(file, *found))
            else:
                original.notices.append(
                    Notice("warning", f"{file.path} is gone, or cannot be read")
                )
        self._place_diagnostics(original)
        return original

    def _read(self, file: StoredFile) -> tuple[Listing, list[Section]] | None:
        if (content := present(self._folder / file.path)) is None:
            return None
        text = with_hand_edits(file.text, content)
        listing = Listing(file.path, str(text))
        lines = mapped_lines(text, listing)
        whole = [Section(file.source, None, lines)]
        return listing, sections(lines, file.source) if file.is_device else whole

    def _half(self, file: StoredFile, text: Listing, parts: Sequence[Section]) -> Half:
        half = Half(text, file.is_device)
        for section in parts:
            original, copy = self._originals[section.source], section.copy
            marks = Marker(half, section, original, self._reasons).marks()
            wanted = range(0 if file.is_device else len(original) + 1)
            if copy and copy.origin:
                wanted = original.numbers(copy.origin.start, copy.origin.end)
            rows = aligned(section, original, marks, wanted)
            rows = compacted(rows, half, section, original, self._places[original.path])
            last = half.blocks[-1] if half.blocks else None
            if copy and copy.original:
                check = self._check(file.path, copy.original) if copy.is_kernel else None
                half.blocks.append(Block(original, rows, copy, check))
            elif last and not last.copy and last.original is original:
                last.rows += rows
            else:
                half.blocks.append(Block(original, rows))
        if file.path in self._state.edited:
            _place_conflicts(half)
        return half

    def _count_kernels(
        self, run: Run, halves: Sequence[tuple[Path, Sequence[Section]]]
    ) -> Counter[str]:
        """How many kernels of the run's program have each name.

        A header's counts once, but one that a file has in several translations counts for each.
        """
        kernels: Counter[tuple[str, Origin | None]] = Counter()
        for parts in (each for path, each in halves if self._is_built(path, run)):
            copies = (s.copy for s in parts if s.copy and s.copy.is_kernel and not s.copy.form)
            kernels |= Counter((copy.original, copy.origin) for copy in copies)
        return Counter(name for name, _ in kernels.elements())

    def _is_built(self, path: Path, run: Run) -> bool:
        return self._state.digests.get(path) in run.fingerprints

    def _check(self, path: Path, kernel: str) -> Check | None:
        return weightiest(
            run.of_kernel(kernel, namesakes[kernel])
            for run, namesakes in zip(self.runs, self._namesakes, strict=True)
            if self._is_built(path, run)
        )

    def _place_diagnostics(self, original: Original) -> None:
        """Each goes to the first row that shows its line, or else to the file."""
        own = [each for each in self._stored.diagnostics if each.source == original.text.path]
        rows = dict(reversed(list(_rows_by_line(original)))) if own else {}
        for diagnostic in own:
            notice = _notice(diagnostic)
            if row := rows.get(diagnostic.line):
                row.notices += (notice,)
            else:
                place = f"line {diagnostic.line}: " if diagnostic.line else ""
                original.notices.append(notice._replace(message=place + notice.message))


def _place_conflicts(half: Half) -> None:
    lines = {place.line for place in conflicts(half.text.path, half.text.text.encode("latin-1"))}
    for row in half.rows():
        if row.right in lines:
            row.notices += (conflict_notice(),)


def _rows_by_line(original: Original) -> Iterator[tuple[int, Row]]:
    for _, block in original.blocks():
        if block.original is original.text:
            yield from ((row.left, row) for row in block.rows if row.left and not row.move)
