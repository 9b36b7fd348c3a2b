"""Makes all of cu2cl-tool's files from a translation."""

import os
from collections.abc import Iterable, Iterator, Set
from pathlib import Path, PurePosixPath

from cu2cl.classic.naming import kernel_file
from cu2cl.classic.options import KernelOptions
from cu2cl.classic.utility import ALWAYS_THERE, HEADER, KERNELS, SOURCE, Utility, switch_for
from cu2cl.halves import CLOSING
from cu2cl.output.library import LIBRARY_FOLDER
from cu2cl.text.edits import Edit, apply_edits, line_start, next_line
from cu2cl.text.source import Directive, Source
from cu2cl.text.tokens import comments
from cu2cl.translation import TranslatedFile, Translation


def classic_files(
    translation: Translation, folder: Path, options: KernelOptions, *, adds_comments: bool
) -> dict[Path, bytes]:
    """By absolute path. The cu2cl_util files go into `folder`, from which the program is run."""
    utility = Utility(translation)
    written = {_plain(c.text) for file in translation.files for c in comments(file.original)}
    files: dict[Path, bytes] = {}
    parts: set[str] = set()
    for file in translation.files:
        source = Source(Path(file.path), file.content.decode("latin-1"))
        includes = dict(_library_includes(source, utility.texts.keys()))
        closing = {d: includes.pop(d) for d in list(includes) if f"{CLOSING}." in includes[d]}
        parts.update(includes.values())
        edits = list(_include_edits(source, includes))
        edits += (Edit(d.start, d.end, utility.texts[name]) for d, name in closing.items())
        edits += () if adds_comments else _without_comments(source, written)
        files[translation.root / file.path] = apply_edits(source.text, edits).encode("latin-1")
    for path in _without_device_code(translation.files):
        files[translation.root / path] = b""
    modules = (unit.module for unit in translation.units if unit.module)
    paths = {each.symbol: os.path.relpath(translation.root / each.path, folder) for each in modules}
    files[folder / HEADER] = utility.header(p for p in parts if p.endswith(".h")).encode()
    files[folder / KERNELS] = utility.kernels(p for p in parts if p.endswith(".cl")).encode()
    files[folder / SOURCE] = utility.source(paths, options).encode()
    return files


def _without_device_code(files: Iterable[TranslatedFile]) -> set[PurePosixPath]:
    """CU2CL writes a .cl file for every input, and a script may count on that."""
    paths = {file.path for file in files}
    return set(map(kernel_file, paths)) - paths


def _library_includes(source: Source, names: Set[str]) -> Iterator[tuple[Directive, str]]:
    for directive in source.directives:
        name = directive.header.removeprefix(f"{LIBRARY_FOLDER}/")
        if name in names:
            yield directive, name


def _include_edits(source: Source, includes: dict[Directive, str]) -> Iterator[Edit]:
    """A .cl file asks for all its parts, and then includes them at once."""
    on_device = source.path.suffix == ".cl"
    last = next(reversed(includes), None)
    for directive, name in includes.items():
        lines = [f"#define {switch_for(name)}"] * (name not in ALWAYS_THERE)
        if not on_device or directive is last:
            lines.append(f'#include "{KERNELS if on_device else HEADER}"')
        end = directive.operands[-1].end if lines else next_line(source.text, directive.start)
        yield Edit(directive.start, end, source.newline.join(lines))


def _without_comments(source: Source, written: Set[str]) -> Iterator[Edit]:
    """Removes the comments that the translator added. Those of the sources stay."""
    reached = 0
    for comment in source.comments:
        if _plain(comment.text) not in written:
            start = line_start(source.text, comment.start)
            before = source.text[start : comment.start]
            edit = source.deletion(comment.start, comment.end)
            if before.strip() and not source.text[comment.end :][:1].strip():
                edit = edit._replace(start=max(start + len(before.rstrip()), reached))
            reached = edit.end
            yield edit


def _plain(comment: str) -> str:
    """A comment that moves may be indented anew, or continued in a macro."""
    return "".join(comment.replace("\\", "").strip("/*").split())
