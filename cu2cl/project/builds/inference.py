"""Guesses what would be linked, where only the compiling is known."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from cu2cl.project.builds.products import Product, product
from cu2cl.project.survey import survey


def infer_links(objects: Sequence[tuple[str, Product]], name: str) -> tuple[list[Product], str]:
    """Takes each object with its target's name, if known. Also says what was only a guess.

    A source with main starts a program. The others are its parts, or else a library for all.
    """
    groups: dict[str, dict[str, Product]] = {}
    doubt = ""
    for target, made in objects:
        first = groups.setdefault(target, {}).setdefault(os.path.normpath(made["path"]), made)
        if first["options"] != made["options"]:
            doubt = f"{Path(made['path']).name} is compiled in several ways, and the first is taken"
    loose = groups.pop("", {})
    starts = mains(loose)
    if len(starts) == 1 and not groups:
        return [product("program", Path(Path(starts[0]).stem), loose.values())], doubt
    programs = [(Path(main).stem, [loose.pop(main)]) for main in starts]
    programs += [(target, list(group.values())) for target, group in groups.items() if mains(group)]
    parts = {target: group for target, group in groups.items() if not mains(group)}
    parts |= {name: loose | parts.get(name, {})} if loose else {}
    archives = [product("archive", Path(f"lib{n}.a"), each.values()) for n, each in parts.items()]
    if programs and archives:
        doubt = "the sources without main are taken as static libraries, which every program links"
    in_any_order = [*archives, *archives[:-1]]
    links = [product("program", Path(target), [*own, *in_any_order]) for target, own in programs]
    return archives + links, doubt


def mains(sources: Iterable[str]) -> list[str]:
    """Those that define main. One under an #if does not compete with one that is not."""
    present = filter(os.path.lexists, sources)
    found = {source: each for source in present if (each := survey(Path(source))).main}
    return [source for source in found if not found[source].main_is_conditional] or list(found)[:1]
