"""Copies an original that compilers cannot read as it is saved, such as one in UTF-16."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from cu2cl.cache import cache_key, cached
from cu2cl.project.includes import IncludeGraph
from cu2cl.project.model import Project, Unit
from cu2cl.project.survey import survey
from cu2cl.text.reading import Saved, read_saved
from cu2cl.text.source import string_literal
from cu2cl.text.tokens import BOM


def legible(project: Project) -> Project:
    """The project itself, or one whose files are copies that give the originals' names."""
    graphs = (IncludeGraph({u.path: survey(u.path)}, u.flags, ()) for u in project.units)
    files = {path: read_saved(path) for path in {p for graph in graphs for p in graph.surveys}}
    if not any(file.notes for file in files.values()):
        return project
    texts = {path: _named(files[path]) for path in sorted(files)}
    folders = {folder for path in texts for folder in path.parents}
    # The rest is linked, for an #include that a macro spells.
    others = [p for f in sorted({path.parent for path in texts}) for p in sorted(f.iterdir())]
    others = [path for path in others if path not in texts and path not in folders]
    key = cache_key(list(map(str, others)), ((str(path), text) for path, text in texts.items()))
    top = cached("legible", key, lambda top: _fill(top, texts, others))

    def moved(unit: Unit) -> Unit:
        pairs = ((_under(top, folder), folder) for folder in unit.flags.include_dirs)
        searched = tuple(folder for pair in pairs for folder in pair if folder.is_dir())
        flags = replace(unit.flags, include_dirs=searched)
        return replace(unit, path=_under(top, unit.path), flags=flags)

    return project.with_units(moved)


def _named(file: Saved) -> bytes:
    text = f"#line 1 {string_literal(str(file.path))}\n{file.text.removeprefix(BOM)}"
    return text.encode("latin-1")


def _under(top: Path, path: Path) -> Path:
    return top / path.relative_to(path.anchor)


def _fill(top: Path, texts: Mapping[Path, bytes], others: list[Path]) -> None:
    for path in [*texts, *others]:
        copy = _under(top, path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        real = Path(os.path.realpath(path))
        if path in texts and (real == path or real not in texts):
            copy.write_bytes(texts[path])
        else:
            is_copied = any(text.is_relative_to(real) for text in texts)
            copy.symlink_to(_under(top, real) if is_copied else path)
