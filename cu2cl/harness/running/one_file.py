"""Links a program's shared libraries into it, since the probe sees one file's symbols and calls."""

import os
from dataclasses import replace
from pathlib import PurePosixPath

from cu2cl.output.makefile import one_file_rule
from cu2cl.output.plan import OBJECT_FOLDER
from cu2cl.output.tree import Tree
from cu2cl.project.model import Kind

_PROGRAM = OBJECT_FOLDER / "whole"


def in_one_file(tree: Tree) -> Tree:
    plan = tree.plan
    if plan.support_kind is not Kind.SHARED:
        return tree
    names = map(PurePosixPath, ("GNUmakefile", "Makefile"))
    makefile = next((name for name in names if name in tree.files), PurePosixPath("Makefile"))
    rules = tree.files.get(makefile, b"") + os.fsencode(one_file_rule(plan, _PROGRAM))
    goals = (replace(g, file=_PROGRAM) if g.kind is Kind.PROGRAM else g for g in plan.goals)
    return replace(
        tree, files=tree.files | {makefile: rules}, plan=replace(plan, goals=tuple(goals))
    )
